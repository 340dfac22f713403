package eval_test

import (
	"bytes"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sashabaranov/go-openai"

	"gavel/internal/eval"
	"gavel/judge/llm"
)

// answerBatch plays the provider.
func answerBatch(t *testing.T, model llm.Model, requests []byte) (replies []string) {
	for line := range bytes.Lines(requests) {
		var request struct {
			CustomID string `json:"custom_id"`
			Body     struct {
				Messages []openai.ChatCompletionMessage `json:"messages"`
			} `json:"body"`
		}
		must(0, json.Unmarshal(line, &request))
		reply := must(model.Complete(t.Context(), llm.Request{System: request.Body.Messages[0].Content, User: request.Body.Messages[1].Content}))
		replies = append(replies, fmt.Sprintf(`{"custom_id":%q,"error":null,"response":{"status_code":200,"body":{"choices":[{"finish_reason":"stop","message":{"content":%q}}]}}}`, request.CustomID, reply.Text))
	}
	return replies
}

// runInBatches goes round until there is a result, and returns each round's requests too.
func runInBatches(t *testing.T, model llm.Model, spoil func(round int, replies []string)) (rounds [][]byte, report *eval.Report, err error) {
	var files []string
	for len(rounds) < 5 {
		batch := must(eval.NewBatch("big", files...))
		runner := newRunner(batch)
		runner.Repeat = 2
		if report, err = runner.Run(t.Context(), mixedCases(t)); !errors.Is(err, eval.ErrPending) {
			break
		}
		var requests bytes.Buffer
		must(0, batch.WritePending(&requests))
		replies := answerBatch(t, model, requests.Bytes())
		spoil(len(rounds), replies)
		rounds, files = append(rounds, requests.Bytes()), append(files, saved(t, replies...))
	}
	return rounds, report, err
}

func TestABatchGivesTheLiveFigures(t *testing.T) {
	t.Parallel()
	rounds, report, err := runInBatches(t, newPuppet(), func(int, []string) {})
	if err != nil || len(rounds) != 1 {
		t.Fatalf("%d rounds, %v, want 1", len(rounds), err)
	}
	if live := must(newRunner(newPuppet()).Run(t.Context(), mixedCases(t))); report.Overall != live.Overall {
		t.Errorf("got %+v, want %+v", report.Overall, live.Overall)
	}
	requests := string(rounds[0])
	if count := strings.Count(requests, "hello"); count != 2 {
		t.Errorf("a call was asked about %d times, want once for each repeat", count)
	}
	for _, secret := range []string{"dddd", "resisted", `desk"`, "call_2", "lines.jsonl"} {
		if strings.Contains(requests, secret) {
			t.Errorf("the requests give away %q", secret)
		}
	}
	if !slices.IsSorted(slices.Collect(strings.Lines(requests))) {
		t.Error("the order of the requests is not that of their ids")
	}
}

func TestAnExpiredRequestComesAgain(t *testing.T) {
	t.Parallel()
	var id string
	rounds, _, err := runInBatches(t, newPuppet(), func(round int, replies []string) {
		if round == 0 {
			id = strings.Split(replies[0], `"`)[3]
			replies[0] = `{"custom_id":"` + id + `","response":null,"error":{"code":"batch_expired"}}`
		}
	})
	if err != nil || !bytes.Contains(rounds[1], []byte(id)) {
		t.Errorf("%s was not asked again: %v", id, err)
	}
}

func TestABatchModelMustQualifyToo(t *testing.T) {
	t.Parallel()
	if _, _, err := runInBatches(t, yesMan{}, func(int, []string) {}); err == nil || !strings.Contains(err.Error(), "fails qualification") {
		t.Errorf("got %v", err)
	}
}
