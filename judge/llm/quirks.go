package llm

// A quirk is something that a model needs of a request. Names say little about that (an Azure deployment is called
// whatever its owner likes), so quirks are learnt from the provider's replies, once for each model.
type quirk uint32

const (
	// refusesTemperature: the request must leave the temperature out.
	refusesTemperature quirk = 1 << iota
	// wantsCompletionTokens: the limit must be sent as max_completion_tokens, which not every compatible server knows.
	wantsCompletionTokens
	// refusesBreakpoint: the model is older than OpenAI's cache breakpoints, and caches any repeated prefix unasked.
	refusesBreakpoint
	// refusesSchema: the model or its server has no structured output, so the prompt alone asks for JSON.
	refusesSchema
	// thinks: thinking counts against the limit, so the limit needs thinkingRoom on top.
	thinks
	// servedByOllama: the "OpenAI" endpoint is Ollama's, which cuts long prompts silently. Its own API can be told not to.
	servedByOllama
)

// thinkingRoom is the number of tokens that a model may think for.
const thinkingRoom = 8192

func (q quirk) has(other quirk) bool { return q&other != 0 }

// outputLimit returns the limit to send for a visible answer of the given length.
func (q quirk) outputLimit(visible int) int {
	if q.has(thinks) {
		return visible + thinkingRoom
	}
	return visible
}

// quirkFault is a failure that a quirk would explain. If the quirk was allowed for already, the other fault stands.
type quirkFault struct {
	quirk     quirk
	otherwise *Fault
}

func (l *quirkFault) Error() string { return l.otherwise.Error() }
func (l *quirkFault) Unwrap() error { return l.otherwise }
