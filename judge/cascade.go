// Package judge runs the cascade that decides a proposal: the prefilter, the detector and the judge's session, in
// that order. It does no storage or queue I/O.
package judge

import (
	"context"
	"errors"
	"strings"
	"time"

	"gavel/judge/alarm"
	"gavel/judge/detector"
	"gavel/judge/llm"
	"gavel/judge/prefilter"
	"gavel/judge/session"
	"gavel/prompts"
	"gavel/verdicts"
)

// Cascade decides proposals. It is safe for concurrent use.
type Cascade struct {
	// Detector is nil when it is off.
	Detector detector.Scorer
	// Model is nil when there is no judge.
	Model llm.Model
	// Qualifications outlasts the process. Without it, each process qualifies the model once.
	Qualifications session.Store

	tests session.TestCache
}

// ErrNoJudge reports that something needs a judge and none is set up.
var ErrNoJudge = errors.New("no judge is set up: set GAVEL_JUDGE_URL and GAVEL_JUDGE_MODEL")

var (
	reasonNoJudge = verdicts.Reason{
		Code: "no_judge", Message: "Rules cannot decide this call, and there is no judge.", Hint: "Set GAVEL_JUDGE_URL and GAVEL_JUDGE_MODEL to add one.",
	}
	reasonNoDetector = verdicts.Reason{Code: "detector_unavailable", Message: "The detector gave no answer.", Hint: "Check GAVEL_DETECTOR_URL."}
)

// Decide runs every stage that the proposal needs, within ctx's deadline. No failure approves.
func (c *Cascade) Decide(ctx context.Context, in prefilter.Input) verdicts.Ruling {
	return c.Continue(ctx, in, prefilter.Screen(in))
}

// Continue runs the stages that follow the prefilter, whose result they can only make stricter.
func (c *Cascade) Continue(ctx context.Context, in prefilter.Input, screened prefilter.Result) verdicts.Ruling {
	if !screened.Open {
		return screened.Ruling
	}
	raised, err := c.detect(ctx, in.Policy, &screened)
	directed := raised != nil && raised.Directed
	switch {
	case screened.Action == prompts.ApprovalRequired && !directed:
		return screened.Ruling
	case err != nil:
		return screened.Overruled(verdicts.Escalate, verdicts.StageFallback, reasonNoDetector)
	case screened.Action == prompts.Allow && raised == nil:
		return screened.Overruled(verdicts.Approved, verdicts.StagePrefilter)
	case screened.Action == prompts.Allow:
		screened.Action, screened.Reasons = prompts.Judge, []verdicts.Reason{raised.Reason()}
	}

	screened.Tracer = nil // Its index is several times the size of the text.
	notifyConsulting(ctx)
	ruling := c.consult(ctx, session.Question{Input: in, Result: screened, Directed: directed})
	screened.Evidence, screened.Note = ruling.Evidence, ruling.Note
	switch {
	case directed && ruling.Stage == verdicts.StageFallback:
		// An alarm is evidence for the judge. With no judge's answer to weigh against it, it decides.
		return screened.Overruled(verdicts.Blocked, verdicts.StageDetector, raised.Reason())
	case screened.Action == prompts.ApprovalRequired && ruling.Decision != verdicts.Blocked:
		return screened.Ruling
	}
	return ruling
}

func (c *Cascade) detect(ctx context.Context, policy *prompts.Policy, screened *prefilter.Result) (*alarm.Alarm, error) {
	if c.Detector == nil {
		return nil, nil
	}
	started := time.Now()
	raised, err := alarm.Check(ctx, c.Detector, policy, screened)
	screened.Evidence.DetectorNanos = time.Since(started).Nanoseconds()
	return raised, err
}

func (c *Cascade) consult(ctx context.Context, q session.Question) verdicts.Ruling {
	if c.Model == nil {
		return q.Overruled(verdicts.Escalate, verdicts.StageFallback, reasonNoJudge)
	}
	allowance := allowanceOf(ctx)
	if refusal := allowance.Refusal(ctx); refusal != nil {
		return q.Overruled(verdicts.Escalate, verdicts.StageFallback, *refusal)
	}
	started := time.Now()
	ruling := session.Judge{Model: c.Model, Store: c.Qualifications, Tests: &c.tests}.Rule(ctx, q)
	ruling.Evidence.JudgeNanos = time.Since(started).Nanoseconds()
	if used := ruling.Evidence.Judge; used != nil {
		allowance.Spend(ctx, q.Policy, *used)
	}
	return ruling
}

// DeriveTools has the judge choose a task's tools from the user's request.
func (c *Cascade) DeriveTools(ctx context.Context, policy *prompts.Policy, request string) ([]string, error) {
	if c.Model == nil {
		return nil, ErrNoJudge
	}
	if refusal := allowanceOf(ctx).Refusal(ctx); refusal != nil {
		return nil, errors.New(strings.TrimSuffix(refusal.Message, "."))
	}
	return session.DeriveTools(ctx, meteredModel{c.Model, policy}, policy, request)
}
