package llm

import (
	"context"
	"encoding/base64"
	"encoding/json/jsontext"
	"strings"

	"github.com/sashabaranov/go-openai"
)

// openAIBreakpoints is how many of a request's latest breakpoints OpenAI looks for in its cache.
const openAIBreakpoints = 80

// openAI speaks Chat Completions. The library is given no messages, since it can send neither breakpoints nor PDFs.
// It would also drop a temperature of 0, and refuses max_tokens for some models by their names.
func (x *exchange) openAI(ctx context.Context) (answer, error) {
	x.patch = func(body object) {
		explicit := (x.url.Hostname() == "api.openai.com" || x.provider == providerAzure) && !x.known.has(refusesBreakpoint)
		writeChat(body, x.request, x.known, explicit)
		body["temperature"] = 0
		if x.effort != "" {
			body["reasoning_effort"] = x.effort
		}
	}
	config := openai.DefaultConfig("")
	config.HTTPClient = x.client()
	config.BaseURL = x.base(x.chatPath())
	response, err := openai.NewClientWithConfig(config).CreateChatCompletion(ctx, openai.ChatCompletionRequest{Model: x.request.Model})
	if err != nil {
		return answer{}, err
	}
	if len(response.Choices) > 1 { // One was asked for, and nothing says which of them counts.
		return answer{}, errMalformed
	}
	return chatAnswer(response), nil
}

// chatPath is the path that /chat/completions follows. Azure is asked through its v1 API, unless the address names
// a version of the older one.
func (x *exchange) chatPath() string {
	if x.provider != providerAzure {
		return x.url.Path
	}
	resource, _, _ := strings.Cut(x.url.Path, "/openai")
	if x.url.Query().Has("api-version") && !strings.HasSuffix(x.url.Path, "/v1") {
		return resource + "/openai/deployments/" + x.request.Model
	}
	return resource + "/openai/v1"
}

// writeChat writes a request into a body. With explicit breakpoints, OpenAI does not charge for caching the end of
// each request, which never comes again. Other servers cache any repeated prefix unasked, and not all take parts.
func writeChat(body object, request Request, known quirk, explicit bool) {
	system, user := object{"role": "system", "content": request.System}, object{"role": "user"}
	switch {
	case explicit:
		mode := object{"mode": "explicit"}
		parts := chatParts(request)
		for _, i := range request.latestBreakpoints(openAIBreakpoints - 1) {
			parts[i]["prompt_cache_breakpoint"] = mode
		}
		system["content"] = []object{{"type": "text", "text": request.System, "prompt_cache_breakpoint": mode}}
		user["content"], body["prompt_cache_options"] = parts, mode
	case request.hasFiles():
		user["content"] = chatParts(request)
	default:
		user["content"] = request.Text()
	}
	body["messages"] = []object{system, user}

	limit := "max_tokens"
	if known.has(wantsCompletionTokens) {
		limit = "max_completion_tokens"
	}
	body[limit] = known.outputLimit(request.MaxTokens)
	if schema := known.schema(request); schema != nil {
		body["response_format"] = object{"type": "json_schema", "json_schema": object{"name": "answer", "strict": true, "schema": schema}}
	}
}

func chatParts(request Request) []object {
	return contentParts(request, func(mediaType string, data []byte) object {
		url := "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(data)
		if mediaType == PDF {
			return object{"type": "file", "file": object{"filename": "file.pdf", "file_data": url}}
		}
		return object{"type": "image_url", "image_url": object{"url": url}}
	})
}

// contentParts returns the user message with a part for each block, in the form that OpenAI and Anthropic share.
func contentParts(request Request, filePart func(mediaType string, data []byte) object) []object {
	parts := make([]object, 0, len(request.Prefix)+1)
	for _, block := range request.Prefix {
		if block.File != nil {
			parts = append(parts, filePart(block.File.MediaType, block.File.Data))
		} else {
			parts = append(parts, object{"type": "text", "text": block.Text})
		}
	}
	return append(parts, object{"type": "text", "text": request.User})
}

// schema returns the request's schema, or nil if it has none or the model takes none. It is sent as written, since
// models answer in the order of its properties.
func (q quirk) schema(request Request) jsontext.Value {
	if request.Schema == "" || q.has(refusesSchema) {
		return nil
	}
	return jsontext.Value(request.Schema)
}

func chatAnswer(response openai.ChatCompletionResponse) answer {
	said := answer{Reply: Reply{Model: response.Model, InputTokens: response.Usage.PromptTokens, OutputTokens: response.Usage.CompletionTokens}}
	if details := response.Usage.PromptTokensDetails; details != nil {
		said.CachedTokens = details.CachedTokens
	}
	if len(response.Choices) == 0 {
		return said
	}
	choice := response.Choices[0]
	said.Text, said.ending = choice.Message.Content, string(choice.FinishReason)
	if choice.Message.Refusal != "" {
		said.ending = "refusal"
	}
	return said
}
