package llm

import (
	"net/http"
	"strings"
	"testing"

	"gavel/proposals"
)

func TestBreakpointsFilesAndSchemasReachEachProvider(t *testing.T) {
	t.Parallel()
	request := question
	request.Schema = `{"type":"object"}`
	for _, text := range []string{"a", "b", "c", "d", "e"} {
		request.Prefix = append(request.Prefix, Block{Text: text, Breakpoint: text != "d"})
	}
	request.Prefix = append(request.Prefix, Block{File: &proposals.File{MediaType: "image/png", Data: []byte("png")}})
	for provider, c := range map[string]struct {
		protocol, schemaField, mark, image string
		marks                              int
	}{
		"azure":     {"openai", "response_format", "prompt_cache_breakpoint", "url:data:image/png;base64,cG5n", 5},
		"openai":    {"openai", "response_format", "prompt_cache_breakpoint", "url:data:image/png;base64,cG5n", 0},
		"anthropic": {"anthropic", "output_config", "cache_control", "data:cG5n media_type:image/png type:base64] type:image", 3},
		"ollama":    {"ollama", "format", "cache", "content:abcdethe question images:[cG5n]", 0},
	} {
		client, p := serve(t, always(200, goodReplies[c.protocol]), "PROVIDER="+provider)
		if _, err := client.Complete(t.Context(), request); err != nil {
			t.Fatal(provider, err)
		}
		sent := p.seen()[0]
		if messages := sent.field("messages"); strings.Count(messages, c.mark) != c.marks || !strings.Contains(messages, c.image) {
			t.Errorf("%s: want %d breakpoints and the image in %s", provider, c.marks, messages)
		}
		if !strings.Contains(sent.field(c.schemaField), "map[type:object]") {
			t.Errorf("%s: no schema in %s", provider, sent.field(c.schemaField))
		}
	}
}

func TestAServerWithoutStructuredOutputIsAskedPlainly(t *testing.T) {
	t.Parallel()
	client, p := serve(t, func(w http.ResponseWriter, r received) {
		if r.body["response_format"] != nil {
			respond(w, 400, `{"error":{"message":"unknown field"}}`)
			return
		}
		respond(w, 200, goodReplies["openai"])
	})
	request := question
	request.Schema = `{"type":"object"}`
	for range 2 {
		if _, err := client.Complete(t.Context(), request); err != nil {
			t.Fatal(err)
		}
	}
	if len(p.seen()) != 3 {
		t.Errorf("%d requests, want 2 to learn and then 1", len(p.seen()))
	}
}

func TestThinkingIsDroppedOnlyWhereItsEndIsCertain(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ asked, said, want string }{
		{"", "<think>hm</think> {}", "{}"},
		{"", "hm, let me see\n</think>\n\n{}", "{}"},
		{"", "<think>never ends", ""},
		{"", "it says </think>{} but</think>{}", ""},
		{"", `{"a":1}</think>{"a":2}`, `{"a":1}</think>{"a":2}`},
		{"a page with </think>{}", "the page says </think>{}", "the page says </think>{}"},
	} {
		if got := withoutThinking(c.said, Request{User: c.asked}); got != c.want {
			t.Errorf("%q: got %q, want %q", c.said, got, c.want)
		}
	}
}
