package suggest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/verdicts"
)

// maxNamed bounds the calls that are named for one shape, and for one suggestion.
const maxNamed = 100

// Observations are what became of earlier calls. They keep where their values came from, and never the values.
type Observations struct {
	policy *prompts.Policy
	tools  map[string]*history
}

// history is the evidence about one tool.
type history struct {
	approved, refused tally
	// repeats goes by digest.
	repeats map[string]*repeat
	// needsPerson counts the approved calls that the policy keeps for an analyst.
	needsPerson int
	// choices are the tool's Choices, and fromRecords says that the evidence does not show which were made.
	choices     []string
	fromRecords bool
}

type tally struct {
	calls int
	// shapes leaves out the calls that no entry of auto_approve could admit.
	shapes map[string]*shape
}

// shape is the calls whose values have the same origins.
type shape struct {
	values []prompts.ValueOrigins
	calls  int
	ids    []string
}

// NewObservations starts with the policy's own tests, so that no suggestion breaks one.
func NewObservations(policy *prompts.Policy) *Observations {
	o := &Observations{policy: policy, tools: map[string]*history{}}
	for _, test := range policy.Tests {
		if !slices.Contains(test.Expect, verdicts.Approved) {
			o.AddCase(fmt.Sprintf("the test %q", test.Name), prefilter.InputOfTest(policy, test), false)
		}
	}
	for _, h := range o.tools {
		h.refused.calls = 0 // Nobody has refused a test.
	}
	return o
}

func (o *Observations) of(tool string) *history {
	if o.tools[tool] == nil {
		o.tools[tool] = &history{approved: tally{shapes: map[string]*shape{}}, refused: tally{shapes: map[string]*shape{}}, repeats: map[string]*repeat{}}
		o.tools[tool].choices = o.policy.Tools[tool].Choices()
	}
	return o.tools[tool]
}

// add returns the call's shape, if it is admissible.
func (t *tally) add(id string, values []prompts.ValueOrigins, admissible bool) *shape {
	if t.calls++; !admissible {
		return nil
	}
	compare := func(a, b prompts.ValueOrigins) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), slices.Compare(a.Origins, b.Origins))
	}
	slices.SortFunc(values, compare)
	values = slices.CompactFunc(values, func(a, b prompts.ValueOrigins) bool { return compare(a, b) == 0 })
	key := fmt.Sprintf("%q", values)
	if t.shapes[key] == nil {
		t.shapes[key] = &shape{values: values}
	}
	s := t.shapes[key]
	if s.calls++; len(s.ids) < maxNamed {
		s.ids = append(s.ids, id)
	}
	return s
}

// AddCase adds a call whose context is at hand, and which should or should not run.
func (o *Observations) AddCase(id string, in prefilter.Input, approved bool) {
	name := in.Proposal.Call.Name
	tool, declared := o.policy.Tool(name)
	if !declared {
		return
	}
	h, digest := o.of(name), in.Proposal.Call.Digest()
	if !approved {
		h.repeatOf(tool, digest).refuse(id)
	}
	switch action := prefilter.Screen(in).Action; {
	case action == prompts.ApprovalRequired && approved:
		h.needsPerson++
	case action != prompts.Judge: // No entry could change its verdict.
	case approved:
		values, admissible := h.learnable(tool, in)
		if s := h.approved.add(id, values, admissible); !in.Proposal.IsRepeat() {
			h.repeatOf(tool, digest).approve(id, "", s)
		}
	default:
		values, admissible := h.learnable(tool, in)
		h.refused.add(id, values, admissible)
	}
}

// learnable keeps no Literal but a blank or a choice that the schema offers, which are not private. It prefers those to
// the agent's wording, so that approvals of one choice do not admit the others.
func (h *history) learnable(tool *prompts.Tool, in prefilter.Input) (values []prompts.ValueOrigins, admissible bool) {
	values, admissible = prefilter.Origins(in)
	for i, v := range values {
		last := len(v.Origins) - 1
		text, isLiteral := prompts.CutLiteral(v.Origins[last])
		if !isLiteral {
			continue
		}
		isChoice := text == "true" || text == "false" || slices.Contains(h.choices, v.Path)
		if text == "" || isChoice && !tool.Role(v.Path).IsMaterial() {
			values[i].Origins = slices.Insert(v.Origins[:last], 0, v.Origins[last])
		} else {
			values[i].Origins, admissible = v.Origins[:last], admissible && last > 0
		}
	}
	return values, admissible
}
