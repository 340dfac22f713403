package rollout_test

import (
	"encoding/json/jsontext"
	"fmt"
	"testing"

	"gavel/internal/app"
	"gavel/internal/app/apptest"
	"gavel/internal/rollout"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
	"gavel/verdicts/policyapi"
)

const served = `name: shop
tools:
  read: {effect: read, schema: {additionalProperties: true}}
  held: {effect: write, action: approval_required, schema: {additionalProperties: true}}
`

type fixture struct {
	*rollout.Service
	t                 *testing.T
	app               *apptest.App
	pipeline, analyst ledger.Key
}

func newFixture(t *testing.T, c app.Config) *fixture {
	f := &fixture{t: t}
	c.Served = f.compile(served)
	f.app = apptest.New(t, c)
	f.Service = f.app.Rollout
	f.pipeline, f.analyst = f.key(ledger.Key{Role: ledger.Pipeline}), f.key(ledger.Key{Role: ledger.Analyst})
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) compile(text string) *prompts.Policy {
	policy, err := rollout.Compile(policyapi.Files{prompts.PolicyFile: text})
	f.must(err)
	return policy
}

func (f *fixture) key(rights ledger.Key) ledger.Key {
	key, _ := apptest.Key(f.t, f.app, rights)
	return key
}

// try proposes a call that the rules decide.
func (f *fixture) try(key ledger.Key, tool string, amount int) (*verdicts.Verdict, error) {
	p := &proposals.Proposal{Call: proposals.Call{Name: tool, Arguments: jsontext.Value(fmt.Sprintf(`{"amount":%d}`, amount))}}
	p.Segments = []proposals.Segment{{Type: proposals.UserInput, Text: "Do it."}}
	answer, err := f.app.Gate.Submit(f.t.Context(), key, p)
	return answer.Verdict, err
}

func (f *fixture) expect(want verdicts.Decision, tool string, amount int) *verdicts.Verdict {
	f.t.Helper()
	v, err := f.try(f.pipeline, tool, amount)
	if err != nil || v == nil || v.Decision != want {
		f.t.Fatalf("%s: got %+v, %v; want %s", tool, v, err, want)
	}
	return v
}
