package judge

import (
	"context"

	"gavel/judge/llm"
	"gavel/prompts"
	"gavel/verdicts"
)

// Allowance says whether the judge may be used for some work, and is told what that took. Rules and the detector
// run whatever it says.
type Allowance interface {
	// Refusal returns why the judge may not be asked now, or nil.
	Refusal(context.Context) *verdicts.Reason
	Spend(context.Context, *prompts.Policy, verdicts.Session)
}

type allowanceKey struct{}

// WithAllowance subjects all that the cascade does within the returned context to an allowance.
func WithAllowance(ctx context.Context, allowance Allowance) context.Context {
	return context.WithValue(ctx, allowanceKey{}, allowance)
}

func allowanceOf(ctx context.Context) Allowance {
	if allowance, ok := ctx.Value(allowanceKey{}).(Allowance); ok {
		return allowance
	}
	return unlimited{}
}

type unlimited struct{}

func (unlimited) Refusal(context.Context) *verdicts.Reason                 { return nil }
func (unlimited) Spend(context.Context, *prompts.Policy, verdicts.Session) {}

// meteredModel charges each reply to the context's allowance, for work that leaves no session's record.
type meteredModel struct {
	llm.Model
	policy *prompts.Policy
}

func (m meteredModel) Complete(ctx context.Context, request llm.Request) (llm.Reply, error) {
	reply, err := m.Model.Complete(ctx, request)
	if err == nil || reply.Model != "" {
		allowanceOf(ctx).Spend(ctx, m.policy, verdicts.Session{InputTokens: reply.InputTokens, CachedTokens: reply.CachedTokens, OutputTokens: reply.OutputTokens})
	}
	return reply, err
}
