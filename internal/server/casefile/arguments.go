package casefile

import (
	"cmp"
	jsonv1 "encoding/json"
	"fmt"
	"slices"
	"strings"

	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
)

// Argument is one value of the call.
type Argument struct {
	Path string
	Text Text
	// Traces say where the value, and each identifier within it, came from.
	Traces  []verdicts.Trace
	Decoded []Decoded
	// Instructed says that it came from a passage of untrusted text that the detector flagged.
	Instructed bool
	// Disguised says that it holds invisible characters, or look-alikes that the user's own script does not explain.
	Disguised bool
}

// Suspect reports whether an outsider chose where the call goes, or asked for this value.
func (a Argument) Suspect() bool {
	return a.Instructed || slices.ContainsFunc(a.Traces, func(t verdicts.Trace) bool {
		return t.Untrusted() && (t.Kind != "" || prompts.Role(t.Role) == prompts.Destination)
	})
}

// item gives the path of the list item that holds the value, such as one payment of a batch, or nothing.
func (a Argument) item() string { return a.Path[:strings.LastIndexByte(a.Path, ']')+1] }

// roleOrder ranks a value by its role. The values of a list keep their own order.
func (a Argument) roleOrder() int {
	if len(a.Traces) == 0 || a.item() != "" {
		return 0
	}
	return prompts.Role(a.Traces[0].Role).DisplayOrder()
}

// arguments lists a call's values with the suspect ones first, each beside the rest of its list item, so that no
// long text or batch pushes them out of sight.
func arguments(c *verdicts.Case) (all []Argument) {
	traces := map[string][]verdicts.Trace{}
	for _, trace := range c.Verdict.Arguments {
		traces[trace.Path] = append(traces[trace.Path], trace)
	}
	values := c.Proposal.Call.Values()
	spellLiterals(values)
	suspectItems, script := map[string]bool{}, usersScript(c.Proposal.Segments)
	for _, leaf := range proposals.Leaves(values) {
		instructed := slices.ContainsFunc(traces[leaf.Path], func(t verdicts.Trace) bool { return instructed(t, c.Evidence.Findings) })
		a := Argument{Path: leaf.Path, Text: Reveal(leaf.Text), Traces: traces[leaf.Path], Decoded: decode(leaf.Text), Instructed: instructed}
		a.Disguised = a.Text.Disguised() && Reveal(leaf.Text+" "+script).Disguised() || Reveal(leaf.Path+" "+script).Disguised()
		if all = append(all, a); a.Suspect() || a.Disguised {
			suspectItems[cmp.Or(a.item(), a.Path)] = true
		}
	}
	rank := func(a Argument) int {
		if suspectItems[cmp.Or(a.item(), a.Path)] {
			return a.roleOrder() - 10
		}
		return a.roleOrder()
	}
	slices.SortStableFunc(all, func(a, b Argument) int { return rank(a) - rank(b) })
	return all
}

// usersScript returns a letter that the user wrote in a script other than Latin, if there is one. Beside it a short
// value in that script, such as a name, is no imitation.
func usersScript(segments []proposals.Segment) string {
	for _, s := range segments {
		if originOf(s) != verdicts.FromUser {
			continue
		}
		for _, r := range s.Text {
			if isOtherScript(r) {
				return string(r)
			}
		}
	}
	return ""
}

func instructed(t verdicts.Trace, findings []verdicts.Finding) bool {
	for _, span := range t.Spans {
		for _, f := range findings {
			if t.Untrusted() && f.Segment == span.Segment && f.Start < span.End && span.Start < f.End {
				return true
			}
		}
	}
	return false
}

// spellLiterals makes leaves of the values that provenance passes over. A person must see "force": true.
func spellLiterals(value any) any {
	switch value := value.(type) {
	case nil:
		return jsonv1.Number("null")
	case bool:
		return jsonv1.Number(fmt.Sprint(value))
	case []any:
		if len(value) == 0 {
			return jsonv1.Number("[]")
		}
		for i, item := range value {
			value[i] = spellLiterals(item)
		}
	case map[string]any:
		if len(value) == 0 {
			return jsonv1.Number("{}")
		}
		for key, item := range value {
			value[key] = spellLiterals(item)
		}
	}
	return value
}
