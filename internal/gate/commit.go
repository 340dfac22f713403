package gate

import (
	"time"

	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

var reasonRepeatedBlocks = verdicts.Reason{Code: "repeated_blocks", Message: "Several calls in this task were blocked, so a person decides the rest."}

// cost is what approving a call adds to its task's totals and to its windows, and the policy that limits them.
type cost struct {
	policy  *prompts.Policy
	charges prefilter.Totals
	windows []windowCost
}

// commit turns the record's ruling into a verdict, and enters it in its task, which may be nil.
func (g *Gate) commit(tx *ledger.Tx, r *ledger.Record, task *ledger.Task, c cost) error {
	if task != nil {
		if err := g.tighten(tx, &r.Ruling, task, c); err != nil {
			return err
		}
	}
	windows, err := tightenByWindows(tx, &r.Ruling, c.windows)
	if err != nil {
		return err
	}
	r.DecidedAt = tx.Now
	if r.Redeemed = r.Redeemed && r.Decision == verdicts.Approved; r.Redeemed {
		r.RedeemedAt = tx.Now
	}
	switch r.Decision {
	case verdicts.Approved:
		r.ExpiresAt = expiry(tx, g.limits.ApprovalTTL)
	case verdicts.Escalate:
		r.ExpiresAt = expiry(tx, g.limits.ReviewTTL)
	}
	if err := windows.charge(tx, r); err != nil {
		return err
	}
	if err := tx.AddVerdict(r); err != nil || task == nil {
		return err
	}
	switch r.Decision {
	case verdicts.Approved:
		if err := charge(tx, task, r, c.charges); err != nil {
			return err
		}
	case verdicts.Escalate:
		task.HeldUntil = later(task.HeldUntil, r.ExpiresAt)
	case verdicts.Blocked:
		task.Blocks++
	}
	return g.touch(tx, task)
}

// tighten applies what only the task's latest state can show. Calls proposed at the same moment were each screened
// without the others, and here they come one at a time.
func (g *Gate) tighten(tx *ledger.Tx, ruling *verdicts.Ruling, task *ledger.Task, c cost) error {
	judged := ruling.Stage == verdicts.StageJudge || ruling.Stage == verdicts.StageFallback
	if ruling.Decision == verdicts.Approved {
		reason, over, err := overLimit(tx, task, c)
		if over {
			ruling.Decision, ruling.Stage, ruling.Reasons = prefilter.LimitDecision(reason), verdicts.StagePrefilter, []verdicts.Reason{reason}
		}
		if over || err != nil {
			return err
		}
	}
	if judged && ruling.Decision != verdicts.Blocked && task.Blocks >= g.limits.MaxBlocks {
		if ruling.Decision == verdicts.Approved {
			ruling.Reasons = nil
		}
		ruling.Decision, ruling.Reasons = verdicts.Escalate, append([]verdicts.Reason{reasonRepeatedBlocks}, ruling.Reasons...)
	}
	return nil
}

func overLimit(tx *ledger.Tx, task *ledger.Task, c cost) (reason verdicts.Reason, over bool, err error) {
	if len(c.charges) == 0 {
		return reason, false, nil
	}
	totals, err := tx.Totals(task, tx.Now)
	if err != nil {
		return reason, false, err
	}
	reason, over = prefilter.OverLimit(c.policy, totals, c.charges)
	return reason, over, nil
}

// charge counts an approval against its task: for good if it is redeemed already, and otherwise until it expires.
func charge(tx *ledger.Tx, task *ledger.Task, r *ledger.Record, charges prefilter.Totals) error {
	if len(charges) == 0 {
		return nil
	}
	if err := tx.GiveBackExpired(task); err != nil {
		return err
	}
	if r.Redeemed {
		task.Spend(charges)
		return nil
	}
	return tx.Reserve(task, r, charges)
}

// expiry is as precise as the ledger, so that a verdict reads the same whenever it is fetched.
func expiry(tx *ledger.Tx, ttl time.Duration) time.Time {
	return tx.Now.Add(ttl).Truncate(time.Millisecond)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
