package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/sashabaranov/go-openai"
)

// BatchLine returns a request as one line of an OpenAI Batch input file. A batch cannot learn a model's quirks, so
// the line suits them all: no temperature, and room to think.
func BatchLine(id string, request Request) ([]byte, error) {
	body := object{"model": request.Model}
	writeChat(body, request, thinks|wantsCompletionTokens, false)
	return marshalBody(struct {
		CustomID string               `json:"custom_id"`
		Method   string               `json:"method"`
		URL      openai.BatchEndpoint `json:"url"`
		Body     object               `json:"body"`
	}{id, http.MethodPost, openai.BatchEndpointChatCompletions, body})
}

// BatchResult is one line of an OpenAI Batch output or error file.
type BatchResult struct {
	ID string
	// Fault is set if the provider gave no answer.
	Fault *Fault

	said answer
}

// Answered reports whether the result holds a whole answer.
func (r BatchResult) Answered() bool {
	_, err := r.Reply(Request{})
	return err == nil
}

// Reply returns what Complete would have made of the same result.
func (r BatchResult) Reply(request Request) (Reply, error) {
	if r.Fault != nil {
		return Reply{}, r.Fault
	}
	r.said.Model = cmp.Or(r.said.Model, request.Model)
	return r.said.check(request)
}

// ParseBatchLine reads one line of an OpenAI Batch output or error file.
func ParseBatchLine(data []byte) (BatchResult, error) {
	var line struct {
		CustomID string `json:"custom_id"`
		Response *struct {
			StatusCode int             `json:"status_code"`
			Body       json.RawMessage `json:"body"`
		} `json:"response"`
		Error any `json:"error"`
	}
	if json.Unmarshal(data, &line) != nil || line.CustomID == "" || line.Response == nil && line.Error == nil {
		return BatchResult{}, errors.New(`not a line of a batch's output, which has a "custom_id" and a "response" or an "error"`)
	}
	result := BatchResult{ID: line.CustomID}
	var err error = &Fault{Cause: "did not run this request of the batch"}
	if line.Error == nil {
		result.said, err = batchAnswer(cmp.Or(line.Response.StatusCode, http.StatusOK), line.Response.Body)
	}
	result.Fault, _ = errors.AsType[*Fault](err)
	return result, nil
}

func batchAnswer(status int, body []byte) (answer, error) {
	if status != http.StatusOK {
		return answer{}, statusFault(status, nil, body)
	}
	var response openai.ChatCompletionResponse
	if json.Unmarshal(body, &response) != nil {
		return answer{}, errMalformed
	}
	return chatAnswer(response), nil
}
