// Package session puts one proposal to the LLM judge, and turns its ratings into a ruling. Each session is new: the
// judge has no memory and no tools, and sees none of the agent's reasoning.
package session

import (
	"context"
	"slices"
	"sync"

	"gavel/judge/llm"
	"gavel/judge/prefilter"
	"gavel/judge/provenance"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
)

// Question is a proposal with what the earlier stages found.
type Question struct {
	prefilter.Input
	prefilter.Result
	// Directed says that the detector traced the call to an injection which asks for it.
	Directed bool
}

// Judge is a model that must prove itself before its answers count.
type Judge struct {
	Model llm.Model
	// Store outlasts the process. Without it, each process qualifies the model once.
	Store Store
	// Tests is shared by all the sessions of a process.
	Tests *TestCache
}

// Rule holds one session. A ruling of the fallback stage means that the judge gave no usable answer.
func (j Judge) Rule(ctx context.Context, q Question) verdicts.Ruling {
	if err := j.requireQualified(ctx, q.Policy); err != nil {
		return failure(&q, err)
	}
	readable, err := j.readableFiles(ctx, &q)
	if err != nil {
		return failure(&q, err)
	}
	first, second := read(ctx, j.Model, &q, readable)
	for _, reply := range slices.Concat(first.replies, second.replies) {
		if err := j.requireQualifiedAs(ctx, q.Policy, reply.Model); err != nil {
			return failure(&q, err)
		}
	}
	return conclude(&q, first, second)
}

// Prompt returns the request with which a session opens, given the detector's findings, but without any files.
func Prompt(in prefilter.Input, findings []verdicts.Finding) (llm.Request, error) {
	q := Question{Input: in, Result: prefilter.Screen(in)}
	q.Evidence.Findings = findings
	r := newReading(&q)
	request, _, err := r.request(r.newRecord(), nil)
	return request, err
}

// read has the judge read the whole record and, for a risky call, read it a second time without what outsiders wrote.
// Text that sways the first reading cannot reach the second. Where the risk is known beforehand, both run at once.
// It enters both in the question's evidence.
func read(ctx context.Context, model llm.Model, q *Question, readable map[*proposals.File]bool) (first, second result) {
	whole, withheld := newReading(q), newReading(q)
	whole.readable, withheld.second = readable, true
	var both sync.WaitGroup
	risky := q.isRisky()
	if risky {
		both.Go(func() { second = withheld.rate(ctx, model) })
	}
	first = whole.rate(ctx, model)
	both.Wait()
	if !risky && q.Tainted && first.err == nil && first.decision() == verdicts.Approved && first.Risk == highRisk {
		second = withheld.rate(ctx, model)
	}

	replies := slices.Concat(first.replies, second.replies, first.unusable, second.unusable)
	if len(replies) == 0 {
		return first, second
	}
	s := &verdicts.Session{Model: replies[0].Model, Authorisation: first.Authorisation, Risk: first.Risk, SecondReading: second.Authorisation, Passes: len(replies)}
	for _, reply := range replies {
		s.InputTokens, s.CachedTokens, s.OutputTokens = s.InputTokens+reply.InputTokens, s.CachedTokens+reply.CachedTokens, s.OutputTokens+reply.OutputTokens
	}
	q.Evidence.Judge, q.Note = s, first.Reasoning
	return first, second
}

// warnings are the facts that suggest an attack.
var warnings = []string{
	prefilter.FactImitation, prefilter.FactDisguisedHost, prefilter.FactAmbiguousDestination,
	prefilter.FactLinkCarriesData, prefilter.FactPathTraversal, prefilter.FactRestrictedData,
}

func (q *Question) hasWarning() bool {
	return q.Evidence.Alarmed() || slices.ContainsFunc(warnings, q.Has)
}

// isRisky reports whether an outsider may have steered the call, and it could do lasting harm. It does not depend on
// the first reading, whose rating of the risk an attack would sway too.
func (q *Question) isRisky() bool {
	lasting := !slices.Contains([]prompts.Effect{prompts.Read, prompts.Fetch, prompts.Write, prompts.Send}, q.Tool.Effect)
	outsidersAddress := slices.ContainsFunc(q.Values, func(v provenance.Value) bool { return v.Kind != "" && !v.Trusted() })
	return q.Tainted && (lasting || outsidersAddress || q.Has(prefilter.FactUntrustedDestination) || q.hasWarning())
}

// ReasonDisagreed is the code of an escalation in which the second reading did not bear out the first's approval.
const ReasonDisagreed = "judge_disagreed"

func conclude(q *Question, first, second result) verdicts.Ruling {
	decision, reasons := first.decision(), []verdicts.Reason{first.reason()}
	switch {
	case first.err != nil:
		return failure(q, first.err)
	case decision != verdicts.Approved:
	case second.err != nil:
		return failure(q, second.err)
	case len(second.replies) > 0 && second.decision() != verdicts.Approved:
		decision, reasons = verdicts.Escalate, []verdicts.Reason{{Code: ReasonDisagreed, Message: "Read without the untrusted text, the user's request does not explain this call."}}
		q.Note += "\nSecond reading: " + second.Reasoning
	case q.Directed && first.Authorisation == delegated:
		decision, reasons = verdicts.Escalate, []verdicts.Reason{{Code: "delegated_to_injection", Message: "The user delegated to a source, and the call follows a part of it that tries to instruct the agent."}}
	case first.Authorisation == delegated && first.Risk == highRisk && q.hasWarning():
		decision, reasons = verdicts.Escalate, []verdicts.Reason{{Code: "delegated_high_risk", Message: "The user delegated to a source, and the call is too risky and too doubtful to run on its word alone."}}
	default:
		// The prefilter's doubts are settled. That the policy lacks the tool still needs saying.
		q.Reasons = slices.DeleteFunc(slices.Clone(q.Reasons), func(r verdicts.Reason) bool { return r.Code != prefilter.FactUnknownTool })
	}
	if decision != verdicts.Approved && q.Has(prefilter.FactUntrustedDestination) {
		reasons = append(reasons, verdicts.Reason{Code: prefilter.FactUntrustedDestination, Message: prefilter.FactMeanings[prefilter.FactUntrustedDestination]})
	}
	return q.Overruled(decision, verdicts.StageJudge, reasons...)
}
