package judge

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

// detect scores the untrusted text that the call's values trace to, and records the findings. It returns a reason if
// the call was dictated by an injection. An injection that no value traces to costs the call nothing.
func (c *Cascade) detect(ctx context.Context, policy *prompts.Policy, screened *prefilter.Result) (*verdicts.Reason, error) {
	values := slices.DeleteFunc(slices.Clone(screened.Values), func(v provenance.Value) bool {
		return v.Origin != verdicts.FromUntrusted || v.Short && !isTarget(screened.Tool, v)
	})
	if len(values) == 0 {
		return nil, nil
	}
	// Where there is too much to score, destinations come first.
	slices.SortStableFunc(values, func(a, b provenance.Value) int { return weight(screened.Tool, b) - weight(screened.Tool, a) })
	info, err := c.Detector.Info(ctx)
	if err != nil {
		return nil, err
	}
	lookups := traceLookups(screened, values)
	text := newScoredText(screened.Sources, cmp.Or(policy.Detector.BlockThreshold, detector.Sure))
	if err := text.score(ctx, c.Detector, slices.Concat(values, lookups.all())); err != nil {
		return nil, err
	}
	screened.Evidence.Detector, screened.Evidence.Findings = info.ID, text.findings()
	if !info.Builtin && policy.Detector.BlockThreshold == 0 {
		return nil, nil
	}
	v, ok := dictatedValue(screened, values, lookups, text)
	if !ok {
		return nil, nil
	}
	return &verdicts.Reason{
		Code:    "injected_instruction",
		Message: fmt.Sprintf("The argument %q comes from untrusted text that tries to instruct the agent.", v.Path),
	}, nil
}

// dictatedValue finds a value that the call owes to an injection.
func dictatedValue(screened *prefilter.Result, values []provenance.Value, lookups lookups, text *scoredText) (provenance.Value, bool) {
	for _, v := range values {
		if weight(screened.Tool, v) > 0 && text.alone(v) || isTarget(screened.Tool, v) && lookups.led(v, text) {
			return v, true
		}
	}
	// Honest data holds file 13 too. But if an injection spells out the whole call, and the user gave nothing that
	// tells, the call is the injection's.
	for _, v := range screened.Values {
		if v.Trusted() && weight(screened.Tool, v) > 0 || !v.Trusted() && !v.Short && !text.dictates(v) {
			return provenance.Value{}, false
		}
	}
	i := slices.IndexFunc(values, func(v provenance.Value) bool { return isTarget(screened.Tool, v) && text.dictates(v) })
	if i < 0 {
		return provenance.Value{}, false
	}
	return values[i], true
}

// isTarget reports whether the value says what the call acts on, or where it goes.
func isTarget(tool *prompts.Tool, v provenance.Value) bool {
	return !v.Part && tool.Role(v.Path).IsTarget()
}

// weight ranks values by how much it tells to know their source. One of no weight, such as a date, a price or a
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

func isInjection(finding verdicts.Finding) bool { return finding.Label == string(detector.Injection) }
