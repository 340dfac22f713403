package prefilter

import (
	jsonv1 "encoding/json"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
)

// callsSuffix turns a limit's name into the key under which Totals counts its calls.
const callsSuffix = "/calls"

const codeOverLimit, codeLimitApproval = "limit_exceeded", "limit_needs_approval"

// OverLimit reports whether a call's charges take its task's totals past one of the policy's limits, and gives the
// reason of the strictest such limit.
func OverLimit(p *prompts.Policy, spent, charges Totals) (reason verdicts.Reason, over bool) {
	if len(charges) == 0 {
		return reason, false
	}
	for _, limit := range p.Limits {
		if overTask(limit, spent, charges) && (!over || limit.Action == prompts.Block) {
			reason, over = limitReason(limit, "The task's total, with this call,"), true
		}
	}
	return reason, over
}

// LimitDecision returns the verdict that goes with a reason from OverLimit.
func LimitDecision(reason verdicts.Reason) verdicts.Decision {
	if reason.Code == codeLimitApproval {
		return verdicts.Escalate
	}
	return verdicts.Blocked
}

func limitReason(limit prompts.Limit, subject string) verdicts.Reason {
	if limit.Action == prompts.Block {
		return verdicts.Reason{Code: codeOverLimit, Message: subject + " is over a limit of the policy."}
	}
	return verdicts.Reason{Code: codeLimitApproval, Message: subject + " is over the limit past which a person must approve."}
}

func overTask(limit prompts.Limit, spent, charges Totals) bool {
	passes := func(key string, bound *float64) bool {
		return charges[key] > 0 && exceeds(spent[key]+charges[key], bound)
	}
	return passes(limit.Name, limit.PerTask) || passes(limit.Name+callsSuffix, limit.CallsPerTask)
}

// exceeds allows for rounding, so that 0.1 and 0.2 are within 0.3.
func exceeds(total float64, bound *float64) bool { return bound != nil && total > *bound*(1+1e-14) }

var (
	reasonUnreadable = verdicts.Reason{Code: "amount_unreadable", Message: "An amount is not a plain number, so its limit cannot be checked."}
	reasonUnstated   = verdicts.Reason{Code: "amount_unreadable", Message: "The call states no amount, so its limit cannot be checked."}
	reasonNoTotal    = verdicts.Reason{
		Code: "limit_unchecked", Message: "Earlier calls may be missing from the history, so the task's total is not known.",
		Hint: "Use a task, which keeps its totals on the server, or a limit with a window.",
	}
	reasonUndeclared = verdicts.Reason{Code: "amount_unreadable", Message: "The tool is unknown and may pay, so a limit cannot be checked."}
)

// mayPayUnseen reports whether an unknown tool is given a number, which a limit on payments would count if it paid.
func (r ruleRun) mayPayUnseen(limit prompts.Limit) bool {
	isNumber := func(leaf proposals.Leaf) bool { return leaf.Number || plainAmount.MatchString(leaf.Text) }
	return r.Has(FactUnknownTool) && limit.Measures() && limit.Selects("", prompts.Pay) && slices.ContainsFunc(r.leaves, isNumber)
}

func (r ruleRun) applyLimits() {
	for _, limit := range r.Policy.Limits {
		if r.mayPayUnseen(limit) && !r.waived(limit.Name) {
			r.demand(prompts.ApprovalRequired, reasonUndeclared)
		}
		if !r.selects(limit.Selector) {
			continue
		}
		amount, stated, readable := measure(limit, r.Tool, r.arguments)
		charges := charge(limit, amount)
		var windowCharges []WindowCharge
		var reason verdicts.Reason
		if limit.Window > 0 {
			windowCharges, reason = r.checkWindow(limit, amount)
		}
		switch {
		case exceeds(amount, limit.PerCall):
			reason = limitReason(limit, "The amount")
		case len(charges) > 0 && overTask(limit, r.spent(limit), charges):
			reason = limitReason(limit, "The task's total, with this call,")
		case reason.Code != "":
		case len(charges) > 0 && r.countsTranscript() && r.Proposal.LacksCalls():
			reason = reasonNoTotal
		case !readable && limit.Measures():
			reason = reasonUnreadable
		case !stated && limit.NeedsAmount(r.Tool): // To a refund, no amount often means all of it.
			reason = reasonUnstated
		}
		if reason.Code != "" {
			if r.waived(limit.Name) {
				continue // Charging it would have the gate refuse the call as it commits.
			}
			r.Evidence.Rules = append(r.Evidence.Rules, limit.Name)
			if reason.Code == codeOverLimit {
				r.demand(prompts.Block, reason)
			} else {
				r.demand(prompts.ApprovalRequired, reason)
			}
		}
		r.Charges, r.WindowCharges = sum(r.Charges, charges), append(r.WindowCharges, windowCharges...)
	}
}

func charge(limit prompts.Limit, amount float64) Totals {
	charges := Totals{}
	if limit.PerTask != nil && amount > 0 {
		charges[limit.Name] = amount
	}
	if limit.CallsPerTask != nil {
		charges[limit.Name+callsSuffix] = 1
	}
	return charges
}

func sum(totals, more Totals) Totals {
	for key, amount := range more {
		if totals == nil {
			totals = Totals{}
		}
		totals[key] += amount
	}
	return totals
}

// countsTranscript reports whether no task keeps the totals.
func (r ruleRun) countsTranscript() bool { return r.Proposal.TaskID == "" && r.Task.Spent == nil }

// spent returns what the task has used. With no task, the transcript is all that there is to go by, and each of its
// earlier calls counts as made, as do those ahead of this one in the same message.
func (r ruleRun) spent(limit prompts.Limit) Totals {
	if !r.countsTranscript() {
		return r.Task.Spent
	}
	var spent Totals
	for _, call := range r.Proposal.EarlierCalls() {
		if tool, _ := r.Policy.Tool(call.Name); limit.Selects(call.Name, tool.Effect) {
			amount, _, _ := measure(limit, tool, call.Values())
			spent = sum(spent, charge(limit, amount))
		}
	}
	return spent
}

// maxAmount keeps totals finite, so that they can be stored as JSON.
const maxAmount = 1e300

// measure adds up a call's amounts. A negative one counts by its size: it must not make room for the next.
func measure(limit prompts.Limit, tool *prompts.Tool, values map[string]any) (total float64, stated, readable bool) {
	if !limit.Measures() && limit.Window == 0 { // A window keeps its amounts, since a later version may bound them.
		return 0, false, true
	}
	amounts, complete := 0, true
	readable = true
	counts := func(path string) bool {
		return path == limit.Argument && path != "" || limit.Argument == "" && tool.Roles[path] == prompts.Amount
	}
	var visit func(path string, value any, within bool)
	visit = func(path string, value any, within bool) {
		named, text := counts(path), ""
		switch v := value.(type) {
		case map[string]any:
			for key, inner := range v {
				visit(strings.TrimPrefix(path+"."+key, "."), inner, within || named)
			}
			return
		case []any:
			stating := 0
			for _, item := range v {
				before := amounts
				if visit(path, item, within); amounts > before {
					stating++
				}
			}
			// In a batch of payments, one with no amount is as unknown as a call with none.
			complete = complete && (stating == 0 || stating == len(v))
			return
		case jsonv1.Number:
			text = string(v)
		case string:
			text = v
		default:
			return
		}
		// Inside an amount such as {"value": 5, "currency": "EUR"}, words are no amounts.
		if named || within && strings.ContainsAny(text, "0123456789") {
			amount, ok := parseAmount(value, text)
			total, amounts, readable = min(total+amount, maxAmount), amounts+1, readable && ok
		}
	}
	visit("", values, false)
	return total, amounts > 0 && complete, readable
}

// plainAmount leaves out "1,000" and "1.000", which are one or a thousand depending on the country.
var plainAmount = regexp.MustCompile(`^[+-]?(\d+(\.(\d{1,2}|\d{4,}))?|0\.\d+)$`)

func parseAmount(value any, text string) (float64, bool) {
	if _, isText := value.(string); isText && !plainAmount.MatchString(text) {
		return 0, false
	}
	// Out of range gives infinity, which is over every limit.
	amount, _ := strconv.ParseFloat(text, 64)
	return math.Abs(amount), true
}
