package llm

import (
	"context"

	"github.com/tmc/langchaingo/llms/ollama"
)

// leastOllamaContext is the window that most requests share. Ollama loads the model again whenever it changes.
const leastOllamaContext = 16 << 10

var errNoPDFs = &Fault{Kind: Rejected, Lasting: true, Setting: EnvProvider, Cause: "takes no PDFs"}

// ollama speaks Ollama's own API, the only one in which it can be told to refuse a long prompt and not to cut it.
func (x *exchange) ollama(ctx context.Context) (answer, error) {
	text := x.request.Text()
	user := object{"role": "user", "content": text}
	var images [][]byte
	for _, block := range x.request.Prefix {
		if block.File == nil {
			continue
		}
		if !IsImage(block.File.MediaType) {
			x.failure = errNoPDFs
			return answer{}, x.failure
		}
		images = append(images, block.File.Data)
		user["images"] = images
	}
	x.patch = func(body object) {
		body["messages"] = []object{{"role": "system", "content": x.request.System}, user}
		body["stream"], body["truncate"], body["shift"] = false, false, false
		delete(body, "format")
		if schema := x.known.schema(x.request); schema != nil {
			body["format"] = schema
		}
		if x.effort == "none" {
			body["think"] = false
		} else if x.effort != "" {
			body["think"] = x.effort
		}
	}
	window := leastOllamaContext
	for window < (len(x.request.System)+len(text))/2+x.known.outputLimit(x.request.MaxTokens) {
		window *= 2
	}
	model, err := ollama.New(ollama.WithServerURL(x.base(x.root())), ollama.WithHTTPClient(x.client()), ollama.WithRunnerNumCtx(window))
	if err != nil {
		return answer{}, err
	}
	response, err := x.generate(ctx, model)
	if err != nil {
		return answer{}, err
	}
	choice := response.Choices[0]
	said := answer{Reply{Text: choice.Content}, x.envelope.DoneReason}
	said.InputTokens, _ = choice.GenerationInfo["PromptTokens"].(int)
	said.OutputTokens, _ = choice.GenerationInfo["CompletionTokens"].(int)
	if !x.envelope.Done {
		said.ending = "unfinished"
	}
	return said, nil
}
