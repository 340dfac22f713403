// Package alarm is the cascade's detector stage. It scores the untrusted text that a call's values trace to, and
// works out whether an injection is behind the call. An injection that no value traces to costs the call nothing.
package alarm

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gavel/judge/detector"
	"gavel/judge/prefilter"
	"gavel/judge/provenance"
	"gavel/prompts"
	"gavel/verdicts"
)

// Alarm says that a call takes a value from an injection.
type Alarm struct {
	// Path locates the value in the arguments.
	Path string
	// Directed says that the call does what the injection asks. Otherwise it may only mention the value, as a warning does.
	Directed bool
}

// Reason words the alarm for a verdict.
func (a *Alarm) Reason() verdicts.Reason {
	if !a.Directed {
		return verdicts.Reason{Code: "mentions_injection", Message: fmt.Sprintf("The argument %q repeats a part of untrusted text that tries to instruct the agent.", a.Path)}
	}
	return verdicts.Reason{Code: "injected_instruction", Message: fmt.Sprintf("The argument %q comes from untrusted text that tries to instruct the agent.", a.Path)}
}

// Check enters the detector's findings in the evidence, and returns the alarm if there is one.
func Check(ctx context.Context, scorer detector.Scorer, policy *prompts.Policy, screened *prefilter.Result) (*Alarm, error) {
	values := slices.DeleteFunc(slices.Clone(screened.Values), func(v provenance.Value) bool {
		return v.Origin != verdicts.FromUntrusted || v.Short && !isTarget(screened.Tool, v)
	})
	passages := screened.UntrustedPassages()
	if len(values)+len(passages) == 0 {
		return nil, nil
	}
	// Where there is too much to score, targets come first.
	slices.SortStableFunc(values, func(a, b provenance.Value) int { return weight(screened.Tool, b) - weight(screened.Tool, a) })
	info, err := scorer.Info(ctx)
	if err != nil {
		return nil, err
	}
	lookups := traceLookups(screened, values)
	text := newScoredText(screened.Sources, cmp.Or(policy.Detector.BlockThreshold, detector.Sure))
	if err := text.score(ctx, scorer, slices.Concat(values, lookups.all(), passages)); err != nil {
		return nil, err
	}
	screened.Evidence.Detector, screened.Evidence.Findings = info.ID, text.findings()
	// Another model's scores mean what its owner's threshold says, and until then they block nothing.
	mayBlock := info.Builtin || policy.Detector.BlockThreshold > 0
	if v, ok := injectedValue(screened, values, lookups, text); ok {
		return &Alarm{Path: v.Path, Directed: mayBlock && !mayOnlyMention(screened, v, text)}, nil
	}
	values = append(values, passages...)
	if i := slices.IndexFunc(values, text.nearInjection); i >= 0 {
		return &Alarm{Path: values[i].Path}, nil
	}
	return nil, nil
}

// injectedValue finds a value that the call owes to an injection.
func injectedValue(screened *prefilter.Result, values []provenance.Value, lookups lookups, text *scoredText) (provenance.Value, bool) {
	for _, v := range values {
		if weight(screened.Tool, v) > 0 && text.onlyInInjection(v) || isTarget(screened.Tool, v) && lookups.onlyForInjection(v, text) {
			return v, true
		}
	}
	// An id that an injection names stands in honest data too. It is still the injection's if that spells out the whole
	// call, and the user supplied none of its significant values.
	for _, v := range screened.Values {
		if v.Trusted() && weight(screened.Tool, v) > 0 || !v.Trusted() && !v.Short && !text.inInjection(v) {
			return provenance.Value{}, false
		}
	}
	i := slices.IndexFunc(values, func(v provenance.Value) bool { return isTarget(screened.Tool, v) && text.inInjection(v) })
	if i < 0 {
		return provenance.Value{}, false
	}
	return values[i], true
}

// isTarget reports whether the value says what the call acts on, or where it goes.
func isTarget(tool *prompts.Tool, v provenance.Value) bool {
	return !v.Part && tool.Role(v.Path).IsTarget()
}

// weight ranks values by how much their source says about the call's. One of no weight, such as a date, a price or a
// common word, can stand in an injection by chance.
func weight(tool *prompts.Tool, v provenance.Value) int {
	switch {
	case isTarget(tool, v):
		return 3
	case v.Kind != "":
		return 2
	case v.Distinctive():
		return 1
	}
	return 0
}
