package gate

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

// windowNames gives the ledger's names to the limits and groups of one tenant's policy. They leave the policy's
// version out, so that totals carry over from one to the next.
type windowNames struct {
	tenant, policy, secret string
}

func (n windowNames) limitID(limit prompts.Limit) string {
	return ledger.Hash(strings.Join([]string{n.tenant, n.policy, limit.Name}, "\x00"))
}

func (n windowNames) window(limit prompts.Limit, charge prefilter.WindowCharge) ledger.Window {
	limitID := n.limitID(limit)
	mac := hmac.New(sha256.New, []byte(n.secret))
	mac.Write([]byte(limitID + charge.Group))
	return ledger.Window{LimitID: limitID, GroupID: hex.EncodeToString(mac.Sum(nil)[:16]), Length: limit.Window}
}

// openWindows readies the ledger for a version's limits, once in each process.
func (g *Gate) openWindows(ctx context.Context, tenant string, policy *prompts.Policy) (names windowNames, err error) {
	if !slices.ContainsFunc(policy.Limits, func(limit prompts.Limit) bool { return limit.Window > 0 }) {
		return names, nil
	}
	version := [3]string{tenant, policy.Name, policy.Version}
	if opened, ok := g.windows.Load(version); ok {
		return opened.(windowNames), nil
	}
	names = windowNames{tenant: tenant, policy: policy.Name}
	lengths := map[string]time.Duration{}
	for _, limit := range policy.Limits {
		if limit.Window > 0 {
			lengths[names.limitID(limit)] = limit.Window
		}
	}
	if names.secret, err = g.ledger.OpenWindows(ctx, lengths); err == nil {
		g.windows.Store(version, names)
	}
	return names, err
}

// screen runs the prefilter with the windows' totals as they now stand, and notes those in the proposal's snapshot.
func (g *Gate) screen(ctx context.Context, a *admission) error {
	names, err := g.openWindows(ctx, a.key.Tenant, a.policy)
	if err != nil {
		return err
	}
	in := Restore(&a.snapshot, a.policy, a.record.AdmittedAt)
	if in.Windows = nil; !g.limits.NoHistory {
		in.Windows = func(limit prompts.Limit, charge prefilter.WindowCharge) (prefilter.Usage, bool) {
			total, readErr := g.ledger.Read(ctx).WindowTotal(names.window(limit, charge), in.Now)
			err = cmp.Or(err, readErr)
			a.snapshot.Windows = a.snapshot.Windows.Noting(limit, windowUsage(total))
			return windowUsage(total), readErr == nil
		}
	}
	a.screened = prefilter.Screen(in)
	a.record.Ruling, a.snapshot.Charges, a.snapshot.WindowCharges = a.screened.Ruling, a.screened.Charges, a.screened.WindowCharges
	a.cost = names.cost(a.policy, a.snapshot.Charges, a.snapshot.WindowCharges)
	return err
}

func windowUsage(total ledger.WindowTotal) prefilter.Usage {
	amount, _ := total.Amount.Float64()
	return prefilter.Usage{Amount: amount, Calls: float64(total.Calls)}
}

// windowCost is a charge against one group.
type windowCost struct {
	limit  prompts.Limit
	charge prefilter.WindowCharge
	window ledger.Window
}

// costOf gathers what approving a call would add to its limits.
func (g *Gate) costOf(ctx context.Context, tenant string, policy *prompts.Policy, charges prefilter.Totals, windowCharges []prefilter.WindowCharge) (cost, error) {
	if len(windowCharges) == 0 {
		return cost{policy: policy, charges: charges}, nil
	}
	names, err := g.openWindows(ctx, tenant, policy)
	return names.cost(policy, charges, windowCharges), err
}

func (n windowNames) cost(policy *prompts.Policy, charges prefilter.Totals, windowCharges []prefilter.WindowCharge) cost {
	c := cost{policy: policy, charges: charges}
	for _, charge := range windowCharges {
		limit := policy.Limits[slices.IndexFunc(policy.Limits, func(limit prompts.Limit) bool { return limit.Name == charge.Limit })]
		c.windows = append(c.windows, windowCost{limit, charge, n.window(limit, charge)})
	}
	slices.SortFunc(c.windows, func(a, b windowCost) int { return strings.Compare(a.window.GroupID, b.window.GroupID) })
	return c
}

// windowCheck holds a call's groups locked, between checking them and charging them.
type windowCheck struct {
	costs  []windowCost
	totals []ledger.WindowTotal
	// exceeded names the strictest limit that the call would pass, if it would pass any.
	exceeded string
	reason   verdicts.Reason
}

// checkWindows repeats admission's check where calls come one at a time.
func checkWindows(tx *ledger.Tx, costs []windowCost) (check windowCheck, err error) {
	check.costs = costs
	for _, c := range costs {
		total, err := tx.WindowTotal(c.window, tx.Now)
		if err != nil {
			return check, err
		}
		check.totals = append(check.totals, total)
		if reason, over := prefilter.OverWindow(c.limit, windowUsage(total), c.charge); over && (check.exceeded == "" || c.limit.Action == prompts.Block) {
			check.exceeded, check.reason = c.limit.Name, reason
		}
	}
	return check, nil
}

// tightenByWindows overrules an approval that would pass a limit.
func tightenByWindows(tx *ledger.Tx, ruling *verdicts.Ruling, costs []windowCost) (windowCheck, error) {
	if ruling.Decision != verdicts.Approved {
		return windowCheck{}, nil
	}
	check, err := checkWindows(tx, costs)
	if check.exceeded != "" {
		ruling.Decision, ruling.Stage, ruling.Reasons = prefilter.LimitDecision(check.reason), verdicts.StagePrefilter, []verdicts.Reason{check.reason}
		ruling.Evidence.Rules = append(ruling.Evidence.Rules, check.exceeded)
		return windowCheck{}, err
	}
	return check, err
}

// chargeReviewedWindows counts an analyst's approval against its groups.
func chargeReviewedWindows(tx *ledger.Tx, r *ledger.Record, costs []windowCost) error {
	check, err := checkWindows(tx, costs)
	if err != nil {
		return err
	}
	if check.exceeded != "" && prefilter.LimitDecision(check.reason) == verdicts.Blocked {
		return refuseOverLimit(check.reason)
	}
	return check.charge(tx, r)
}

func (check windowCheck) charge(tx *ledger.Tx, r *ledger.Record) error {
	for i, c := range check.costs {
		if err := tx.ChargeWindow(c.window, check.totals[i], r, prompts.Decimal(c.charge.Amount)); err != nil {
			return err
		}
	}
	return nil
}
