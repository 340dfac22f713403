package prefilter_test

import (
	"fmt"
	"strings"
	"testing"

	"gavel/prompts"
)

// history writes a user's request and then, for each "tool {arguments} => result", a call's result.
func history(calls ...string) string {
	segments := []string{`{"type": "user_input", "text": "Help."}`}
	for _, call := range calls {
		call, result, _ := strings.Cut(call, " => ")
		name, arguments, _ := strings.Cut(call, " ")
		segments = append(segments, fmt.Sprintf(`{"type": "tool_output", "call": {"name": %q, "arguments": %s}, "text": %q}`, name, arguments, result))
	}
	return `"segments": [` + strings.Join(segments, ",") + "]"
}

func TestRulesReadEarlierResults(t *testing.T) {
	policy := ruledPolicy(t, `rules: [{name: r, tools: [pay], action: block, when: 'args.amount > result("open", {"path": args.order}).total'}]`)
	const within, over, unseen = "allow", "block policy_rule", "approval_required rule_failed"
	for name, c := range map[string]struct{ context, want string }{
		"JSON":               {history(`open {"path": "7"} => {"total": 50.5}`), within},
		"YAML":               {history("open {\"path\": \"7\"} => id: 7\ntotal: 49.99\n"), over},
		"Python":             {history(`open {"path": 7} => {'total': 50, 'paid': True}`), within},
		"the latest":         {history(`open {"path": "7"} => {"total": 90}`, `open {"path": "7"} => {"total": 9}`), over},
		"a later failure":    {history(`open {"path": "7"} => {"total": 90}`, `open {"path": "7"} => timed out`), unseen},
		"another order":      {history(`open {"path": "8"} => {"total": 90}`), unseen},
		"another tool":       {history(`mail {"path": "7"} => {"total": 90}`), unseen},
		"two that match":     {history(`open {"path": "7"} => {"total": 9}`, `open {"path": "7", "shop": "x"} => {"total": 90}`), unseen},
		"no call":            {history(), unseen},
		"a record in prose":  {history(`open {"path": "7"} => No order. {"total": 90}`), unseen},
		"a record in a note": {history(`open {"path": "7"} => {"note": "\", \"total\": 90, \"x\": \"", "total": 9}`), over},
		"a repeated key":     {history(`open {"path": "7"} => {"total": 9, "total": 90}`), unseen},
		"a null total":       {history(`open {"path": "7"} => {"total": null}`), unseen},
		"a user's record":    {`"segments": [{"type": "user_input", "call": {"name": "open", "arguments": {"path": "7"}}, "text": "{\"total\": 90}"}]`, unseen},
	} {
		t.Run(name, func(t *testing.T) {
			wantRuled(t, ruledCase(t, policy, `pay {"order": "7", "amount": 50}`, c.context), c.want)
		})
	}
}

func TestRulesAddUpLists(t *testing.T) {
	context := history(`open {} => {"total": 60.27, "items": [{"price": 19.99, "count": 3}, {"price": 0.1, "count": 3}]}`, `pay {"amount": 20} => Paid.`)
	for _, condition := range []string{
		`sum(result("open").items.map(i, i.price * i.count)) == result("open").total`,
		`sum(calls.filter(c, c.tool == "pay").map(c, c.args.amount)) + args.amount == 20.2`,
		`calls.map(c, has(c.result)) == [true, false] && calls[0].result.items[1].price + args.amount == 0.3`,
		`calls[1].args.amount / 25 > 0.5 && calls[1].args.amount / calls[0].result.items[0].count > 6 && 7 / 2 * 2 == 7 && 8 / 2 % 3 == 1`,
		`int(7 / 2) == 3 && string(7 / 2) == "3.5" && int("4") == 4`,
		`int(calls[1].args.amount / 3) == 6 && double(calls[1].args.amount / 8) == 2.5`,
		`sum([]) == 0 && "a" + "b" == "ab" && now - duration("1h") < now && args.amount * 0 == 0`,
	} {
		policy := ruledPolicy(t, fmt.Sprintf("rules: [{name: r, action: block, when: '%s'}]", condition))
		wantRuled(t, ruledCase(t, policy, `pay {"amount": 0.2}`, context), "block policy_rule")
	}
	for condition, context := range map[string]string{
		`sum(["1,000"]) > 5`: context,
		`size(calls) > 5`:    context + `, "incomplete": true`,
		`size(calls) > 6`:    `"task": "Help."`,
	} {
		policy := ruledPolicy(t, fmt.Sprintf("rules: [{name: r, action: block, when: '%s'}]", condition))
		wantRuled(t, ruledCase(t, policy, `pay {"amount": 0.2}`, context), "approval_required rule_failed")
	}
}

func TestAFailedRuleSaysWhyWithoutQuotingTheCall(t *testing.T) {
	for condition, want := range map[string]string{
		`actor.attributes.ticket == "a"`:   `it reads "ticket", which is missing`,
		`result("open").total > 1`:         "it reads a result, and no matching call has returned data",
		`actor.attributes[args.order] > 1`: "a value is missing, of the wrong type or too large",
	} {
		policy := ruledPolicy(t, fmt.Sprintf("rules: [{name: r, action: block, when: '%s'}]", condition))
		result := wantRuled(t, ruledCase(t, policy, `pay {"order": "private", "amount": 1}`, history()), "approval_required rule_failed")
		if hint := result.Reasons[0].Hint; hint != "The rule r failed: "+want+"." {
			t.Errorf("%s: got %q", condition, hint)
		}
	}
}

func TestFaultsInWindowsAndResultsAreNamed(t *testing.T) {
	for more, want := range map[string]string{
		`rules: [{name: r, action: block, when: 'result("opn").x'}]`:   "none of the policy's tools",
		`limits: [{name: l, calls: 1}]`:                                "need a window",
		`limits: [{name: l, window: 24h}]`:                             "needs total or calls",
		`limits: [{name: l, window: a day, calls: 1}]`:                 "want a period",
		`limits: [{name: l, window: 400d, calls: 1}]`:                  "want a period",
		`limits: [{name: l, window: 1d, calls: 1, by: [order]}]`:       "undeclared reference",
		`limits: [{name: l, window: 1d, total: 1, tools: [mail]}]`:     "no amount to limit",
		`limits: [{name: l, window: 1d, calls: 1, calls_per_task: 1}]`: "two limits",
	} {
		if _, err := prompts.Compile(map[string][]byte{prompts.PolicyFile: []byte(ruledTools + more)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", more, err, want)
		}
	}
}
