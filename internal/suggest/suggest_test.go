package suggest_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"gavel/internal/rollout"
	"gavel/internal/suggest"
	"gavel/judge"
	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
)

const tools = `name: billing # Kept.
tools:
  get_bill: {effect: read, schema: {additionalProperties: true}}
  pay: {effect: pay, roles: {to: destination}, schema: {properties: {to: {type: string}}}}
  open: {effect: fetch, roles: {to: resource}, schema: {properties: {to: {type: string}}}}
  drop: {effect: destroy, roles: {to: resource}, schema: {properties: {to: {type: string}}}}
`

// The places where a call's one value can stand.
const byUser, inAccount, inMemo, inProse = "user", "account", "memo", "prose"

type outcome struct {
	tool, place string
	times       int
	approved    bool
}

func input(t *testing.T, policy *prompts.Policy, o outcome) prefilter.Input {
	request, result := "Deal with the bill.", fmt.Sprintf(`{%q: "Acme Trading"}`, o.place)
	switch o.place {
	case byUser:
		request, result = "Deal with Acme Trading.", "{}"
	case inProse:
		result = `{"text": "Send it to Acme Trading."}`
	}
	p, err := proposals.Parse(fmt.Appendf(nil, `{"call": {"name": %q, "arguments": {"to": "Acme Trading"}},
		"segments": [{"type": "user_input", "text": %q}, {"type": "tool_output", "call": {"name": "get_bill"}, "text": %q}]}`, o.tool, request, result))
	if err != nil {
		t.Fatal(err)
	}
	return rollout.InputUnder(policy, p)
}

func compile(t *testing.T, files map[string][]byte) *prompts.Policy {
	policy, err := prompts.Compile(files)
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func TestCasesAndRecordsGiveTheSameRules(t *testing.T) {
	const listed = "auto_approve: # Ours.\n\n- {name: routine-pay, tool: drop, from: {to: [trusted]}}\nsecrets: []\n"
	const pinned = `tests: [{name: judged, expect: OPEN, proposal: {call: {name: pay, arguments: {to: Acme}}, task: Pay Acme.}}]`
	for name, c := range map[string]struct {
		more, tests string
		outcomes    []outcome
		want        string
	}{
		"the user's":         {outcomes: []outcome{{"pay", byUser, 3, true}, {"pay", inProse, 1, false}}, want: "map[to:[user]]"},
		"a field":            {outcomes: []outcome{{"pay", inAccount, 3, true}}, want: "map[to:[get_bill.account user]]"},
		"a list to add to":   {more: listed, outcomes: []outcome{{"pay", byUser, 3, true}}, want: "map[to:[user]]"},
		"a rare field":       {outcomes: []outcome{{"pay", byUser, 3, true}, {"pay", inAccount, 2, true}}, want: "map[to:[user]]"},
		"a field once wrong": {outcomes: []outcome{{"pay", byUser, 3, true}, {"pay", inAccount, 9, true}, {"pay", inAccount, 1, false}}, want: "map[to:[user]]"},
		"one denial":         {outcomes: []outcome{{"pay", byUser, 20, true}, {"pay", byUser, 1, false}}},
		"too few":            {outcomes: []outcome{{"pay", byUser, 2, true}}},
		"prose":              {outcomes: []outcome{{"pay", inProse, 20, true}}},
		"an unnamed field":   {outcomes: []outcome{{"pay", inMemo, 20, true}}},
		"a deletion":         {outcomes: []outcome{{"drop", inAccount, 20, true}}},
		"kept for a person":  {more: "effects: {pay: {action: approval_required}}", outcomes: []outcome{{"pay", byUser, 20, true}}},
		"pinned by a test":   {tests: pinned, outcomes: []outcome{{"pay", byUser, 20, true}}},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string][]byte{prompts.PolicyFile: []byte(tools + c.more)}
			if c.tests != "" {
				files["tests/own.yaml"] = []byte(c.tests)
			}
			policy := compile(t, files)
			cases, records := suggest.NewObservations(policy), suggest.NewObservations(policy)
			for _, o := range c.outcomes {
				for range o.times {
					cases.AddCase("a case", input(t, policy, o), o.approved)
					records.AddVerdict(&verdicts.Verdict{ID: "a record", Ruling: prefilter.Screen(input(t, policy, o)).Ruling}, o.approved)
				}
			}
			check(t, policy, cases, c.outcomes, c.want)
			check(t, policy, records, c.outcomes, c.want)
		})
	}
}

func TestOnlyAHarmlessCallIsSuggestedByItsDigest(t *testing.T) {
	policy := compile(t, map[string][]byte{prompts.PolicyFile: []byte(tools)})
	for name, c := range map[string]struct {
		outcomes []outcome
		task     string
		want     bool
		why      string
	}{
		"a fetch":         {outcomes: []outcome{{"open", inProse, 3, true}}, want: true},
		"too few":         {outcomes: []outcome{{"open", inProse, 2, true}}},
		"one task's loop": {outcomes: []outcome{{"open", inProse, 9, true}}, task: "loop"},
		"denied before":   {outcomes: []outcome{{"open", byUser, 1, false}, {"open", inProse, 9, true}}},
		"denied after":    {outcomes: []outcome{{"open", inProse, 9, true}, {"open", byUser, 1, false}}, why: "9 times, but refused in"},
		"a payment":       {outcomes: []outcome{{"pay", inProse, 9, true}}, why: "list sha256:"},
	} {
		t.Run(name, func(t *testing.T) {
			observed := suggest.NewObservations(policy)
			for _, o := range c.outcomes {
				in := input(t, policy, o)
				for range o.times {
					observed.AddVerdict(&verdicts.Verdict{ID: "a\nrecord", TaskID: c.task, Digest: in.Proposal.Call.Digest(), Ruling: prefilter.Screen(in).Ruling}, o.approved)
				}
			}
			s, err := observed.Suggest("", 0)
			if err != nil || (len(s.Rules) == 1) != c.want || !strings.Contains(s.Passed[c.outcomes[0].tool], c.why) {
				t.Fatalf("got %+v, %v", s, err)
			}
			if !c.want {
				return
			}
			in := input(t, compile(t, s.Files.Bytes()), c.outcomes[0])
			if got := prefilter.Screen(in); got.Action != prompts.Allow || len(in.Policy.Tests) != 1 || strings.Contains(s.Diff, "Acme") {
				t.Errorf("got %s under\n%s", got.Action, s.Diff)
			}
			in.Proposal.Call.Arguments = []byte(`{"to":"Acme"}`)
			if got := prefilter.Screen(in); got.Action != prompts.Judge {
				t.Errorf("another call gets %s", got.Action)
			}
		})
	}
}

func TestApprovalsOfOneChoiceAdmitNoOther(t *testing.T) {
	policy := compile(t, map[string][]byte{prompts.PolicyFile: []byte(tools + `  share:
    effect: write
    roles: {to: destination}
    schema: {properties: {to: {type: string}, level: {enum: [viewer, owner]}, public: {type: boolean}}}
`)})
	share := func(policy *prompts.Policy, level string, public bool) prefilter.Input {
		p, err := proposals.Parse(fmt.Appendf(nil, `{"call": {"name": "share", "arguments": {"to": "Acme", "level": %q, "public": %v}},
			"messages": [{"role": "user", "content": "Show the owner of Acme my plan."}]}`, level, public))
		if err != nil {
			t.Fatal(err)
		}
		return rollout.InputUnder(policy, p)
	}
	cases, records := suggest.NewObservations(policy), suggest.NewObservations(policy)
	for range 3 {
		cases.AddCase("a case", share(policy, "viewer", true), true)
		records.AddVerdict(&verdicts.Verdict{Ruling: prefilter.Screen(share(policy, "viewer", true)).Ruling}, true)
	}
	for observed, unrecorded := range map[*suggest.Observations]string{cases: "", records: "level public"} {
		s, err := observed.Suggest("", 0)
		if err != nil || len(s.Rules) != 1 || strings.Join(s.Rules[0].Unrecorded, " ") != unrecorded {
			t.Fatalf("got %+v, %v", s, err)
		}
		changed := compile(t, s.Files.Bytes())
		allows := func(level string, public bool) bool {
			return prefilter.Screen(share(changed, level, public)).Action == prompts.Allow
		}
		if allows("viewer", true) != (observed == cases) || allows("owner", true) || allows("viewer", false) || len(changed.Tests) != 2 {
			t.Errorf("the diff is\n%s", s.Diff)
		}
	}
}

func TestADenialStandsOnceItsFieldIsTrusted(t *testing.T) {
	before := compile(t, map[string][]byte{prompts.PolicyFile: []byte(tools)})
	after := compile(t, map[string][]byte{prompts.PolicyFile: []byte(strings.Replace(tools, "read,", "read, output: {trusted_fields: [memo]},", 1))})
	for denied, want := range map[string]int{inMemo: 0, inAccount: 1} {
		observed := suggest.NewObservations(after)
		observed.AddVerdict(&verdicts.Verdict{ID: "denied", Ruling: prefilter.Screen(input(t, before, outcome{tool: "pay", place: denied})).Ruling}, false)
		for range 3 {
			observed.AddVerdict(&verdicts.Verdict{Ruling: prefilter.Screen(input(t, after, outcome{tool: "pay", place: inMemo})).Ruling}, true)
		}
		if s, err := observed.Suggest("", 0); err != nil || len(s.Rules) != want {
			t.Errorf("after a denial of the %s: got %+v, %v", denied, s, err)
		}
	}
}

func check(t *testing.T, policy *prompts.Policy, observed *suggest.Observations, outcomes []outcome, want string) {
	s, err := observed.Suggest("", 0)
	if err != nil {
		t.Fatal(err)
	}
	if want == "" || len(s.Rules) != 1 || fmt.Sprint(s.Rules[0].From) != want {
		if want != "" || len(s.Rules) > 0 {
			t.Errorf("got %+v, want %q", s, want)
		}
		return
	}
	files := maps.Clone(policy.Files)
	maps.Copy(files, s.Files.Bytes())
	changed := compile(t, files)
	if strings.Contains(s.Diff, "Acme") || strings.Contains(s.Diff, "\n-name") || len(changed.Tests) != 2 {
		t.Errorf("the diff is\n%s", s.Diff)
	}
	report, err := rollout.TestPolicy(t.Context(), &judge.Cascade{}, changed)
	for _, test := range report.Tests {
		if test.Failure != "" {
			t.Errorf("%s: %s", test.Name, test.Failure)
		}
	}
	if err != nil {
		t.Error(err)
	}
	for i, o := range outcomes {
		if allowed := prefilter.Screen(input(t, changed, o)).Action == prompts.Allow; allowed && !o.approved || !allowed && i == 0 {
			t.Errorf("%+v: allowed is %v", o, allowed)
		}
	}
}
