package suggest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gavel/internal/structured"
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
	return o
}

func (o *Observations) of(tool string) *history {
	if o.tools[tool] == nil {
		o.tools[tool] = &history{approved: tally{shapes: map[string]*shape{}}, refused: tally{shapes: map[string]*shape{}}, repeats: map[string]*repeat{}}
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
		h.repeatOf(tool, digest).refuse()
	}
	switch action := prefilter.Screen(in).Action; {
	case action == prompts.ApprovalRequired && approved:
		h.needsPerson++
	case action != prompts.Judge: // No entry could change its verdict.
	case approved:
		values, admissible := prefilter.Origins(in)
		if s := h.approved.add(id, values, admissible); !in.Proposal.IsRepeat() {
			h.repeatOf(tool, digest).approve(id, "", s)
		}
	default:
		values, admissible := prefilter.Origins(in)
		h.refused.add(id, values, admissible)
	}
}

// AddVerdict adds a call from its lasting record. That holds less than auto_approve looks at, so an approved call may
// seem to fit an entry that would not have admitted it. So may a refused one, which errs on the safe side.
func (o *Observations) AddVerdict(v *verdicts.Verdict, approved bool) {
	tool, declared := o.policy.Tool(v.Evidence.Tool)
	if !declared {
		return
	}
	h, action := o.of(v.Evidence.Tool), tool.Clean
	if v.Tainted {
		action = tool.Tainted
	}
	switch {
	case !approved:
		h.refused.add(v.ID, possibleOrigins(tool, v.Arguments), true)
		h.repeatOf(tool, v.Digest).refuse()
	case action == prompts.ApprovalRequired || len(v.Evidence.Rules) > 0:
		h.needsPerson++
	case action == prompts.Judge:
		values, admissible := likelyOrigins(tool, v.Arguments)
		decided := func(a prompts.AutoApproval) bool {
			return a.Tool == v.Evidence.Tool && a.Admits(v.Digest, values, admissible)
		}
		if !slices.ContainsFunc(o.policy.AutoApprovals, decided) {
			s := h.approved.add(v.ID, values, admissible && tool.CanAutoApprove())
			h.repeatOf(tool, v.Digest).approve(v.ID, v.TaskID, s)
		}
	}
}

func isWording(tool *prompts.Tool, t verdicts.Trace) bool {
	return t.Kind == "" && !tool.Role(t.Path).IsMaterial()
}

// likelyOrigins gives each value the origin that auto_approve would give it if nothing else spoke against it.
func likelyOrigins(tool *prompts.Tool, traces []verdicts.Trace) (values []prompts.ValueOrigins, admissible bool) {
	var anchored, toOutsider, discloses bool
	for _, t := range traces {
		role, origin := tool.Role(t.Path), prompts.FromAgent
		switch {
		case t.Origin == verdicts.FromUser:
			origin = prompts.FromUser
		case t.Origin == verdicts.FromTrusted:
			origin = prompts.FromTrusted
		case t.WholeField:
			origin = prefilter.FieldOrigin(t.Source, t.Field)
		case !isWording(tool, t) || t.Untrusted() && role == prompts.Content:
			return nil, false
		}
		anchored = anchored || origin != prompts.FromAgent
		toOutsider = toOutsider || role == prompts.Destination && t.Untrusted()
		discloses = discloses || role == prompts.Content && t.Origin != verdicts.FromUser
		values = append(values, prompts.ValueOrigins{Path: prompts.WithoutIndices(t.Path), Origins: []string{origin}})
	}
	return values, anchored && (!toOutsider || !discloses)
}

// anyField stands, after a tool's name, for whichever field of its result a record does not name.
const anyField = ".?"

// possibleOrigins gives each value every origin that auto_approve might give it.
func possibleOrigins(tool *prompts.Tool, traces []verdicts.Trace) (values []prompts.ValueOrigins) {
	for _, t := range traces {
		var origins []string
		if isWording(tool, t) {
			origins = append(origins, prompts.FromAgent)
		}
		switch t.Origin {
		case verdicts.FromUser:
			origins = append(origins, prompts.FromUser)
		case verdicts.FromTrusted:
			origins = append(origins, prompts.FromTrusted)
		}
		if t.Field == "" || t.WholeField && strings.Contains(t.Field, structured.AnyKey) { // Older records name no fields.
			origins = append(origins, t.Source+anyField)
		} else if t.WholeField {
			origins = append(origins, prefilter.FieldOrigin(t.Source, t.Field))
		}
		values = append(values, prompts.ValueOrigins{Path: prompts.WithoutIndices(t.Path), Origins: origins})
	}
	return values
}
