package prefilter

import (
	"slices"

	"gavel/prompts"
	"gavel/verdicts"
)

// WindowCharge is what approving a call adds to one group of a limit with a window: one call, and an amount.
type WindowCharge struct {
	Limit string `json:"limit"`
	// Group holds values of the call, so it is raw text.
	Group  string  `json:"group"`
	Amount float64 `json:"amount"`
}

// Usage is what a group has had approved within its limit's window.
type Usage struct{ Amount, Calls float64 }

// Windows says what a charge's group has used so far, if it can tell.
type Windows func(prompts.Limit, WindowCharge) (used Usage, known bool)

// Windows takes the totals under each limit's name for the usage of whichever group a call is in.
func (t Totals) Windows(limit prompts.Limit, _ WindowCharge) (Usage, bool) {
	return Usage{t[limit.Name], t[limit.Name+callsSuffix]}, true
}

// Noting returns the totals with the fullest of a limit's groups in them, so that Windows can repeat the check later.
func (t Totals) Noting(limit prompts.Limit, used Usage) Totals {
	return sum(t, Totals{limit.Name: max(used.Amount-t[limit.Name], 0), limit.Name + callsSuffix: max(used.Calls-t[limit.Name+callsSuffix], 0)})
}

// TranscriptWindows takes the proposal's own earlier calls for all that has happened. It is for trying a policy out.
func TranscriptWindows(in Input) Windows {
	return func(limit prompts.Limit, charge WindowCharge) (used Usage, known bool) {
		s := newScreening(in)
		s.chooseTool()
		facts := s.conditionFacts()
		for _, call := range in.Proposal.EarlierCalls() {
			tool, _ := in.Policy.Tool(call.Name)
			if !limit.Selects(call.Name, tool.Effect) {
				continue
			}
			facts.Tool, facts.Effect, facts.Args = call.Name, tool.Effect, forConditions(call.Values()).(map[string]any)
			if groups, _ := groupsOf(limit, facts); slices.Contains(groups, charge.Group) {
				amount, _, _ := measure(limit, tool, call.Values())
				used = Usage{used.Amount + amount, used.Calls + 1}
			}
		}
		return used, true
	}
}

// OverWindow reports whether a charge takes its group past the limit, and gives the reason.
func OverWindow(limit prompts.Limit, used Usage, charge WindowCharge) (reason verdicts.Reason, over bool) {
	if charge.Amount > 0 && exceeds(used.Amount+charge.Amount, limit.Total) || exceeds(used.Calls+1, limit.Calls) {
		return limitReason(limit, "The total of recent calls, with this one,"), true
	}
	return reason, false
}

var (
	reasonNoGroup   = verdicts.Reason{Code: "limit_unchecked", Message: "A value by which a limit counts calls is missing or unusable, so the limit cannot be checked."}
	reasonNoWindows = verdicts.Reason{
		Code: "limit_unchecked", Message: "A limit counts the calls of other tasks, which are not known here.",
		Hint: "Only a server's ledger knows them: use `gavel check --server`, or --empty-windows to suppose that there were none.",
	}
)

// checkWindow returns the call's charges against a limit with a window, and any reason why it may not pass.
func (r ruleRun) checkWindow(limit prompts.Limit, amount float64) (charges []WindowCharge, objection verdicts.Reason) {
	groups, ok := groupsOf(limit, r.facts())
	if !ok {
		return nil, reasonNoGroup
	}
	for _, group := range groups {
		charge := WindowCharge{limit.Name, group, amount}
		charges = append(charges, charge)
		used, known := Usage{}, false
		if r.Windows != nil {
			used, known = r.Windows(limit, charge)
		}
		if reason, over := OverWindow(limit, used, charge); over {
			objection = reason
		} else if !known && objection.Code == "" {
			objection = reasonNoWindows
		}
	}
	return charges, objection
}
