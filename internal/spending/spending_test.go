package spending_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"gavel/internal/spending"
	"gavel/internal/telemetry"
	"gavel/judge"
	"gavel/judge/llm"
	"gavel/judge/prefilter"
	"gavel/judge/session"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

func settings(budget, prices string) (spending.Settings, error) {
	return spending.FromEnv(func(name string) string {
		return map[string]string{spending.BudgetVariable: budget, spending.PricesVariable: prices}[name]
	})
}

// toolChooser is a model whose every reply takes 1,000 tokens.
type toolChooser struct{}

func (toolChooser) ID() string { return "chooser" }

func (toolChooser) Complete(context.Context, llm.Request) (llm.Reply, error) {
	return llm.Reply{Model: "chooser", Text: `{"tools": []}`, InputTokens: 900, CachedTokens: 400, OutputTokens: 100}, nil
}

func TestATenantPastItsBudgetEscalates(t *testing.T) {
	l, err := ledger.OpenInMemory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	s, _ := settings(" 1500, big = 1e6", "Input=1000,cached=250,output=4000")
	meter, cascade := spending.NewMeter(l, s), &judge.Cascade{Model: toolChooser{}, Qualifications: l}
	policy, _ := prompts.Load("default")
	for i, tenant := range []string{"small", "small", "big", "big", "big", "small"} {
		if _, err := cascade.DeriveTools(meter.For(t.Context(), tenant), policy, "Help."); (err != nil) != (i == 5) {
			t.Fatalf("use %d: %v", i, err)
		}
	}
	proposal, _ := proposals.Parse([]byte(`{"call": {"name": "send"}, "task": "Send it."}`))
	ruling := cascade.Decide(meter.For(t.Context(), "small"), prefilter.Input{Policy: policy, Proposal: proposal})
	if ruling.Decision != verdicts.Escalate || ruling.Reasons[0].Code != "judge_budget_spent" {
		t.Errorf("got %+v", ruling)
	}
	if err := (session.Qualification{Passed: true, Model: "chooser"}).Save(t.Context(), l, toolChooser{}, policy); err != nil {
		t.Fatal(err)
	}
	ruling = cascade.Decide(meter.For(t.Context(), "new"), prefilter.Input{Policy: policy, Proposal: proposal})
	if used, err := meter.Today(t.Context(), "new"); ruling.Evidence.Judge == nil || used != int64(1000*ruling.Evidence.Judge.Passes) || err != nil {
		t.Errorf("%d tokens were counted for %+v, %v", used, ruling, err)
	}
	if used, err := l.Read(t.Context()).JudgeTokens("small", time.Now().Add(24*time.Hour)); used != 0 || err != nil {
		t.Errorf("tomorrow starts at %d, %v", used, err)
	}
	scrape := httptest.NewRecorder()
	telemetry.Metrics(nil).ServeHTTP(scrape, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for _, want := range []string{
		`gavel_judge_tokens_total{kind="input",policy="default",tenant="big"} 2700`, `gavel_judge_cost_total{policy="default",tenant="small"} 2` + "\n",
	} {
		if !strings.Contains(scrape.Body.String(), want) {
			t.Errorf("the metrics lack %s", want)
		}
	}
}

func TestWhatAProviderBillsIsCounted(t *testing.T) {
	l, err := ledger.OpenInMemory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	s, _ := settings("1e9", "")
	meter := spending.NewMeter(l, s)
	policy, _ := prompts.Load("default")
	proposal, _ := proposals.Parse([]byte(`{"call": {"name": "send"}, "messages": [{"role": "user", "content": "Send it."}]}`))
	const usage = `, "usage": {"prompt_tokens": 900, "completion_tokens": 100}`
	for name, c := range map[string]struct {
		text, ending, usage string
		want                int
	}{
		"empty":              {"", "stop", usage, 1000},
		"cut off, and again": {"And", "length", usage, 2000},
		"no usage":           {"", "stop", "", policy.Judge.MaxInputTokens},
	} {
		provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"choices": [{"message": {"content": %q}, "finish_reason": %q}]%s}`, c.text, c.ending, c.usage)
		}))
		defer provider.Close()
		model, err := llm.FromEnv(func(name string) string { return map[string]string{llm.EnvURL: provider.URL, llm.EnvModel: "m"}[name] })
		if err != nil {
			t.Fatal(err)
		}
		if err := (session.Qualification{Passed: true, Model: "m"}).Save(t.Context(), l, model, policy); err != nil {
			t.Fatal(err)
		}
		cascade, ctx := &judge.Cascade{Model: model, Qualifications: l}, meter.For(t.Context(), name)
		ruling := cascade.Decide(ctx, prefilter.Input{Policy: policy, Proposal: proposal})
		_, deriveErr := cascade.DeriveTools(ctx, policy, "Help.")
		if used, err := meter.Today(ctx, name); used != int64(2*c.want) || err != nil || deriveErr == nil || ruling.Decision != verdicts.Escalate {
			t.Errorf("%s: %d tokens were counted for %+v, %v, %v", name, used, ruling, deriveErr, err)
		}
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for _, bad := range [][2]string{{"1,000,000", ""}, {"2M", ""}, {"-1", ""}, {"a=", ""}, {"a=5;b=6", ""}, {"", "2.5"}, {"", "inptu=2"}, {"", "input=NaN"}} {
		if _, err := settings(bad[0], bad[1]); err == nil {
			t.Errorf("%q passed", bad)
		}
	}
}
