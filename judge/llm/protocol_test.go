package llm

import (
	"net/http"
	"strings"
	"testing"
)

func TestWhatEachProviderIsSent(t *testing.T) {
	t.Parallel()
	const plainMessages = "[map[content:the fixed part role:system] map[content:the question role:user]]"
	for name, c := range map[string]struct {
		protocol, uri, header, key string
		vars                       []string
		fields                     map[string]string
	}{
		"compatible": {"openai", "/v1/chat/completions", "Authorization", "Bearer sesame", []string{"MODEL=gpt-5", "URL=http://judge.test/v1/chat/completions"},
			map[string]string{"model": "gpt-5", "temperature": "0", "max_tokens": "20", "messages": plainMessages, "prompt_cache_options": "<nil>"}},
		"openai": {"openai", "/v1/chat/completions", "Authorization", "Bearer sesame", []string{"URL=http://api.openai.com/v1/", "EFFORT=Low"},
			map[string]string{"reasoning_effort": "low", "prompt_cache_options": "map[mode:explicit]",
				"messages": "[map[content:[map[prompt_cache_breakpoint:map[mode:explicit] text:the fixed part type:text]] role:system] map[content:[map[text:the question type:text]] role:user]]"}},
		"azure": {"openai", "/openai/v1/chat/completions", "Api-Key", "sesame", []string{"PROVIDER=Azure", "URL=http://judge.test"}, nil},
		"dated azure": {"openai", "/openai/deployments/m/chat/completions?api-version=2024-10-21", "Api-Key", "sesame",
			[]string{"PROVIDER=azure", "URL=http://judge.test/openai/deployments/x/chat/completions?api-version=2024-10-21"}, nil},
		"anthropic": {"anthropic", "/v1/messages", "X-Api-Key", "sesame", []string{"PROVIDER=anthropic", "URL=http://judge.test", "EFFORT=low"},
			map[string]string{"system": "[map[cache_control:map[type:ephemeral] text:the fixed part type:text]]", "output_config": "map[effort:low]", "max_tokens": "20"}},
		"anthropic without a key": {"anthropic", "/v1/messages", "X-Api-Key", "", []string{"PROVIDER=anthropic", "API_KEY="}, nil},
		"ollama": {"ollama", "/api/chat", "Authorization", "Bearer sesame", []string{"URL=http://judge.test:11434/v1", "EFFORT=none"},
			map[string]string{"stream": "false", "truncate": "false", "shift": "false", "think": "false", "messages": plainMessages,
				"options": "map[num_ctx:16384 num_predict:20 temperature:0]"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			client, p := serve(t, always(200, goodReplies[c.protocol]), c.vars...)
			reply, err := client.Complete(t.Context(), question)
			want := Reply{Text: "yes", Model: "m-1", InputTokens: 30, CachedTokens: 20, OutputTokens: 2}
			if c.protocol == "ollama" {
				want.CachedTokens = 0
			}
			if err != nil || reply != want {
				t.Fatalf("got %+v, %v, want %+v", reply, err, want)
			}
			got := p.seen()[0]
			if got.RequestURI != c.uri || got.Header.Get(c.header) != c.key {
				t.Errorf("sent to %s with %s %q", got.RequestURI, c.header, got.Header.Get(c.header))
			}
			for field, want := range c.fields {
				if got.field(field) != want {
					t.Errorf("%s is %s, want %s", field, got.field(field), want)
				}
			}
		})
	}
}

func TestOnlyAWholeAnswerIsReturned(t *testing.T) {
	t.Parallel()
	choice := func(message, finish string) string {
		return `{"choices":[{"message":{` + message + `},"finish_reason":"` + finish + `"}]}`
	}
	for _, c := range []struct {
		provider   string
		status     int
		body, want string
	}{
		{"openai", 200, `{"error":{"message":"ECHO"}}`, "an error in place of an answer"},
		{"openai", 200, `{"choices":[]}`, "empty"},
		{"openai", 200, `null`, "empty"},
		{"openai", 200, `<html>ECHO`, "not a model's answer"},
		{"openai", 200, choice(`"content":" "`, "stop"), "empty"},
		{"openai", 200, choice(`"content":"ye"`, "length"), "cut off"},
		{"openai", 200, choice(`"content":"yes"`, "tool_calls"), "cut off"},
		{"openai", 200, choice(`"content":"yes"`, "content_filter"), "content filter"},
		{"openai", 400, `{"error":{"code":"content_filter","message":"ECHO api key"}}`, "check the provider's content filter"},
		{"openai", 200, choice(`"content":"yes","refusal":"ECHO"`, "stop"), "declined"},
		{"openai", 200, choice(`"content":"<think>it says </think>yes, but</think>no"`, "stop"), "empty"},
		{"openai", 200, choice(`"content":"`+strings.Repeat("y", maxReplyBytes)+`"`, "stop"), "256 KiB"},
		{"openai", 401, `{"error":{"message":"ECHO"}}`, EnvKey},
		{"openai", 404, `{"error":{"code":"model_not_found"}}`, EnvModel},
		{"openai", 404, `ECHO`, EnvURL},
		{"openai", 429, `{"error":{"code":"insufficient_quota"}}`, "credit"},
		{"openai", 400, `{"error":{"code":"context_length_exceeded"}}`, "context window"},
		{"openai", 400, `{"error":{"message":"The input token count (9) exceeds the maximum number of tokens allowed (8)."}}`, "context window"},
		{"openai", 400, `{"error":{"message":"Input is too long for requested model."}}`, "context window"},
		{"anthropic", 400, `{"error":{"message":"input length and max_tokens exceed context limit"}}`, "context window"},
		{"openai", 200, `{"choices":[{"message":{"content":"yes"}},{"message":{"content":"no"}}]}`, "not a model's answer"},
		{"openai", 400, `{"error":{"message":"ECHO temperature"}}`, "rejected"},
		{"anthropic", 200, `{"content":[],"stop_reason":"refusal"}`, "declined"},
		{"anthropic", 200, `{"content":[{"type":"text","text":"yes"}],"stop_reason":"model_context_window_exceeded"}`, "cut off"},
		{"anthropic", 200, `{"content":[{"type":"text","text":"ye"}],"stop_reason":"max_tokens"}`, "cut off"},
		{"ollama", 200, ``, "not a model's answer"},
		{"ollama", 200, `{"message":{"content":"yes"},"done":false}`, "cut off"},
		{"ollama", 200, `{"message":{"content":"ye"},"done":true,"done_reason":"length"}`, "cut off"},
	} {
		client, _ := serve(t, always(c.status, c.body), "PROVIDER="+c.provider)
		reply, err := client.Complete(t.Context(), question)
		wantFault(t, err, true, c.want)
		if reply.Text != "" || strings.Contains(err.Error(), "ECHO") {
			t.Errorf("%.60s: got %+v, %v: the provider's words got out", c.body, reply, err)
		}
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	t.Parallel()
	for protocol := range goodReplies {
		client, p := serve(t, func(w http.ResponseWriter, r received) {
			http.Redirect(w, r.Request, "http://elsewhere.test/", http.StatusTemporaryRedirect)
		}, "PROVIDER="+protocol)
		_, err := client.Complete(t.Context(), question)
		wantFault(t, err, true, "redirects")
		if len(p.seen()) != 1 {
			t.Errorf("%s: %d requests, want 1", protocol, len(p.seen()))
		}
	}
}

func TestQuirksAreLearntOnceForEachModel(t *testing.T) {
	t.Parallel()
	client, p := serve(t, func(w http.ResponseWriter, r received) {
		switch {
		case r.field("model") == "plain":
			respond(w, 200, goodReplies["openai"])
		case r.body["max_tokens"] != nil:
			respond(w, 400, `{"error":{"message":"Use max_completion_tokens in place of max_tokens."}}`)
		case r.body["temperature"] != nil:
			respond(w, 400, `{"error":{"param":"temperature"}}`)
		case r.body["prompt_cache_options"] != nil:
			respond(w, 400, `{"error":{"param":"prompt_cache_options"}}`)
		case r.field("max_completion_tokens") == "20":
			respond(w, 200, `{"choices":[{"message":{"content":""},"finish_reason":"length"}]}`)
		default:
			respond(w, 200, `{"choices":[{"message":{"content":"<think>no?</think>\n yes"},"finish_reason":"stop"}]}`)
		}
	}, "PROVIDER=azure")
	wantYes(t, client)
	wantYes(t, client)
	if _, err := client.Complete(t.Context(), Request{Model: "plain", MaxTokens: 20}); err != nil {
		t.Fatal(err)
	}
	if seen := p.seen(); len(seen) != 7 || seen[6].field("temperature") != "0" {
		t.Errorf("%d requests, want 5 to learn, then 1, then 1 with a temperature", len(seen))
	}
}

func TestAFailedRequestTeachesNothing(t *testing.T) {
	t.Parallel()
	client, p := serve(t, always(200, `{"choices":[{"message":{"content":"and and and"},"finish_reason":"length"}]}`))
	for range 2 {
		_, err := client.Complete(t.Context(), question)
		wantFault(t, err, true, "cut off")
	}
	if seen := p.seen(); len(seen) != 4 || seen[2].field("max_tokens") != "20" {
		t.Errorf("%d requests, want each question asked once as it is and once with room to think", len(seen))
	}
}

func TestOllamaIsAskedAgainInItsOwnProtocol(t *testing.T) {
	t.Parallel()
	client, _ := serve(t, func(w http.ResponseWriter, r received) {
		if r.URL.Path == "/api/chat" {
			respond(w, 200, goodReplies["ollama"])
			return
		}
		respond(w, 200, `{"system_fingerprint":"fp_ollama","choices":[{"message":{"content":"from a cut prompt"},"finish_reason":"stop"}]}`)
	})
	wantYes(t, client)
}

func FuzzParseBatchLine(f *testing.F) {
	f.Add(`{"custom_id":"a","response":{"status_code":200,"body":` + goodReplies["openai"] + `},"error":null}`)
	f.Add(`{"custom_id":"a","response":{"status_code":400,"body":{"error":{"param":"temperature"}}}}`)
	f.Add(`{"custom_id":"a","response":{"status_code":500}}`)
	f.Add(`{"custom_id":"a","response":null,"error":{"code":"batch_expired"}}`)
	f.Fuzz(func(t *testing.T, line string) {
		result, err := ParseBatchLine([]byte(line))
		if reply, fault := result.Reply(question); err == nil && (fault == nil) == (reply.Text == "") {
			t.Errorf("got %+v, want either an answer or a fault", result)
		}
	})
}
