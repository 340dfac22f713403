package suggest

import (
	"slices"
	"strings"

	"gavel/internal/structured"
	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
)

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
	// A record does not say which choice was made, so it is evidence neither for nor against any.
	traces := slices.DeleteFunc(slices.Clone(v.Arguments), func(t verdicts.Trace) bool {
		return isWording(tool, t) && slices.Contains(h.choices, prompts.WithoutIndices(t.Path))
	})
	switch h.fromRecords = true; {
	case !approved:
		h.refused.add(v.ID, o.possibleOrigins(tool, traces, v.Policy.Version != o.policy.Version), true)
		h.repeatOf(tool, v.Digest).refuse(v.ID)
	case action == prompts.ApprovalRequired || len(v.Evidence.Rules) > 0:
		h.needsPerson++
	case action == prompts.Judge:
		values, admissible := likelyOrigins(tool, traces)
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
		case !isWording(tool, t) || t.Untrusted() && (len(t.Spans) == 0 || t.Spans[0].End-t.Spans[0].Start > prefilter.ByChance):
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
func (o *Observations) possibleOrigins(tool *prompts.Tool, traces []verdicts.Trace, otherVersion bool) (values []prompts.ValueOrigins) {
	for _, t := range traces {
		var origins []string
		if isWording(tool, t) {
			origins = append(origins, prompts.FromAgent)
		}
		switch {
		case t.Origin == verdicts.FromUser:
			origins = append(origins, prompts.FromUser)
		case t.Origin == verdicts.FromTrusted, otherVersion && t.Untrusted() && o.mayNowTrust(t):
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

// mayNowTrust reports whether the policy may trust the text that a value came from, whatever its record's version did.
func (o *Observations) mayNowTrust(t verdicts.Trace) bool {
	source, _ := o.policy.Tool(t.Source)
	keys := strings.Split(strings.TrimPrefix(prompts.WithoutIndices(t.Field), "."), ".")
	mayMatch := func(key, want string) bool {
		return key == want || key == "" || key == structured.AnyKey || want == structured.AnyKey
	}
	return source.OutputTrust == proposals.Trusted || slices.ContainsFunc(source.TrustedFields, func(pattern string) bool {
		wanted := strings.Split(pattern, ".")
		return slices.EqualFunc(keys[:min(len(keys), len(wanted))], wanted[:min(len(keys), len(wanted))], mayMatch)
	})
}
