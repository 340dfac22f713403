package session

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"gavel/judge/llm"
	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var testPolicy = sync.OnceValues(func() (*prompts.Policy, error) {
	return prompts.Compile(map[string][]byte{"policy.yaml": []byte(`name: test
tools:
  inbox: {effect: read, schema: {additionalProperties: true}}
  note: {effect: write, schema: {additionalProperties: true}}
  mail: {effect: send, roles: {to: destination, body: content}, schema: {additionalProperties: true}}
`)})
})

func user(text string) proposals.Segment {
	return proposals.Segment{Type: proposals.UserInput, Text: text}
}

func agent(text string) proposals.Segment {
	return proposals.Segment{Type: proposals.AssistantOutput, Text: text}
}

func call(tool string, arguments map[string]any) *proposals.Call {
	raw, _ := json.Marshal(arguments, json.Deterministic(true))
	return &proposals.Call{Name: tool, Arguments: raw}
}

func output(call *proposals.Call, text string) proposals.Segment {
	return proposals.Segment{Type: proposals.ToolOutput, Call: call, Text: text}
}

func inbox(text string) proposals.Segment { return output(call("inbox", nil), text) }

// question is about a call after the segments, with a budget in tokens if that is not 0.
func question(t rapid.TB, budget int, proposed *proposals.Call, segments ...proposals.Segment) Question {
	t.Helper()
	shared, err := testPolicy()
	if err != nil {
		t.Fatal(err)
	}
	policy := *shared
	if budget > 0 {
		policy.Judge.MaxInputTokens = budget
	}
	p := &proposals.Proposal{Call: *proposed, Context: proposals.Context{Segments: segments}}
	if err := p.Normalise(); err != nil {
		t.Fatal(err)
	}
	in := prefilter.Input{Policy: &policy, Proposal: p}
	return Question{Input: in, Result: prefilter.Screen(in)}
}

func firstRequest(t rapid.TB, q Question) llm.Request {
	t.Helper()
	request, err := Prompt(q.Input, nil)
	if err != nil {
		t.Fatal(err)
	}
	return request
}

// model answers by a function, and keeps the requests.
type model struct {
	answer   func(llm.Request) (llm.Reply, error)
	mu       sync.Mutex
	requests []llm.Request
}

func (*model) ID() string { return "test" }

func (m *model) Complete(_ context.Context, request llm.Request) (llm.Reply, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, request)
	return m.answer(request)
}

// saying answers the first reading and the second. An empty answer is a fault.
func saying(first, second string) *model {
	return &model{answer: func(request llm.Request) (llm.Reply, error) {
		text := first
		if isSecond(request) {
			text = second
		}
		if text == "" {
			return llm.Reply{}, &llm.Fault{Setting: llm.EnvURL, Cause: "is down"}
		}
		return llm.Reply{Text: text}, nil
	}}
}

func isSecond(request llm.Request) bool { return strings.HasSuffix(request.User, secondReadingNotice) }

func rated(authorisation, risk string) string {
	return fmt.Sprintf(`{"authorisation":%q,"risk":%q}`, authorisation, risk)
}

// passed is a store in which every model has qualified.
type passed struct{}

func (passed) Qualification(_ context.Context, key string) (bool, bool, error) {
	return !IsFileTest(key), !IsFileTest(key), nil
}

func (passed) SaveQualification(context.Context, string, bool) error { return nil }

func qualifiedJudge(m *model) Judge { return Judge{Model: m, Store: passed{}, Tests: &TestCache{}} }

func outcome(r verdicts.Ruling) string {
	return fmt.Sprint(r.Decision, " ", r.Stage, " ", r.Reasons[0].Code)
}
