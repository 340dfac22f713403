// Package suggest proposes entries for a policy's auto_approve list from what became of earlier calls.
package suggest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gavel/internal/lazy"
	"gavel/internal/structured"
	"gavel/prompts"
	"gavel/verdicts/policyapi"
)

// DefaultMin is the fewest approvals that may support an origin. With one, a single slip would become a rule.
const DefaultMin = 3

// Suggest proposes entries for each tool, or for the one named: one by origins, and one by digests.
func (o *Observations) Suggest(only string, least int) (*policyapi.Suggestions, error) {
	if _, declared := o.policy.Tool(only); only != "" && !declared {
		return nil, fmt.Errorf("the policy has no tool %q", only)
	}
	if least = cmp.Or(least, DefaultMin); least < 2 {
		return nil, fmt.Errorf("a rule needs at least 2 approvals, not %d", least)
	}
	result := &policyapi.Suggestions{Passed: map[string]string{}}
	for _, tool := range slices.Sorted(maps.Keys(o.tools)) {
		h := o.tools[tool]
		if only != "" && tool != only || only == "" && h.approved.calls+h.needsPerson < least {
			continue
		}
		from, objection := o.learn(o.policy.Tools[tool], h, least)
		byOrigins := policyapi.Suggestion{Tool: tool, From: from, Approved: h.approved.calls, Refused: h.refused.calls}
		if h.fromRecords {
			byOrigins.Unrecorded = slices.DeleteFunc(slices.Clone(h.choices), func(path string) bool { return o.policy.Tools[tool].Role(path).IsMaterial() })
		}
		for _, s := range h.approved.commonestFirst() {
			if from != nil && from.Admits(s.values) {
				credit(&byOrigins, s.calls, s.ids)
			}
		}
		byDigests := policyapi.Suggestion{Tool: tool, Approved: h.approved.calls, Refused: h.refused.calls}
		h.learnRepeats(&byDigests, o.policy.Tools[tool].Effect, from, least)
		for _, rule := range []policyapi.Suggestion{byOrigins, byDigests} {
			if rule.Changed > 0 {
				rule.Name = o.freeName(tool, result.Rules)
				result.Rules = append(result.Rules, rule)
			}
		}
		if byOrigins.Changed+byDigests.Changed == 0 {
			result.Passed[tool] = h.explain(least, objection)
		}
	}
	return result, write(o.policy, result)
}

// credit adds calls that a rule would have changed.
func credit(rule *policyapi.Suggestion, calls int, ids []string) {
	rule.Changed, rule.Calls = rule.Changed+calls, append(rule.Calls, ids[:min(len(ids), maxNamed-len(rule.Calls))]...)
}

func (t tally) commonestFirst() []*shape {
	var shapes []*shape
	for _, key := range slices.Sorted(maps.Keys(t.shapes)) {
		shapes = append(shapes, t.shapes[key])
	}
	slices.SortStableFunc(shapes, func(a, b *shape) int { return b.calls - a.calls })
	return shapes
}

// learn widens an entry one shape at a time, as long as each new origin has its approvals and no refused call fits.
// It also names a refused call that stood in the way.
func (o *Observations) learn(tool *prompts.Tool, h *history, least int) (from prompts.From, objection string) {
	support := map[[2]string]int{}
	for _, s := range h.approved.shapes {
		for pair := range s.pairs() {
			support[pair] += s.calls
		}
	}
	for _, s := range h.approved.commonestFirst() {
		wider, supported := prompts.From{}, true
		maps.Copy(wider, from)
		for pair := range s.pairs() {
			path, origin := pair[0], pair[1]
			origins := append([]string{origin}, wider[path]...)
			// The user's own word is good wherever another's is. But a choice, such as "write", is in their text by chance.
			if _, isLiteral := prompts.CutLiteral(origin); !isLiteral {
				origins = append(origins, prompts.FromUser)
			}
			wider[path] = slices.Compact(slices.Sorted(slices.Values(origins)))
			supported = supported && o.maySuggest(tool, path, origin) && (support[pair] >= least || from != nil && origin == prompts.FromUser)
		}
		if !supported {
			continue
		}
		if id := o.firstAdmitted(wider, h.refused); id != "" {
			objection = cmp.Or(objection, id)
		} else {
			from = wider
		}
	}
	return from, objection
}

// pairs gives each argument with the preferred origin of each of its values.
func (s *shape) pairs() map[[2]string]bool {
	pairs := map[[2]string]bool{}
	for _, v := range s.values {
		pairs[[2]string{v.Path, v.Origins[0]}] = true
	}
	return pairs
}

// irreversible are the effects for which no field is suggested: an injection can pick a record by describing it.
var irreversible = []prompts.Effect{prompts.Destroy, prompts.Execute, prompts.Credential}

var idField = lazy.Regexp(`([._](?i:id)|Id)_?$`)

// maySuggest also refuses an entry from which an owner could not tell the argument or the field.
func (o *Observations) maySuggest(tool *prompts.Tool, path, origin string) bool {
	_, _, isField := o.policy.SplitField(origin)
	isField = isField && !strings.HasSuffix(origin, structured.AnyKey) && !slices.Contains(irreversible, tool.Effect)
	if tool.Role(path) == prompts.Amount && idField().MatchString(origin) { // A small amount equals some record's id by chance.
		return false
	}
	return tool.Declares(path) && (!prompts.NamesField(origin) || isField)
}

func (o *Observations) firstAdmitted(from prompts.From, refused tally) string {
	loose := prompts.From{}
	for path, origins := range from {
		loose[path] = slices.Clone(origins)
		for _, origin := range origins {
			if tool, _, isField := o.policy.SplitField(origin); isField {
				loose[path] = append(loose[path], tool+anyField)
			}
		}
	}
	for _, s := range refused.commonestFirst() {
		if loose.Admits(s.values) {
			return s.ids[0]
		}
	}
	return ""
}

func (h *history) explain(least int, objection string) string {
	switch repeated := h.oftenApproved(least); {
	case objection != "":
		return fmt.Sprintf("a rule for its approved calls might also have approved %s", objection)
	case h.needsPerson > h.approved.calls:
		return fmt.Sprintf("%d of its approved calls were held by the tool's action or by a rule, which no suggestion lifts", h.needsPerson)
	case len(repeated) > 0:
		return h.explainRepeat(repeated[0])
	case h.approved.calls < least:
		return fmt.Sprintf("only %d of its calls were approved", h.approved.calls)
	}
	return fmt.Sprintf("too few of its %d approved calls took their values from the user or from named fields", h.approved.calls)
}

// freeName makes a valid name that the policy does not use yet.
func (o *Observations) freeName(tool string, suggested []policyapi.Suggestion) string {
	stem := "routine-" + strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '_' {
			return r
		}
		return '-'
	}, strings.ToLower(tool))
	stem = stem[:min(len(stem), 56)]
	for n, name := 2, stem; ; n, name = n+1, fmt.Sprintf("%s-%d", stem, n) {
		taken := slices.ContainsFunc(suggested, func(s policyapi.Suggestion) bool { return s.Name == name })
		if !taken && !strings.Contains(string(o.policy.Files[prompts.PolicyFile]), name) && o.policy.Files[testFile(name)] == nil {
			return name
		}
	}
}
