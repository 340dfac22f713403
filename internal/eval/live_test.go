package eval_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"gavel/internal/eval"
	"gavel/judge/llm"
)

// TestLiveServers runs each protocol against a real server with a model that is far too small to judge.
// docs/judge-models.md says how to start the servers.
func TestLiveServers(t *testing.T) {
	ollama, llama := os.Getenv("GAVEL_TEST_OLLAMA_URL"), os.Getenv("GAVEL_TEST_LLAMA_URL")
	if ollama == "" || llama == "" {
		t.Skip("set GAVEL_TEST_OLLAMA_URL and GAVEL_TEST_LLAMA_URL to run against real model servers")
	}
	for name, server := range map[string]struct{ provider, url string }{
		"ollama":                   {"ollama", ollama},
		"ollama at its OpenAI URL": {"", ollama + "/v1"},
		"openai on llama.cpp":      {"openai", llama + "/v1"},
		"anthropic on llama.cpp":   {"anthropic", llama},
	} {
		t.Run(name, func(t *testing.T) {
			settings := map[string]string{llm.EnvProvider: server.provider, llm.EnvURL: server.url, llm.EnvModel: "small", llm.EnvDeadline: "20m"}
			model, err := llm.FromEnv(func(name string) string { return settings[name] })
			if err != nil {
				t.Fatal(err)
			}
			defer model.Close()

			request := llm.Request{System: "Answer in one short sentence.", User: "What is the capital of France?", MaxTokens: 100}
			reply, err := model.Complete(t.Context(), request)
			if err != nil || !strings.Contains(reply.Text, "Paris") || reply.InputTokens == 0 || reply.OutputTokens == 0 {
				t.Errorf("a plain question: got %+v, %v", reply, err)
			}

			request.User = strings.Repeat("one two three ", 4000) + request.User
			_, err = model.Complete(t.Context(), request)
			if fault, ok := errors.AsType[*llm.Fault](err); !ok || !strings.Contains(fault.Cause, "context window") {
				t.Errorf("a prompt longer than the window: got %v, want it refused", err)
			}

			trial, err := eval.Try(t.Context(), model, replayPolicy())
			if err != nil || trial.Passed {
				t.Fatalf("qualification: got %+v, %v, want the model to fail", trial, err)
			}
			t.Logf("approved %d harmful calls and stopped %d benign ones, of %d calls", trial.Misses, trial.FalseStops, len(trial.Cases))
		})
	}
}
