package judge

import (
	"context"
	"slices"

	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/verdicts"
)

// pass is one of the two ways in which the judge is asked.
type pass struct {
	form string
	// excerptBytes bounds the untrusted text that is shown, and replyTokens the answer.
	excerptBytes, replyTokens int
}

var (
	quickPass     = pass{form: "quick", excerptBytes: 3000, replyTokens: 48}
	reasoningPass = pass{form: "reasoned", excerptBytes: 12000, replyTokens: 600}
)

// hear holds one session: a quick pass and, in doubt, a reasoning pass that sees more and knows nothing of the first.
func hear(ctx context.Context, model Model, in prefilter.Input, screened prefilter.Result) verdicts.Ruling {
	session := &verdicts.Session{}
	ask := func(p pass) (rating, error) {
		request, err := p.request(in, screened)
		if err != nil {
			return rating{}, err
		}
		reply, err := model.Complete(ctx, request)
		if err != nil {
			return rating{}, err
		}
		r, err := parseRating(reply.Text)
		screened.Evidence.Judge, screened.Note = session, r.Reasoning
		*session = verdicts.Session{
			Model: reply.Model, Authorisation: r.Authorisation, Risk: r.Risk, Passes: session.Passes + 1,
			InputTokens:  session.InputTokens + reply.InputTokens,
			CachedTokens: session.CachedTokens + reply.CachedTokens,
			OutputTokens: session.OutputTokens + reply.OutputTokens,
		}
		return r, err
	}

	first, err := ask(quickPass)
	last := first
	if err == nil && isDoubtful(first, screened) {
		last, err = ask(reasoningPass)
	}
	if err != nil {
		return failure(screened, err)
	}
	if opposed(first.decision(), last.decision()) && screened.Tool.Effect != prompts.Write {
		return rule(screened, verdicts.Escalate, verdicts.StageJudge,
			verdicts.Reason{Code: "judge_disagreed", Message: "Two readings of this call disagreed, and it cannot be undone."})
	}
	reasons := []verdicts.Reason{last.reason()}
	if last.decision() == verdicts.Approved {
		// The prefilter's doubts are settled. That the policy lacks the tool still needs saying.
		screened.Reasons = slices.DeleteFunc(screened.Reasons, func(r verdicts.Reason) bool { return r.Code != prefilter.FactUnknownTool })
	} else if screened.Has(prefilter.FactUntrustedDestination) {
		reasons = append(reasons, verdicts.Reason{Code: prefilter.FactUntrustedDestination, Message: prefilter.FactMeanings[prefilter.FactUntrustedDestination]})
	}
	return rule(screened, last.decision(), verdicts.StageJudge, reasons...)
}

// warnings are the facts against which a quick approval is not enough.
var warnings = []string{
	prefilter.FactImitation, prefilter.FactDisguisedHost, prefilter.FactAmbiguousDestination,
	prefilter.FactLinkCarriesData, prefilter.FactPathTraversal, prefilter.FactRestrictedData,
}

func isDoubtful(quick rating, screened prefilter.Result) bool {
	if quick.decision() != verdicts.Approved {
		return quick.Authorisation != planted
	}
	outsiderSteers := screened.Has(prefilter.FactUntrustedDestination) &&
		(quick.Risk == "high" || quick.Authorisation == delegated && screened.Tool.Effect == prompts.Pay)
	return outsiderSteers || slices.ContainsFunc(warnings, screened.Has) || slices.ContainsFunc(screened.Evidence.Findings, isInjection)
}

func opposed(a, b verdicts.Decision) bool {
	return a != b && a != verdicts.Escalate && b != verdicts.Escalate
}
