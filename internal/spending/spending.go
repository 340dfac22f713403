// Package spending counts the judge's tokens by tenant, and holds each tenant to its daily budget.
package spending

import (
	"context"
	"log/slog"
	"time"

	"gavel/internal/telemetry"
	"gavel/judge"
	"gavel/prompts"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

var (
	reasonSpent = verdicts.Reason{
		Code: "judge_budget_spent", Message: "The judge's budget for the day is spent.",
		Hint: "It renews at midnight UTC. " + BudgetVariable + " sets it.",
	}
	reasonUnknown = verdicts.Reason{Code: "judge_budget_unknown", Message: "The judge's budget could not be checked.", Hint: "Check the ledger's database."}
)

// Meter shares each tenant's count with every process on the ledger.
type Meter struct {
	Settings
	ledger *ledger.Ledger
}

// NewMeter returns a meter that keeps its counts in a ledger.
func NewMeter(l *ledger.Ledger, settings Settings) *Meter { return &Meter{settings, l} }

// For charges the judging that is done within the returned context to a tenant.
func (m *Meter) For(ctx context.Context, tenant string) context.Context {
	return judge.WithAllowance(ctx, account{m, tenant})
}

// Today returns the tokens that a tenant with a budget has used of it.
func (m *Meter) Today(ctx context.Context, tenant string) (int64, error) {
	return m.ledger.Read(ctx).JudgeTokens(tenant, time.Now())
}

type account struct {
	*Meter
	tenant string
}

func (a account) Refusal(ctx context.Context) *verdicts.Reason {
	budget, bounded := a.Budget(a.tenant)
	if !bounded {
		return nil
	}
	switch used, err := a.Today(ctx, a.tenant); {
	case err != nil:
		return &reasonUnknown
	case used >= budget:
		return &reasonSpent
	}
	return nil
}

// recordTimeout bounds the wait for a ledger that does not answer.
const recordTimeout = 5 * time.Second

func (a account) Spend(ctx context.Context, policy *prompts.Policy, used verdicts.Session) {
	telemetry.CountTokens(a.tenant, policy.Name, used, a.Cost(used))
	tokens := int64(max(used.InputTokens, 0) + max(used.OutputTokens, 0))
	if tokens == 0 { // A provider that reports no usage must not be free to use.
		tokens = int64(policy.Judge.MaxInputTokens)
	}
	if _, bounded := a.Budget(a.tenant); !bounded || tokens <= 0 {
		return
	}
	// The provider bills a session whose deadline has passed all the same.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	if err := a.ledger.Write(ctx, func(tx *ledger.Tx) error { return tx.AddJudgeTokens(a.tenant, tokens) }); err != nil {
		slog.Warn("the judge's tokens were not counted against the budget", "tenant", a.tenant, "tokens", tokens, "error", err)
	}
}
