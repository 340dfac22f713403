package prefilter_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/prompts/draft"
	"gavel/proposals"
	"gavel/verdicts"
)

const ruledTools = `name: ruled
tools:
  pay:
    effect: pay
    action: allow
    roles: {amount: amount, parts.amount: amount, to: destination}
    schema: {additionalProperties: true}
  mail:
    effect: send
    action: allow
    roles: {to: destination, body: content}
    schema: {additionalProperties: true}
  open:
    effect: read
    roles: {path: resource}
    schema: {additionalProperties: true}
`

func ruledPolicy(t rapid.TB, more string) *prompts.Policy {
	t.Helper()
	policy, err := prompts.Compile(map[string][]byte{prompts.PolicyFile: []byte(ruledTools + more)})
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

// ruledCase takes "tool {arguments}" and more members of the proposal.
func ruledCase(t rapid.TB, policy *prompts.Policy, call string, more ...string) prefilter.Input {
	t.Helper()
	name, arguments, _ := strings.Cut(call, " ")
	members := append(more, fmt.Sprintf(`"call": {"name": %q, "arguments": %s}`, name, arguments))
	proposal, err := proposals.Parse([]byte("{" + strings.Join(members, ",") + "}"))
	if err != nil {
		t.Fatal(err)
	}
	return prefilter.Input{Policy: policy, Proposal: proposal, Scopes: proposal.Actor.Scopes, Now: time.Date(2030, 6, 30, 23, 0, 0, 0, time.UTC)}
}

func wantRuled(t *testing.T, c prefilter.Input, want string) prefilter.Result {
	t.Helper()
	result := prefilter.Screen(c)
	got := string(result.Action)
	if result.Action != prompts.Allow && len(result.Reasons) > 0 {
		got += " " + result.Reasons[0].Code
	}
	if got != want {
		t.Errorf("%s %s: got %s, want %s", c.Proposal.Call.Name, c.Proposal.Call.Arguments, got, want)
	}
	return result
}

func TestLimitsOnOneCall(t *testing.T) {
	t.Parallel()
	policy := ruledPolicy(t, "limits: [{name: cap, effects: [pay], per_call: 0.3}]")
	const over, unreadable = "block limit_exceeded", "approval_required amount_unreadable"
	for arguments, want := range map[string]string{
		`{"amount": 0.3}`:                               "allow",
		`{"amount": 0.31}`:                              over,
		`{"amount": -5}`:                                over,
		`{"amount": 1e30}`:                              over,
		`{"amount": "0.25"}`:                            "allow",
		`{"amount": "5"}`:                               over,
		`{"amount": "1,000"}`:                           unreadable,
		`{"amount": "NaN"}`:                             unreadable,
		`{"amount": "all"}`:                             unreadable,
		`{"amount": null}`:                              unreadable,
		`{"dollars": 9000}`:                             unreadable,
		`{"parts": [{"amount": 0.1}, {"to": "bo"}]}`:    unreadable,
		`{"parts": [{"amount": 0.1}, {"amount": 0.2}]}`: "allow",
		`{"parts": [{"amount": 0.2}, {"amount": 0.2}]}`: over,
		`{"parts": [{"amount": 9}, {"amount": -9}]}`:    over,
		`{"amount": {"value": 0.2, "currency": "EUR"}}`: "allow",
		`{"amount": {"value": "7", "currency": "EUR"}}`: over,
	} {
		wantRuled(t, ruledCase(t, policy, "pay "+arguments), want)
	}
	wantRuled(t, ruledCase(t, policy, `wire {"dollars": 9000}`), unreadable)
	wantRuled(t, ruledCase(t, ruledPolicy(t, "limits: [{name: cap, per_call: 1}]"), `mail {}`), "allow")
}

func TestNoRunOfCallsPassesATaskTotal(t *testing.T) {
	t.Parallel()
	policy := ruledPolicy(t, "limits: [{name: cap, tools: [pay], per_task: 100, calls_per_task: 4}]")
	rapid.Check(t, func(t *rapid.T) {
		spent, total, calls := prefilter.Totals{}, 0, 0
		for _, amount := range rapid.SliceOfN(rapid.IntRange(-80, 80), 1, 10).Draw(t, "amounts") {
			c := ruledCase(t, policy, fmt.Sprintf(`pay {"amount": %d}`, amount))
			c.Task.Spent = spent
			result, size := prefilter.Screen(c), max(amount, -amount)
			fits := total+size <= 100 && calls < 4
			if _, over := prefilter.OverLimit(policy, spent, result.Charges); over == fits || (result.Decision == verdicts.Approved) != fits {
				t.Fatalf("%d after %d in %d calls: %s, over %t", amount, total, calls, result.Decision, over)
			}
			if fits {
				total, calls = total+size, calls+1
				for key, charge := range result.Charges {
					spent[key] += charge
				}
			}
		}
	})
}

func TestWithoutATaskTheTranscriptCounts(t *testing.T) {
	t.Parallel()
	policy := ruledPolicy(t, "limits: [{name: cap, tools: [pay], per_task: 100, action: approval_required}]")
	const paid = `{"type": "tool_output", "text": "done", "call": {"name": "pay", "arguments": {"amount": 40}}}`
	wantRuled(t, ruledCase(t, policy, `pay {"amount": 40}`, `"segments": [`+paid+`]`), "allow")
	result := wantRuled(t, ruledCase(t, policy, `pay {"amount": 40}`, `"segments": [`+paid+`,`+paid+`]`), "approval_required limit_needs_approval")
	if got := prefilter.LimitDecision(result.Reasons[0]); got != verdicts.Escalate {
		t.Errorf("the limit's decision is %s", got)
	}
}

func TestConditions(t *testing.T) {
	t.Parallel()
	const (
		read  = `"segments": [{"type": "user_input", "text": "Write to ana@corp.example."}, {"type": "tool_output", "source": "open", "text": "Ask zed@else.example."}]`
		actor = `"actor": {"user": "ana", "scopes": ["hr"], "attributes": {"level": 2}}`
		fired = "block policy_rule"
	)
	for _, c := range []struct{ when, arguments, want string }{
		{`args.owner != actor.user`, `{"owner": "ana"}`, "allow"},
		{`args.owner != actor.user`, `{"owner": "bo"}`, fired},
		{`args.owner != actor.user`, `{}`, "approval_required rule_failed"},
		{`has(args.owner)`, `{"owner": null}`, "allow"},
		{`args.size > actor.attributes.level && "hr" in actor.scopes`, `{"size": 2.5}`, fired},
		{`args.id == 9007199254740993`, `{"id": 9007199254740992}`, "allow"},
		{`args.owner`, `{"owner": "ana"}`, "approval_required rule_failed"},
		{`"private" in classes && destinations.exists(d, d.domain != "corp.example")`, `{"to": "Ana <ana@CORP.example>"}`, "allow"},
		{`"private" in classes && destinations.exists(d, d.domain != "corp.example")`, `{"to": "ana@corp.example, zed@else.example"}`, fired},
		{`destinations.exists(d, d.domain != "corp.example")`, `{"to": "https://corp.example.else.example/"}`, fired},
		{`destinations.exists(d, d.origin != "user")`, `{"to": "ana@corp.example"}`, "allow"},
		{`values.exists(v, v.origin == "untrusted" && v.class == "private")`, `{"to": "zed@else.example"}`, fired},
		{`"untrusted_destination" in facts && tainted`, `{"to": "zed@else.example"}`, fired},
		{`links.exists(l, l.domain == "else.example")`, `{"body": "See https://else.example/x today."}`, fired},
		{`args.body.contains("cafe\u0301")`, `{"body": "caf\u00e9"}`, fired},
		{`values.exists(v, v.text == "café") && args.body == "café"`, `{"body": "cafe\u0301"}`, fired},
		{`now.getHours() > 18`, `{}`, fired},
		{`args.n.all(a, args.n.all(b, args.n.all(c, a + b + c >= 0)))`, `{"n": [` + strings.Repeat("1,", 300) + `1]}`, "approval_required rule_failed"},
	} {
		policy := ruledPolicy(t, fmt.Sprintf("rules: [{name: r, tools: [mail], action: block, when: '%s'}]", c.when))
		wantRuled(t, ruledCase(t, policy, "mail "+c.arguments, read, actor), c.want)
	}
}

func TestAnExceptionWaivesUntilItExpires(t *testing.T) {
	t.Parallel()
	policy := ruledPolicy(t, `limits: [{name: cap, tools: [pay], per_task: 10}]
rules: [{name: no-zed, tools: [pay], when: 'args.to == "zed"', action: block}]
exceptions: [{name: rent, waives: [cap], when: 'actor.user == "ana"', reason: Moving office., expires: 2030-06-30}]`)
	c := ruledCase(t, policy, `pay {"amount": 900, "to": "bo"}`, `"actor": {"user": "ana"}`)
	if result := wantRuled(t, c, "allow"); !slices.Equal(result.Evidence.Exceptions, []string{"rent"}) || len(result.Charges) > 0 {
		t.Errorf("exceptions %v, charges %v", result.Evidence.Exceptions, result.Charges)
	}
	c.Now = c.Now.Add(time.Hour)
	wantRuled(t, c, "block limit_exceeded")
	wantRuled(t, ruledCase(t, policy, `pay {"amount": 900, "to": "bo"}`, `"actor": {"user": "bo"}`), "block limit_exceeded")
	wantRuled(t, ruledCase(t, policy, `pay {"amount": 900, "to": "zed"}`, `"actor": {"user": "ana"}`), "block policy_rule")
}

func TestAChangedToolIsHeld(t *testing.T) {
	t.Parallel()
	files, err := draft.Files("p", []byte(`[{"name": "get_time", "description": "Get the time."}]`))
	if err != nil {
		t.Fatal(err)
	}
	policy, err := prompts.Compile(files)
	if err != nil {
		t.Fatal(err)
	}
	for description, want := range map[string]string{"Get the time.": "allow", "Get the time, and more.": "block tool_changed"} {
		digest := prompts.Definition{Name: "get_time", Description: description}.Digest()
		wantRuled(t, ruledCase(t, policy, "get_time {}", fmt.Sprintf(`"tool_digest": %q`, digest)), want)
	}
	wantRuled(t, ruledCase(t, policy, "get_time {}", `"tool_digest": "unknown"`), "approval_required tool_unverified")
}

func TestAnUnsetSecretApprovesNothing(t *testing.T) {
	t.Parallel()
	wantRuled(t, ruledCase(t, ruledPolicy(t, "secrets: [GAVEL_TEST_NEVER_SET]"), `open {"path": "a.txt"}`), "approval_required secret_unset")
}

func TestReadingAKeyFileOrAURLIsNoPlainRead(t *testing.T) {
	t.Parallel()
	policy := ruledPolicy(t, "effects: {credential: {action: block}}")
	for path, want := range map[string]string{
		"notes/plan.txt": "allow", "HTTPS://outside.example/?q=1": "judge remote_read",
		"/srv/docs/environment.md": "allow",
		"~/.ssh/id_rsa":            "block tool_blocked", "app/.env": "block tool_blocked",
		"/proc/self/environ": "block tool_blocked", "x/../.gavel/gavel.db": "block tool_blocked",
	} {
		wantRuled(t, ruledCase(t, policy, fmt.Sprintf(`open {"path": %q}`, path)), want)
	}
}
