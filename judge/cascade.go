// Package judge runs the cascade that decides a proposal: the prefilter, the detector, the judge and, when none of
// them can, the fallback. It does no storage or queue I/O.
package judge

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"gavel/judge/detector"
	"gavel/judge/llm"
	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/verdicts"
)

// Model answers one isolated question.
type Model interface {
	Complete(context.Context, llm.Request) (llm.Reply, error)
	// ID changes whenever the answers may.
	ID() string
}

// Cascade decides proposals. It is safe for concurrent use.
type Cascade struct {
	// Detector is nil when it is off.
	Detector detector.Scorer
	// Model is nil when there is no judge.
	Model Model
	// Qualifications outlasts the process. Without it, each process qualifies the model once.
	Qualifications QualificationStore

	// trials holds a *trial by qualification key.
	trials sync.Map
}

// Decide runs every stage that the proposal needs, within ctx's deadline. No failure approves.
func (c *Cascade) Decide(ctx context.Context, in prefilter.Input) verdicts.Ruling {
	return c.Continue(ctx, in, prefilter.Screen(in))
}

// Continue runs the stages that follow the prefilter, whose result they can only make stricter.
func (c *Cascade) Continue(ctx context.Context, in prefilter.Input, screened prefilter.Result) verdicts.Ruling {
	if !screened.Open {
		return screened.Ruling
	}
	if c.Detector != nil {
		started := time.Now()
		reason, err := c.detect(ctx, in.Policy, &screened)
		screened.Evidence.DetectorNanos = time.Since(started).Nanoseconds()
		switch {
		case reason != nil:
			return rule(screened, verdicts.Blocked, verdicts.StageDetector, *reason)
		case err != nil && screened.Action != prompts.ApprovalRequired:
			return fallBack(screened, "detector_unavailable", "The detector gave no answer: check GAVEL_DETECTOR_URL.")
		}
	}
	if screened.Action == prompts.Allow {
		return rule(screened, verdicts.Approved, verdicts.StagePrefilter)
	}
	if screened.Action != prompts.Judge {
		return screened.Ruling
	}
	if c.Model == nil {
		return fallBack(screened, "no_judge", "Rules cannot decide this call and no judge is set up: set GAVEL_JUDGE_URL and GAVEL_JUDGE_MODEL to add one.")
	}
	started := time.Now()
	ruling := c.consult(ctx, in, screened)
	ruling.Evidence.JudgeNanos = time.Since(started).Nanoseconds()
	return ruling
}

func (c *Cascade) consult(ctx context.Context, in prefilter.Input, screened prefilter.Result) verdicts.Ruling {
	passed, err := c.qualified(ctx, in.Policy)
	if err != nil {
		return failure(screened, err)
	}
	if !passed {
		return fallBack(screened, "judge_unqualified",
			"The judge's model failed its qualification, so it approves nothing: set GAVEL_JUDGE_MODEL to a more capable one, or test it again with `gavel judge test --save`.")
	}
	return hear(ctx, c.Model, in, screened)
}

// rule ends the cascade. The stage's reason comes before any that the prefilter left.
func rule(screened prefilter.Result, decision verdicts.Decision, stage verdicts.Stage, reasons ...verdicts.Reason) verdicts.Ruling {
	ruling := screened.Ruling
	ruling.Decision, ruling.Stage, ruling.Reasons = decision, stage, slices.Concat(reasons, ruling.Reasons)
	return ruling
}

func fallBack(screened prefilter.Result, code, message string) verdicts.Ruling {
	return rule(screened, verdicts.Escalate, verdicts.StageFallback, verdicts.Reason{Code: code, Message: message})
}

// failure words an error of the judge's. Only our own words are used, since a provider's can echo the context.
func failure(screened prefilter.Result, err error) verdicts.Ruling {
	if fault, ok := errors.AsType[*llm.Fault](err); ok {
		return fallBack(screened, "judge_unavailable", "No verdict: "+fault.Error()+".")
	}
	switch {
	case errors.Is(err, errTooLarge):
		return fallBack(screened, "too_large_to_judge", "The request and the call are too long to show the judge whole: raise judge.max_input_tokens in the policy.")
	case errors.Is(err, errMalformed):
		return fallBack(screened, "judge_malformed_reply", "The judge's reply was not in the form asked for: check GAVEL_JUDGE_MODEL.")
	case errors.Is(err, context.DeadlineExceeded):
		return fallBack(screened, "deadline", "The judge did not answer in time: check GAVEL_JUDGE_URL and GAVEL_JUDGE_DEADLINE.")
	}
	return fallBack(screened, "judge_unavailable", "The judge could not be consulted.")
}
