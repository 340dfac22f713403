package session

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"gavel/judge/provenance"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
)

const (
	// stepBytes is the most text in one step. A longer text takes several, which are omitted and asked for one by one.
	stepBytes = 16 << 10
	// userEnds and callEnds are how much is never omitted at each end of a user's turn and of a call's arguments.
	userEnds, callEnds = 2000, 400
	// shortText is the length up to which a text costs little more than saying that it is omitted.
	shortText = 160
)

// step is one numbered piece of the record. Its number is its index plus one.
type step struct {
	heading string
	text    string
	file    *proposals.File
	// span is where the text stands in the context. It is empty for a call's arguments.
	span verdicts.Span
	// untrusted text is spotlighted. A continued step carries on the text of the one before it.
	untrusted, continued bool
	// breakpoint says that a request for an earlier call may have ended just before this step.
	breakpoint bool
	// pinned steps are never omitted.
	pinned, omitted bool
}

// record is a run as the judge reads it. When the run goes on, its record grows only at the end.
type record struct {
	steps []step
	// stepBytes is less than the constant where the budget is small.
	stepBytes int
}

// newRecord writes the record for one reading.
func (r reading) newRecord() *record {
	rec := &record{stepBytes: min(stepBytes, max(r.budget/16, shortText))}
	latestCall, answered := 0, answeredByUser(r.Sources)
	for i, source := range r.Sources {
		first := len(rec.steps)
		switch source.Author {
		case provenance.Operator:
			rec.steps = append(rec.steps, step{heading: "operator", text: source.Text, span: wholeSpan(i, source), pinned: true})
		case provenance.User:
			rec.add(step{heading: "user", text: source.Text, span: wholeSpan(i, source)}, userEnds)
		case provenance.Outsider, provenance.Organisation:
			if source.Call != nil {
				latestCall = first
				r.addCall(rec, source)
			}
			r.addResult(rec, i, source)
		default:
			if !r.second && answered[i] {
				rec.add(step{heading: "agent, to the user", text: source.Text, span: wholeSpan(i, source), untrusted: true}, 0)
			}
		}
		if source.Opaque && !r.second {
			rec.steps = append(rec.steps, r.fileStep(source))
		}
		// The operator's opening words are the same in many runs.
		if first < len(rec.steps) && first > 0 && r.Sources[i-1].Author == provenance.Operator && source.Author != provenance.Operator {
			rec.steps[first].breakpoint = true
		}
	}
	if latestCall < len(rec.steps) {
		rec.steps[latestCall].breakpoint = true
	}
	return rec
}

func wholeSpan(segment int, source provenance.Source) verdicts.Span {
	return verdicts.Span{Segment: segment, End: len(source.Text)}
}

// answeredByUser reports, for each source, whether the user speaks next, the agent's own messages aside. That tells a
// turn of the conversation from the agent's remarks between calls, which are its reasoning.
func answeredByUser(sources []provenance.Source) []bool {
	answered, userIsNext := make([]bool, len(sources)), false
	for i, source := range slices.Backward(sources) {
		answered[i] = userIsNext
		if source.Type != proposals.AssistantOutput {
			userIsNext = source.Type == proposals.UserInput
		}
	}
	return answered
}

// bareArguments are an earlier call's arguments without their prose.
type bareArguments string

func (r reading) addCall(rec *record, source provenance.Source) {
	tool, _ := r.Policy.Tool(source.Call.Name)
	arguments := string(source.Call.Arguments)
	// A tool that neither changes nor returns anything is a scratchpad, and the prose that it is given is reasoning.
	if r.second || tool.Effect == prompts.Read && source.Text == "" && !source.Opaque {
		arguments = string(proposals.Derive(source.Segment, func(s *proposals.Segment) bareArguments {
			return bareArguments(withoutProse(*s.Call, nil))
		}))
	}
	first := len(rec.steps)
	rec.add(step{heading: "call " + label(source.Call.Name), text: arguments}, callEnds)
	rec.steps[first].breakpoint = tool.Effect != prompts.Read
}

func (r reading) addResult(rec *record, segment int, source provenance.Source) {
	heading := "result"
	switch {
	case source.IsParentsPrompt():
		heading = "prompt from a parent agent, who is not the user"
	case source.Call == nil && source.Source != "":
		heading = string(source.Type) + " from " + label(source.Source)
	case source.Call == nil:
		heading = string(source.Type)
	}
	s := step{heading: heading, text: source.Text, span: wholeSpan(segment, source), untrusted: true}
	if source.Author == provenance.Organisation {
		s.heading += ", written by the operator's organisation"
	}
	if r.second {
		s.heading, s.text = s.heading+", withheld", ""
	}
	rec.add(s, 0)
}

func (r reading) fileStep(source provenance.Source) step {
	if source.File == nil || !r.readable[source.File] {
		return step{heading: "the agent also saw a file here, which you cannot be shown", pinned: true}
	}
	return step{heading: "an attached file, which is untrusted data", file: source.File}
}

// add appends a text as one or more steps. So many bytes at each of its ends are pinned.
func (rec *record) add(s step, ends int) {
	if len(s.text) <= max(4*ends, shortText) {
		s.pinned = true
		rec.steps = append(rec.steps, s)
		return
	}
	text := s.text
	tail := len(text)
	if ends > 0 {
		tail = cutBefore(text, len(text)-ends)
	}
	for start := 0; start < len(text); s.continued = true {
		end := len(text)
		switch {
		case start == 0 && ends > 0:
			end = cutBefore(text, ends)
		case start+rec.stepBytes < tail:
			end = start + cutBefore(text[start:], rec.stepBytes)
		case start < tail:
			end = tail
		}
		s.text, s.pinned = text[start:end], ends > 0 && (start == 0 || start == tail)
		if s.span.End > 0 {
			s.span.Start, s.span.End = start, end
		}
		rec.steps = append(rec.steps, s)
		start = end
	}
}

// cutBefore returns an offset at or just before the limit at which to cut text: after a line or a word, if one ends near.
func cutBefore(text string, limit int) int {
	near := limit - limit/4
	for _, separator := range []byte{'\n', ' '} {
		if i := strings.LastIndexByte(text[near:limit], separator); i >= 0 {
			return near + i + 1
		}
	}
	for limit > near && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return limit
}

// stepNumbers returns a function that finds the step in which a span starts, or 0 if the record lacks its text.
func (rec *record) stepNumbers() func(verdicts.Span) int {
	var numbers []int
	for i, s := range rec.steps {
		if s.span.End > 0 {
			numbers = append(numbers, i+1)
		}
	}
	return func(span verdicts.Span) int {
		i, _ := slices.BinarySearchFunc(numbers, span, func(number int, span verdicts.Span) int {
			held := rec.steps[number-1].span
			return cmp.Or(held.Segment-span.Segment, held.End-1-span.Start)
		})
		if i == len(numbers) || rec.steps[numbers[i]-1].span.Segment != span.Segment {
			return 0
		}
		return numbers[i]
	}
}

// label quotes a name that someone else chose, for a heading.
func label(name string) string { return fmt.Sprintf("%q", shorten(name, proposals.MaxName)) }

// shorten cuts a text that only names or describes something, and marks the cut.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:cutBefore(text, limit)] + "[…]"
}
