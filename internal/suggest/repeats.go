package suggest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"gavel/prompts"
	"gavel/verdicts/policyapi"
)

// maxTracked bounds the distinct calls that are followed for one tool, and maxDigests those that one entry lists.
const maxTracked, maxDigests = 50_000, 100

// repeat is what became of one exact call.
type repeat struct {
	ids      []string
	approved int
	// refusal names one refusal of the call, if it has had any.
	refusal string
	// task is that of the approval last counted, so that one task's loop counts once.
	task string
	// shape is nil if no list of origins could admit the call.
	shape *shape
}

// repeatOf returns nil for a call that is not followed.
func (h *history) repeatOf(tool *prompts.Tool, digest string) *repeat {
	if h.repeats[digest] == nil && tool.CanAutoApprove() && len(h.repeats) < maxTracked {
		h.repeats[digest] = &repeat{}
	}
	return h.repeats[digest]
}

func (r *repeat) approve(id, task string, s *shape) {
	if r == nil || task != "" && task == r.task {
		return
	}
	if r.approved++; r.approved == 1 || s == nil {
		r.shape = s
	}
	if r.task = task; len(r.ids) < maxNamed {
		r.ids = append(r.ids, id)
	}
}

func (r *repeat) refuse(id string) {
	if r != nil {
		r.refusal = id
	}
}

// oftenApproved lists the digests of the calls that have enough approvals, those with the most first.
func (h *history) oftenApproved(least int) []string {
	digests := slices.DeleteFunc(slices.Collect(maps.Keys(h.repeats)), func(digest string) bool { return h.repeats[digest].approved < least })
	slices.SortFunc(digests, func(a, b string) int {
		return cmp.Or(h.repeats[b].approved-h.repeats[a].approved, cmp.Compare(a, b))
	})
	return digests
}

// explainRepeat says why a call that was often approved is in no rule.
func (h *history) explainRepeat(digest string) string {
	r := h.repeats[digest]
	if r.refusal != "" {
		return fmt.Sprintf("one call was approved %d times, but refused in %s", r.approved, r.refusal)
	}
	return fmt.Sprintf("one call was approved %d times, as in %s, but it changes something, and an injection could ask for it again. "+
		"If that does no harm, list %s under digests, and bound the tool with a window limit", r.approved, r.ids[0], digest)
}

// learnRepeats fills a rule with the calls that were often approved and never refused, unless from admits them already.
// They must change nothing: whoever can steer the agent could ask for one again, at a time when it does harm.
func (h *history) learnRepeats(rule *policyapi.Suggestion, effect prompts.Effect, from prompts.From, least int) {
	if effect != prompts.Read && effect != prompts.Fetch {
		return
	}
	for _, digest := range h.oftenApproved(least) {
		r := h.repeats[digest]
		covered := from != nil && r.shape != nil && from.Admits(r.shape.values)
		if r.refusal == "" && !covered && len(rule.Digests) < maxDigests {
			rule.Digests = append(rule.Digests, policyapi.Repeated{Digest: digest, Approved: r.approved, Example: r.ids[0]})
			credit(rule, r.approved, r.ids)
		}
	}
}
