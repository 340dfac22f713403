package llm

import "strings"

var (
	errMalformed = &Fault{Lasting: true, Setting: EnvURL, Cause: "sent a reply that is not a model's answer"}
	errEmpty     = &Fault{Kind: BadAnswer, Lasting: true, Setting: EnvModel, Cause: "gave an empty answer"}
	errCutOff    = &Fault{Kind: BadAnswer, Lasting: true, Setting: EnvModel, Cause: "was cut off before it finished its answer"}
	errRefused   = &Fault{Kind: BadAnswer, Lasting: true, Setting: EnvModel, Cause: "declined to answer"}
	errFiltered  = &Fault{Kind: Filtered, Lasting: true, Setting: "the provider's content filter", Cause: "was stopped by a content filter"}
)

// answer is what a provider said, before anyone has checked that it is whole.
type answer struct {
	Reply
	// ending is the provider's word for why the model stopped.
	ending string
}

// check lets through only an answer that the model finished by itself.
func (a answer) check(request Request) (Reply, error) {
	a.Text = withoutThinking(a.Text, request)
	switch ending := strings.ToLower(a.ending); {
	case ending == "stop", ending == "end_turn", ending == "eos", ending == "": // Some compatible servers give no reason.
	case ending == "length", ending == "max_tokens":
		// A model that thinks with no opening tag looks like one that rambles, so both get room to think.
		return Reply{}, &quirkFault{thinks, errCutOff}
	case ending == "refusal":
		return Reply{}, errRefused
	case strings.HasPrefix(ending, "content_filter"):
		return Reply{}, errFiltered
	default:
		return Reply{}, errCutOff
	}
	if a.Text == "" {
		return Reply{}, errEmpty
	}
	return a.Reply, nil
}

// withoutThinking drops the thinking that open models put before their answer. Some chat templates write the opening
// tag themselves, so that only the closing one comes back. Wherever that tag could be a quotation, nobody knows where
// the answer starts, and none is taken from behind it.
func withoutThinking(text string, request Request) string {
	const opening, closing = "<think>", "</think>"
	text = strings.TrimSpace(text)
	_, after, closed := strings.Cut(text, closing)
	switch {
	case strings.HasPrefix(text, opening):
	case !closed, strings.HasPrefix(text, "{"), strings.HasPrefix(text, "```"), strings.Contains(request.Text(), closing):
		return text
	}
	if strings.Contains(after, closing) {
		return ""
	}
	return strings.TrimSpace(after)
}
