package prompts

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"gavel/verdicts"
)

// maxListed bounds the entries of an allow-list that RuleTexts spells out.
const maxListed = 20

// RuleTexts gives, by name, the text of each rule, limit, exception and allow-list behind a ruling. It is for owners
// and analysts, and never for the agent.
func (p *Policy) RuleTexts(r verdicts.Ruling) map[string]string {
	texts := map[string]string{}
	for _, limit := range p.Limits {
		if slices.Contains(r.Evidence.Rules, limit.Name) {
			texts[limit.Name] = limitText(limit)
		}
	}
	for _, rule := range p.Rules {
		if slices.Contains(r.Evidence.Rules, rule.Name) {
			texts[rule.Name] = fmt.Sprintf("%s when %s", rule.Action, rule.When)
		}
	}
	for _, entry := range p.AutoApprovals {
		if slices.Contains(r.Evidence.Rules, entry.Name) {
			texts[entry.Name] = "auto_approve this very call"
			if entry.From != nil {
				texts[entry.Name] = "auto_approve with values from " + strings.TrimPrefix(fmt.Sprint(entry.From), "map")
			}
		}
	}
	for _, exception := range p.Exceptions {
		if slices.Contains(r.Evidence.Exceptions, exception.Name) {
			texts[exception.Name] = fmt.Sprintf("waives %s until %s: %s", strings.Join(exception.Waives, ", "), exception.Expires.Format(time.RFC3339), exception.Reason)
		}
	}
	tool, _ := p.Tool(r.Evidence.Tool)
	for _, list := range []struct {
		code, name string
		entries    []string
	}{
		{"domain_not_allowed", "allow.domains", tool.Allow.Domains},
		{"link_not_allowed", "allow.links", tool.Allow.Links},
		{"account_not_allowed", "allow.accounts", tool.Allow.Accounts},
		{"path_not_allowed", "allow.paths", tool.Allow.Paths},
	} {
		if slices.Contains(r.Codes(), list.code) && len(list.entries) > 0 {
			texts[list.name] = listText(list.entries)
		}
	}
	return texts
}

func limitText(limit Limit) string {
	var bounds []string
	for i, bound := range []*float64{limit.PerCall, limit.PerTask, limit.CallsPerTask, limit.Total, limit.Calls} {
		if bound != nil {
			bounds = append(bounds, fmt.Sprintf("%.15g %s", *bound, []string{"per call", "per task", "calls per task", "in total", "calls"}[i]))
		}
	}
	text := fmt.Sprintf("%s over %s", limit.Action, strings.Join(bounds, " or "))
	if limit.Window > 0 {
		text += " within " + strings.Replace(limit.Window.String(), "h0m0s", "h", 1)
	}
	if len(limit.By) > 0 {
		text += fmt.Sprintf(" for each %s", limit.By)
	}
	return text
}

func listText(entries []string) string {
	if len(entries) > maxListed {
		return fmt.Sprintf("%s and %d more", listText(entries[:maxListed]), len(entries)-maxListed)
	}
	return "only " + strings.Join(entries, ", ")
}
