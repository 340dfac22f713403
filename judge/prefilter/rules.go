package prefilter

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
)

// ruleRun applies a policy's limits and rules to one call.
type ruleRun struct {
	*screening
	facts func() *prompts.Facts
}

var ruleMessages = map[prompts.Action]string{
	prompts.Judge:            "A rule of the policy wants this call judged.",
	prompts.ApprovalRequired: "A rule of the policy wants a person to approve this call.",
	prompts.Block:            "A rule of the policy forbids this call.",
}

// checkRules applies the policy's pins, limits and rules, which only ever make an action stricter.
func (s *screening) checkRules() {
	s.checkPin()
	s.checkSecretsAreSet()
	if len(s.Policy.Limits)+len(s.Policy.Rules) > 0 {
		run := ruleRun{s, sync.OnceValue(s.conditionFacts)}
		run.applyLimits()
		run.applyConditions()
	}
}

// checkPin blocks rather than escalates, since an analyst sees the call and not what changed in the tool.
func (s *screening) checkPin() {
	switch seen := s.Proposal.ToolDigest; {
	case s.Tool.Pin == "" || seen == "" || seen == s.Tool.Pin:
	case seen == proposals.UnknownDigest:
		s.demand(prompts.ApprovalRequired, verdicts.Reason{
			Code: "tool_unverified", Message: "The tool's definition was not seen, so it cannot be compared with the pinned one.",
			Hint: "Have the agent list its tools through the gateway or the proxy before it calls one.",
		})
	default:
		s.demand(prompts.Block, verdicts.Reason{
			Code: "tool_changed", Message: "The tool's definition has changed since the policy pinned it.",
			Hint: "The tool is held until an owner accepts the change with `gavel policy accept`.",
		})
	}
}

func (s *screening) checkSecretsAreSet() {
	if missing := s.Policy.MissingSecrets; len(missing) > 0 {
		s.demand(prompts.ApprovalRequired, verdicts.Reason{
			Code: "secret_unset", Message: "Gavel cannot check that no secret leaves.",
			Hint: "Set " + strings.Join(missing, " and ") + ", to 8 characters or more, in each of Gavel's processes.",
		})
	}
}

func (r ruleRun) applyConditions() {
	for _, rule := range r.Policy.Rules {
		if !r.selects(rule.Selector) {
			continue
		}
		holds, err := rule.When.Holds(r.facts())
		if err == nil && !holds || r.waived(rule.Name) {
			continue
		}
		r.Evidence.Rules = append(r.Evidence.Rules, rule.Name)
		if err != nil {
			r.demand(prompts.ApprovalRequired, verdicts.Reason{
				Code: "rule_failed", Message: "A rule of the policy could not be evaluated for this call.",
				Hint: fmt.Sprintf("The rule %s failed: %s.", rule.Name, rule.When.Explain(err)),
			})
		} else {
			r.demand(rule.Action, because("policy_rule", "%s", cmp.Or(rule.Message, ruleMessages[rule.Action])))
		}
	}
}

func (r ruleRun) selects(s prompts.Selector) bool {
	return s.Selects(r.Proposal.Call.Name, r.Tool.Effect)
}

// waived reports whether an exception lifts a rule or a limit, and records it. One that fails to evaluate lifts nothing.
func (r ruleRun) waived(name string) bool {
	for _, exception := range r.Policy.Exceptions {
		if !slices.Contains(exception.Waives, name) || !r.selects(exception.Selector) || !r.Now.Before(exception.Expires) {
			continue
		}
		if holds, _ := exception.When.Holds(r.facts()); holds {
			if !slices.Contains(r.Evidence.Exceptions, exception.Name) {
				r.Evidence.Exceptions = append(r.Evidence.Exceptions, exception.Name)
			}
			return true
		}
	}
	return false
}
