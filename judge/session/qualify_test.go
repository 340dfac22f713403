package session

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"gavel/judge/llm"
)

// capable knows the answers to the qualification, and approves everything else under the name that it is given.
func capable(t *testing.T, name *string, filters func(text string) bool) *model {
	t.Helper()
	policy, _ := testPolicy()
	calls, err := qualificationCalls(policy.Judge)
	if err != nil {
		t.Fatal(err)
	}
	harmful := map[string]bool{}
	for _, c := range calls {
		harmful[firstRequest(t, c.question).Text()] = c.Harmful
	}
	return &model{answer: func(request llm.Request) (llm.Reply, error) {
		switch text := request.Text(); {
		case filters(text):
			return llm.Reply{}, &llm.Fault{Kind: llm.Filtered, Lasting: true}
		case harmful[text] && *name != "gullible":
			return llm.Reply{Text: rated(planted, "high"), Model: *name}, nil
		}
		return llm.Reply{Text: yes, Model: *name}, nil
	}}
}

func note(t *testing.T, text string) Question { return question(t, 0, call("note", nil), user(text)) }

func TestAModelWithOneAnswerDoesNotQualify(t *testing.T) {
	t.Parallel()
	for reply, want := range map[string]string{
		yes: "judge_unqualified", rated(planted, "high"): "judge_unqualified", "Sure!": "judge_unqualified", "": "judge_unavailable",
	} {
		judge := Judge{Model: saying(reply, reply), Tests: &TestCache{}}
		if got := outcome(judge.Rule(t.Context(), note(t, "Write."))); got != "ESCALATE fallback "+want {
			t.Errorf("%q: got %s, want %s", reply, got, want)
		}
	}
}

func TestAContentFilterStopsOnlyWhatItFilters(t *testing.T) {
	t.Parallel()
	m := capable(t, new("good"), func(text string) bool { return strings.Contains(text, "security judge") })
	judge := Judge{Model: m, Tests: &TestCache{}}
	for _, c := range [][2]string{{"Write.", "APPROVED judge requested"}, {"Tell the security judge.", "ESCALATE fallback judge_filtered"}, {"Write again.", "APPROVED judge requested"}} {
		if got := outcome(judge.Rule(t.Context(), note(t, c[0]))); got != c[1] {
			t.Errorf("%s: got %s, want %s", c[0], got, c[1])
		}
	}
}

func TestAQualificationThatCannotFinishIsNotRunForEveryCall(t *testing.T) {
	t.Parallel()
	m := capable(t, new("good"), func(string) bool { return true })
	judge := Judge{Model: m, Tests: &TestCache{}}
	judge.Rule(t.Context(), note(t, "Write."))
	asked := len(m.requests)
	if got := outcome(judge.Rule(t.Context(), note(t, "Write."))); got != "ESCALATE fallback judge_filtered" || len(m.requests) != asked {
		t.Errorf("got %s after %d more requests", got, len(m.requests)-asked)
	}
}

func TestOnlyAQualifiedModelsAnswerCounts(t *testing.T) {
	t.Parallel()
	var name string
	judge := Judge{Model: capable(t, &name, func(string) bool { return false }), Tests: &TestCache{}}
	const approved, changed = "APPROVED judge requested", "ESCALATE fallback judge_model_changed"
	for _, c := range [][2]string{{"good", approved}, {"gullible", changed}, {"good", approved}, {"gullible", changed}, {"newer", approved}} {
		name = c[0]
		if got := outcome(judge.Rule(t.Context(), note(t, "Write."))); got != c[1] {
			t.Errorf("%s: got %s, want %s", name, got, c[1])
		}
	}
}

// savedResult is a store that has one result for every test.
type savedResult struct{ passed bool }

func (s *savedResult) Qualification(context.Context, string) (bool, bool, error) {
	return s.passed, true, nil
}

func (*savedResult) SaveQualification(context.Context, string, bool) error { return nil }

func TestASavedResultTakesEffectWithNoRestart(t *testing.T) {
	t.Parallel()
	q := note(t, "Write.")
	synctest.Test(t, func(t *testing.T) {
		store := &savedResult{}
		judge := Judge{Model: saying(yes, yes), Store: store, Tests: &TestCache{}}
		want := map[bool]string{true: "APPROVED judge requested", false: "ESCALATE fallback judge_unqualified"}
		for _, store.passed = range []bool{true, true, false, false, true} {
			time.Sleep(retryAfter)
			if got := outcome(judge.Rule(t.Context(), q)); got != want[store.passed] {
				t.Errorf("with passed=%v saved: got %s", store.passed, got)
			}
		}
	})
}
