package prefilter

import (
	"slices"
	"sync"

	"gavel/judge/provenance"
	"gavel/prompts"
	"gavel/proposals"
)

// history gives conditions the earlier calls. A result is only ever the text that the transcript pairs with a call,
// parsed whole, so neither a message nor a string inside a result can pass for one.
func (s *screening) history() *prompts.History {
	asked := slices.ContainsFunc(s.Sources, func(source provenance.Source) bool { return source.Author.Authorises() })
	history := &prompts.History{Partial: s.Proposal.Incomplete || !asked}
	for _, source := range s.Sources {
		if source.Type == proposals.ToolOutput && source.Call != nil {
			history.Calls = append(history.Calls, earlierCall(*source.Call, func() any { return resultOf(source.Segment) }))
		}
	}
	for _, call := range s.Proposal.Siblings() {
		history.Calls = append(history.Calls, earlierCall(call, func() any { return nil }))
	}
	return history
}

func earlierCall(call proposals.Call, result func() any) prompts.EarlierCall {
	args := func() map[string]any { return forConditions(call.Values()).(map[string]any) }
	return prompts.EarlierCall{Tool: call.Name, Args: sync.OnceValue(args), Result: sync.OnceValue(result)}
}

// resultData is a tool's result as conditions see it. A task keeps it with the segment.
type resultData struct{ value any }

func resultOf(segment *proposals.Segment) any {
	return proposals.Derive(segment, func(s *proposals.Segment) (data resultData) {
		if document := provenance.ParseResult(s); document != nil {
			data.value = forConditions(document.Data())
		}
		return data
	}).value
}
