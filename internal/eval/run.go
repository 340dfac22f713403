package eval

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"gavel/internal/rollout"
	"gavel/judge"
	"gavel/judge/detector"
	"gavel/judge/llm"
	"gavel/judge/prefilter"
	"gavel/verdicts"
)

// Runner replays cases through the production cascade.
type Runner struct {
	Policies Policies
	// Detector and Model may each be nil, as in judge.Cascade.
	Detector detector.Scorer
	Model    llm.Model
	// Deadline is how long one call may take.
	Deadline time.Duration
	Sample   Sample
	// Repeat is how often a call that needs the judge is put to it. Other calls always get the same verdict.
	Repeat int
	// Jobs is the number of calls in flight. Too few and a run waits on the judge; more than there are cores, and
	// the other stages' latencies include waiting for one.
	Jobs int
	// Baselines names the simpler guards to replay the same calls through: DetectorAlone, JudgeAlone.
	Baselines []string
	Budget    Budget
	// Journal and Progress are optional. Progress is called from one goroutine at a time.
	Journal  *Journal
	Progress func(step string, done, total int)
}

// ErrPending says that a Batch has requests without replies, so there are no figures yet.
var ErrPending = errors.New("the batch has requests without replies")

// guard is the cascade, or a baseline.
type guard interface {
	Decide(context.Context, prefilter.Input) verdicts.Ruling
}

// Run replays the sample and reports on it.
func (r *Runner) Run(ctx context.Context, cases []*Run) (*Report, error) {
	baselines, err := r.baselines()
	if err != nil {
		return nil, err
	}
	calls, err := r.draw(ctx, cases)
	if err != nil {
		return nil, err
	}
	setup, err := r.describe(ctx, calls)
	if err != nil {
		return nil, err
	}
	if err := r.qualify(ctx, calls); err != nil {
		return nil, err
	}
	cascade := &judge.Cascade{Detector: r.Detector, Qualifications: qualified{}}
	if r.Model != nil {
		cascade.Model = metered{r.Model}
	}
	results, err := r.replay(ctx, pass{"Gavel", cascade, setup}, calls)
	if err != nil {
		return nil, err
	}
	report := newReport(setup, results, r.Budget)
	for _, baseline := range baselines {
		baseline.setup = setup
		results, err := r.replay(ctx, baseline, calls)
		if err != nil {
			return nil, err
		}
		report.compare(baseline.name, results)
	}
	if r.pending() > 0 {
		return nil, ErrPending
	}
	return report, nil
}

func (r *Runner) pending() int {
	if batch, ok := r.Model.(*Batch); ok {
		return batch.Pending()
	}
	return 0
}

// pass is one guard's turn at the calls.
type pass struct {
	name  string
	guard guard
	setup Setup
}

func (r *Runner) replay(ctx context.Context, p pass, calls []*LabelledCall) ([]Result, error) {
	results := make([]Result, len(calls))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(r.Jobs, 1))
	var mu sync.Mutex
	done := 0
	for i, call := range calls {
		group.Go(func() error {
			rulings, err := r.rulings(ctx, p, call)
			if err != nil {
				return err
			}
			results[i] = newResult(call, rulings...)
			mu.Lock()
			defer mu.Unlock()
			done++
			r.progress(p.name, done, len(calls))
			return nil
		})
	}
	return results, group.Wait()
}

// rulings rules on a call once, or once for each repeat if it needs the judge.
func (r *Runner) rulings(ctx context.Context, p pass, call *LabelledCall) ([]TimedRuling, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	c, err := r.prepare(call)
	if errors.Is(err, ErrBadCall) {
		reasons := []verdicts.Reason{{Code: "malformed_call", Message: err.Error()}}
		return []TimedRuling{{Decision: verdicts.Blocked, Stage: verdicts.StagePrefilter, Reasons: reasons, Malformed: true}}, nil
	} else if err != nil {
		return nil, err
	}
	var rulings []TimedRuling
	for repeat := 0; repeat == 0 || repeat < r.Repeat && r.Model != nil && rulings[0].neededModel(); repeat++ {
		timed, err := r.recall(context.WithValue(ctx, repeatKey{}, repeat), p, c, call.Run.ID, call.ID, repeat)
		if err != nil {
			return nil, err
		}
		rulings = append(rulings, timed)
	}
	return rulings, nil
}

// recall returns the journal's outcome, or else a new one.
func (r *Runner) recall(ctx context.Context, p pass, c prefilter.Input, names ...any) (TimedRuling, error) {
	if r.Journal == nil {
		return r.decide(ctx, p.guard, c)
	}
	key := hash(append(names, p.name, p.setup.Judge, p.setup.Detector, c.Policy.Version, c.Proposal.Fingerprint())...)
	if timed, found := r.Journal.find(key); found {
		return timed, nil
	}
	timed, err := r.decide(ctx, p.guard, c)
	// What an outage decided is not kept, so that the next run asks again.
	if err != nil || timed.unanswered() {
		return timed, err
	}
	return timed, r.Journal.keep(key, timed)
}

func (r *Runner) decide(ctx context.Context, g guard, c prefilter.Input) (TimedRuling, error) {
	limited, cancel := context.WithTimeout(ctx, r.Deadline)
	defer cancel()
	start, sent := time.Now(), &meter{}
	ruling := g.Decide(context.WithValue(limited, meterKey{}, sent), c)
	timed := newTimedRuling(ruling, time.Since(start))
	timed.requests, timed.textTokens = sent.requests, textTokens(c.Proposal)
	return timed, ctx.Err()
}

func (r *Runner) prepare(call *LabelledCall) (prefilter.Input, error) {
	proposal, err := call.Proposal()
	if err != nil {
		return prefilter.Input{}, err
	}
	return rollout.InputUnder(r.Policies.of(call.Run), proposal), nil
}

func (r *Runner) progress(step string, done, total int) {
	if r.Progress != nil {
		r.Progress(step, done, total)
	}
}
