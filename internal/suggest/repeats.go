package suggest

import (
	"cmp"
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
	refused  bool
	// task is that of the approval last counted, so that one task's loop counts once.
	task string
	// shape is nil if no list of origins could admit the call.
	shape *shape
}

// repeatOf returns nil for a call that is not followed. Only those that change nothing are: whoever can steer the agent
// could ask for an approved one again, at a time when it does harm.
func (h *history) repeatOf(tool *prompts.Tool, digest string) *repeat {
	harmless := tool.Effect == prompts.Read || tool.Effect == prompts.Fetch
	if h.repeats[digest] == nil && harmless && tool.CanAutoApprove() && len(h.repeats) < maxTracked {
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

func (r *repeat) refuse() {
	if r != nil {
		r.refused = true
	}
}

// learnRepeats fills a rule with the calls that were often approved and never refused, unless from admits them already.
func (h *history) learnRepeats(rule *policyapi.Suggestion, from prompts.From, least int) {
	digests := slices.SortedFunc(maps.Keys(h.repeats), func(a, b string) int {
		return cmp.Or(h.repeats[b].approved-h.repeats[a].approved, cmp.Compare(a, b))
	})
	for _, digest := range digests {
		r := h.repeats[digest]
		covered := from != nil && r.shape != nil && from.Admits(r.shape.values)
		if r.approved >= least && !r.refused && !covered && len(rule.Digests) < maxDigests {
			rule.Digests = append(rule.Digests, policyapi.Repeated{Digest: digest, Approved: r.approved, Example: r.ids[0]})
			credit(rule, r.approved, r.ids)
		}
	}
}
