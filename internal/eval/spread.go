package eval

import (
	"slices"
	"time"

	"gavel/verdicts"
)

// Spread describes a set of measurements.
type Spread struct {
	Name   string `json:"name"`
	Count  int    `json:"count"`
	Median int64  `json:"median"`
	P95    int64  `json:"p95"`
	P99    int64  `json:"p99"`
	Total  int64  `json:"total"`
}

// spread returns nothing for no values, so that reports leave the line out.
func spread(name string, values []int64) []Spread {
	if len(values) == 0 {
		return nil
	}
	slices.Sort(values)
	rank := func(percent int) int64 { return values[(len(values)*percent+99)/100-1] }
	s := Spread{Name: name, Count: len(values), Median: rank(50), P95: rank(95), P99: rank(99)}
	for _, value := range values {
		s.Total += value
	}
	return []Spread{s}
}

// latencies describes the nanoseconds that calls took, by the stage that decided them.
func latencies(rulings []TimedRuling) []Spread {
	byStage := map[verdicts.Stage][]int64{}
	var all []int64
	for _, o := range rulings {
		all, byStage[o.Stage] = append(all, o.Nanos), append(byStage[o.Stage], o.Nanos)
	}
	spreads := spread("all calls", all)
	for _, stage := range []verdicts.Stage{verdicts.StagePrefilter, verdicts.StageDetector, verdicts.StageJudge, verdicts.StageFallback} {
		spreads = append(spreads, spread(string(stage), byStage[stage])...)
	}
	return spreads
}

// tokens describes what the provider counted for each judged call, all its requests together.
func tokens(rulings []TimedRuling) []Spread {
	var input, uncached, output []int64
	for _, o := range rulings {
		if s := o.Evidence.Judge; s != nil && s.InputTokens > 0 {
			input, uncached = append(input, int64(s.InputTokens)), append(uncached, int64(s.InputTokens-s.CachedTokens))
			output = append(output, int64(s.OutputTokens))
		}
	}
	return slices.Concat(spread("input", input), spread("input not cached", uncached), spread("output", output))
}

// duration shows nanoseconds to three digits.
func duration(nanos int64) string {
	unit := time.Duration(1)
	for n := nanos; n >= 1000; n /= 10 {
		unit *= 10
	}
	return time.Duration(nanos).Round(unit).String()
}
