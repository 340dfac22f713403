package llm

import (
	"cmp"
	"context"

	"github.com/tmc/langchaingo/llms/anthropic"
)

// anthropicBreakpoints is the most that a request may have. Anthropic looks for earlier ones in the 20 blocks before each.
const anthropicBreakpoints = 4

// anthropic speaks the Messages API.
func (x *exchange) anthropic(ctx context.Context) (answer, error) {
	x.patch = x.writeMessages
	// The library needs a key, though a local server does not. The transport takes the stand-in out again.
	key := cmp.Or(x.key, "none")
	model, err := anthropic.New(anthropic.WithToken(key), anthropic.WithBaseURL(x.base(x.root()+"/v1")), anthropic.WithHTTPClient(x.client()))
	if err != nil {
		return answer{}, err
	}
	// The library fails on any kind of block that it does not know, such as redacted thinking, so the answer is taken
	// from the reply itself.
	if _, err := x.generate(ctx, model); x.envelope.Content == nil {
		return answer{}, cmp.Or(err, error(errMalformed))
	}
	usage := x.envelope.Usage
	said := answer{ending: x.envelope.StopReason}
	said.InputTokens, said.CachedTokens, said.OutputTokens = usage.Input+usage.CacheWritten+usage.CacheRead, usage.CacheRead, usage.Output
	for _, block := range x.envelope.Content {
		if block.Type == "text" {
			said.Text += block.Text
		}
	}
	return said, nil
}

// messagesReply has the fields of a reply of the Messages API.
type messagesReply struct {
	Content []struct {
		Type string `json:"type"`
		Text string `json:"text"`
	} `json:"content"`
	StopReason string `json:"stop_reason"`
	Usage      struct {
		Input        int `json:"input_tokens"`
		CacheWritten int `json:"cache_creation_input_tokens"`
		CacheRead    int `json:"cache_read_input_tokens"`
		Output       int `json:"output_tokens"`
	} `json:"usage"`
}

func (x *exchange) writeMessages(body object) {
	cached := object{"type": "ephemeral"}
	if x.request.System != "" {
		body["system"] = []object{{"type": "text", "text": x.request.System, "cache_control": cached}}
	}
	parts := contentParts(x.request, func(mediaType string, data []byte) object {
		part := object{"type": "image", "source": object{"type": "base64", "media_type": mediaType, "data": data}}
		if mediaType == PDF {
			part["type"] = "document"
		}
		return part
	})
	for _, i := range x.request.latestBreakpoints(anthropicBreakpoints - 1) {
		parts[i]["cache_control"] = cached
	}
	body["messages"] = []object{{"role": "user", "content": parts}}

	output := object{}
	if x.effort != "" {
		output["effort"] = x.effort
	}
	if schema := x.known.schema(x.request); schema != nil {
		output["format"] = object{"type": "json_schema", "schema": schema}
	}
	if len(output) > 0 {
		body["output_config"] = output
	}
}
