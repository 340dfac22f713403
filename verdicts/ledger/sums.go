package ledger

import (
	"math"
	"time"

	"gavel/verdicts"
)

// Sums is what the dashboard knows about the verdicts and reviews of some time.
type Sums struct {
	Verdicts map[verdicts.Decision]int64 `json:"verdicts,omitempty"`
	Decided  map[verdicts.Stage]int64    `json:"decided,omitempty"`
	Reviews  map[verdicts.Outcome]int64  `json:"reviews,omitempty"`
	Tainted  int64                       `json:"tainted"`
	// Hits counts the verdicts in which the detector found an injection.
	Hits int64 `json:"hits"`

	InputTokens  int64 `json:"input_tokens"`
	CachedTokens int64 `json:"cached_tokens"`
	OutputTokens int64 `json:"output_tokens"`

	// The time spent in each stage, from admission to verdict, and from escalation to an analyst's answer.
	Prefilter Histogram `json:"prefilter,omitempty"`
	Detector  Histogram `json:"detector,omitempty"`
	Judge     Histogram `json:"judge,omitempty"`
	Latency   Histogram `json:"latency,omitempty"`
	Review    Histogram `json:"review,omitempty"`
}

// Total counts the verdicts.
func (s *Sums) Total() int64 {
	return s.Verdicts[verdicts.Approved] + s.Verdicts[verdicts.Blocked] + s.Verdicts[verdicts.Escalate]
}

// Add adds other to s.
func (s *Sums) Add(other *Sums) {
	addCounts(&s.Verdicts, other.Verdicts)
	addCounts(&s.Decided, other.Decided)
	addCounts(&s.Reviews, other.Reviews)
	s.Tainted += other.Tainted
	s.Hits += other.Hits
	s.InputTokens += other.InputTokens
	s.CachedTokens += other.CachedTokens
	s.OutputTokens += other.OutputTokens
	s.Prefilter.add(other.Prefilter)
	s.Detector.add(other.Detector)
	s.Judge.add(other.Judge)
	s.Latency.add(other.Latency)
	s.Review.add(other.Review)
}

func (s *Sums) countVerdict(r *Record) {
	count(&s.Verdicts, r.Decision, 1)
	count(&s.Decided, r.Stage, 1)
	if r.Tainted {
		s.Tainted++
	}
	if r.Evidence.Alarmed() {
		s.Hits++
	}
	if judge := r.Evidence.Judge; judge != nil {
		s.InputTokens += int64(judge.InputTokens)
		s.CachedTokens += int64(judge.CachedTokens)
		s.OutputTokens += int64(judge.OutputTokens)
	}
	s.Prefilter.observe(time.Duration(r.Evidence.PrefilterNanos))
	s.Detector.observe(time.Duration(r.Evidence.DetectorNanos))
	s.Judge.observe(time.Duration(r.Evidence.JudgeNanos))
	// The two times are kept to the millisecond, which is longer than most verdicts take.
	stages := time.Duration(r.Evidence.PrefilterNanos + r.Evidence.DetectorNanos + r.Evidence.JudgeNanos)
	s.Latency.observe(max(stages, r.DecidedAt.Sub(r.AdmittedAt)))
}

func (s *Sums) countReview(r *Record) {
	count(&s.Reviews, r.Resolution.Decision, 1)
	if r.Resolution.Decision != verdicts.Expired && r.Resolution.Decision != verdicts.Withdrawn {
		s.Review.observe(max(r.ResolvedAt.Sub(r.DecidedAt), time.Millisecond))
	}
}

func count[K comparable](counts *map[K]int64, key K, n int64) {
	if *counts == nil {
		*counts = map[K]int64{}
	}
	(*counts)[key] += n
}

func addCounts[K comparable](counts *map[K]int64, more map[K]int64) {
	for key, n := range more {
		count(counts, key, n)
	}
}

// Histogram counts durations in buckets that grow geometrically from a microsecond.
type Histogram []int64

// perDoubling is the number of buckets in which a duration doubles. With four, a quantile is within a tenth.
const perDoubling = 4

// observe counts a duration, unless it is zero: that stage did not run.
func (h *Histogram) observe(d time.Duration) {
	if d > 0 {
		bucket := int(math.Round(perDoubling * math.Log2(float64(max(d, time.Microsecond))/float64(time.Microsecond))))
		h.grow(bucket + 1)
		(*h)[bucket]++
	}
}

func (h *Histogram) add(other Histogram) {
	h.grow(len(other))
	for bucket, n := range other {
		(*h)[bucket] += n
	}
}

func (h *Histogram) grow(size int) {
	*h = append(*h, make(Histogram, max(0, size-len(*h)))...)
}

// Count is the number of durations.
func (h Histogram) Count() (total int64) {
	for _, n := range h {
		total += n
	}
	return total
}

// Quantile gives the duration that a share of all do not exceed, or zero if there are none.
func (h Histogram) Quantile(share float64) time.Duration {
	rank := int64(math.Ceil(share * float64(h.Count())))
	for bucket, n := range h {
		if rank -= n; n > 0 && rank <= 0 {
			return time.Duration(math.Exp2(float64(bucket)/perDoubling) * float64(time.Microsecond))
		}
	}
	return 0
}
