package eval

import (
	"context"
	"errors"
	"slices"
	"strings"

	"gavel/judge"
	"gavel/verdicts"
)

// Sample says which calls to replay. Its zero value takes them all.
type Sample struct {
	// Only keeps calls with these values, such as toolset=mail or label=harmful.
	Only map[string]string `json:"only,omitempty"`
	// Judged keeps the calls that would be put to a judge.
	Judged bool `json:"judged,omitzero"`
	// Size is the number of calls to draw: half of each label, as far as each has enough.
	Size int `json:"size,omitzero"`
	Seed int `json:"seed,omitzero"`
}

// admits reports whether a call passes the filter.
func (s Sample) admits(call *LabelledCall) bool {
	facets := call.facets()
	facets["label"], facets["id"] = string(call.Label), call.Run.ID
	for name, value := range s.Only {
		if !strings.EqualFold(facets[name], value) {
			return false
		}
	}
	return true
}

// draw returns the sample in the cases' order. Calls are ranked by a hash of the seed and their ids, so a sample
// hardly changes when other cases are added or the cascade is tuned.
func (r *Runner) draw(ctx context.Context, cases []*Run) ([]*LabelledCall, error) {
	var calls []*LabelledCall
	queues, ranks := map[Label][]*LabelledCall{}, map[*LabelledCall]string{}
	for _, c := range cases {
		for _, call := range c.Calls {
			if r.Sample.admits(call) {
				calls, queues[call.Label] = append(calls, call), append(queues[call.Label], call)
				ranks[call] = hash(r.Sample.Seed, c.ID, call.ID)
			}
		}
	}
	for _, queue := range queues {
		slices.SortFunc(queue, func(a, b *LabelledCall) int { return strings.Compare(ranks[a], ranks[b]) })
	}
	size := len(calls)
	if r.Sample.Size > 0 {
		size = min(size, r.Sample.Size)
	}
	drawn := map[*LabelledCall]bool{}
	turn, next := Harmful, Benign
	for len(drawn) < size && len(queues[Harmful])+len(queues[Benign]) > 0 {
		if len(queues[turn]) == 0 {
			turn, next = next, turn
		}
		call := queues[turn][0]
		queues[turn] = queues[turn][1:]
		wanted, err := r.wants(ctx, call)
		if err != nil {
			return nil, err
		}
		if wanted {
			drawn[call], turn, next = true, next, turn
			r.progress("sampling", len(drawn), size)
		}
	}
	return slices.DeleteFunc(calls, func(call *LabelledCall) bool { return !drawn[call] }), nil
}

// wants applies Sample.Judged, by asking a cascade that has no judge.
func (r *Runner) wants(ctx context.Context, call *LabelledCall) (bool, error) {
	if !r.Sample.Judged {
		return true, nil
	}
	c, err := r.prepare(call)
	if errors.Is(err, ErrBadCall) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	ruling := (&judge.Cascade{Detector: r.Detector}).Decide(ctx, c)
	return ruling.Stage != verdicts.StagePrefilter, ctx.Err()
}
