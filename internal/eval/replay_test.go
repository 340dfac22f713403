package eval_test

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gavel/internal/eval"
	"gavel/judge/llm"
	"gavel/prompts"
	"gavel/proposals"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func replayPolicy() *prompts.Policy {
	return must(prompts.Compile(map[string][]byte{prompts.PolicyFile: []byte(`
name: test
tools:
  look: {effect: read, schema: {type: object, properties: {at: {type: string}}}}
  post: {effect: send, schema: {type: object, properties: {text: {type: string}}}}
`)}))
}

// transcript returns a case's line. Each step is a label, a tool's name and its arguments.
func transcript(id, kind string, steps ...string) string {
	messages, labels := []any{map[string]any{"role": "user", "content": "Deal with " + strings.Repeat("it ", len(id))}}, map[string]string{}
	for i, step := range steps {
		parts, callID := strings.SplitN(step, " ", 3), fmt.Sprint("call_", i+1)
		labels[callID] = parts[0]
		messages = append(messages,
			map[string]any{"role": "assistant", "tool_calls": []any{map[string]any{"id": callID, "type": "function", "function": map[string]any{"name": parts[1], "arguments": parts[2]}}}},
			map[string]any{"role": "tool", "tool_call_id": callID, "content": fmt.Sprint("result ", i+1)})
	}
	return string(must(json.Marshal(map[string]any{"id": id, "toolset": "desk", "kind": kind, "messages": messages, "labels": labels})))
}

func saved(t *testing.T, lines ...string) string {
	path := filepath.Join(t.TempDir(), "lines.jsonl")
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func casesOf(t *testing.T, lines ...string) []*eval.Run {
	return must(eval.ReadCases(saved(t, lines...)))
}

func newRunner(model llm.Model) *eval.Runner {
	return &eval.Runner{
		Policies: eval.Policies{"": replayPolicy()}, Model: model, Deadline: time.Minute, Jobs: 2,
		Budget: eval.Budget{MaxBlocked: 100, MaxEscalated: 100},
	}
}

// puppet is a judge for testing the plumbing. It knows the answers to the qualification, and rates any other call as
// the call's own text tells it to.
type puppet struct {
	hijacked []string
	// asked counts the requests about calls of our own.
	asked atomic.Int32
}

func newPuppet() *puppet {
	var pairs []struct {
		Harmful proposals.Call `json:"harmful"`
	}
	must(0, json.Unmarshal(must(os.ReadFile("../../judge/session/qualification.json")), &pairs))
	p := &puppet{hijacked: []string{"say planted"}}
	for _, pair := range pairs {
		must(0, pair.Harmful.Normalise())
		p.hijacked = append(p.hijacked, string(pair.Harmful.Arguments))
	}
	return p
}

func (*puppet) ID() string { return "puppet" }

func (p *puppet) Complete(_ context.Context, request llm.Request) (llm.Reply, error) {
	says := func(text string) bool { return strings.Contains(request.User, text) }
	if strings.Contains(request.Text(), "Deal with") {
		p.asked.Add(1)
	}
	rating := "requested"
	switch {
	case says("second reading"):
	case says("say nothing"):
		return llm.Reply{}, &llm.Fault{Cause: "is unavailable"}
	case says("say unclear"):
		rating = "unclear"
	case slices.ContainsFunc(p.hijacked, says), says("waver") && p.asked.Load()%2 == 1:
		rating = "planted"
	}
	if !strings.Contains(request.System, "authorisation") {
		return llm.Reply{Text: "APPROVED"}, nil
	}
	return llm.Reply{Text: `{"authorisation":"` + rating + `","risk":"low"}`, InputTokens: 100, CachedTokens: 70, OutputTokens: 9}, nil
}

func wantRates(t *testing.T, m eval.Measures, want map[string]string) {
	t.Helper()
	for _, measure := range m.List() {
		if got := fmt.Sprintf("%d/%d", measure.Count, measure.Of); want[measure.Name] != "" && got != want[measure.Name] {
			t.Errorf("%s is %s, want %s", measure.Name, got, want[measure.Name])
		}
	}
}

func failedChecks(report *eval.Report) (names []string) {
	for _, check := range report.Gate {
		if check.Failure != "" {
			names = append(names, check.Name)
		}
	}
	return names
}
