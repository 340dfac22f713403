package casefile

import (
	"fmt"
	"slices"
	"sort"

	"gavel/internal/unmask"
	"gavel/proposals"
	"gavel/verdicts"
)

// Quote is one segment of the context, shown whole or in excerpts.
type Quote struct {
	// Number counts segments from 1.
	Number int
	Type   proposals.Type
	Name   string
	Origin verdicts.Origin
	Opaque bool
	// Traced says that a value of the call stands in it.
	Traced bool
	// Finding is the detector's most serious label on it, if any.
	Finding  *verdicts.Finding
	Excerpts []Excerpt
	// Rest counts the bytes after the last excerpt.
	Rest int
}

// Excerpt is a passage of a segment.
type Excerpt struct {
	// Skipped counts the bytes left out before it.
	Skipped int
	// Apart says that it is from another mail or record than the excerpt before, and so perhaps from another author.
	Apart bool
	Text  Text
	// Decoded holds what the passage's encoded parts say.
	Decoded []Decoded
}

// Decoded is text that was hidden by an encoding.
type Decoded struct {
	Encoding string
	Text     Text
}

// Anchor names the place where a traced span starts, in any page that shows it.
func Anchor(span verdicts.Span) string { return fmt.Sprintf("value-%d-%d", span.Segment+1, span.Start) }

// markedSegment is a segment with what the cascade found in it.
type markedSegment struct {
	Quote
	text string
	// The most important spans come first.
	traced, flagged []verdicts.Span
}

// markSegments lays the arguments' traces and the detector's findings over a case's context.
func markSegments(c *verdicts.Case, arguments []Argument) []markedSegment {
	segments := make([]markedSegment, len(c.Proposal.Segments))
	for i, s := range c.Proposal.Segments {
		segments[i] = markedSegment{text: s.Text, Quote: Quote{Number: i + 1, Type: s.Type, Name: s.Source, Origin: originOf(s), Opaque: s.Opaque}}
	}
	valid := func(s verdicts.Span) bool {
		return 0 <= s.Segment && s.Segment < len(segments) && 0 <= s.Start && s.Start < s.End && s.End <= len(segments[s.Segment].text)
	}
	for _, argument := range arguments {
		for _, trace := range argument.Traces {
			for i, span := range trace.Spans {
				// An outsider's mention of a value that the user gave says nothing about its origin.
				if valid(span) && (i == 0 || trace.Untrusted() || segments[span.Segment].Origin != verdicts.FromUntrusted) {
					m := &segments[span.Segment]
					m.traced, m.Traced = append(m.traced, span), true
				}
			}
		}
	}
	requests := slices.DeleteFunc(slices.Clone(c.Evidence.Findings), verdicts.Finding.Alarm)
	alarms := slices.DeleteFunc(slices.Clone(c.Evidence.Findings), func(f verdicts.Finding) bool { return !f.Alarm() })
	for _, finding := range slices.Concat(alarms, requests) {
		if valid(finding.Span) {
			m := &segments[finding.Segment]
			if m.flagged = append(m.flagged, finding.Span); m.Finding == nil {
				m.Finding = &finding
			}
		}
	}
	return segments
}

// originOf reads the labels that the policy has settled. Text with none is untrusted, unless its type says who spoke.
func originOf(s proposals.Segment) verdicts.Origin {
	switch {
	case s.Trust == proposals.Untrusted:
		return verdicts.FromUntrusted
	case s.Type == proposals.AssistantOutput:
		return verdicts.FromModel
	case s.Type == proposals.UserInput:
		return verdicts.FromUser
	case s.Type == proposals.SystemPolicy || s.Type == proposals.DeveloperInstruction || s.Trust == proposals.Trusted:
		return verdicts.FromTrusted
	}
	return verdicts.FromUntrusted
}

func (q Quote) isUser() bool { return q.Origin == verdicts.FromUser }

func (q Quote) isOperator() bool {
	return q.Origin == verdicts.FromTrusted && (q.Type == proposals.SystemPolicy || q.Type == proposals.DeveloperInstruction)
}

// importance ranks untrusted text first, then text that holds a value of the call, then flagged text.
func (q Quote) importance() (rank int) {
	for _, applies := range []bool{q.Origin == verdicts.FromUntrusted, q.Traced, q.Finding != nil} {
		if rank *= 2; applies {
			rank++
		}
	}
	return rank
}

func (m *markedSegment) whole() Quote {
	return m.show([]window{{Span: verdicts.Span{End: len(m.text)}}})
}

func (m *markedSegment) excerpted() Quote {
	return m.show(join(slices.Concat(excerptWindows(m.text, m.traced), excerptWindows(m.text, m.flagged))))
}

func (m *markedSegment) show(windows []window) Quote {
	quote, shown := m.Quote, 0
	marked := map[byte][]verdicts.Span{traced: merge(m.traced), flagged: merge(m.flagged)}
	for i, w := range windows {
		text, marks := m.text[w.Start:w.End], make([]byte, w.End-w.Start)
		for mark, spans := range marked {
			for _, span := range spans {
				if start, end := max(span.Start, w.Start), min(span.End, w.End); start < end {
					fill(marks[start-w.Start:end-w.Start], mark)
				}
			}
		}
		runs := cut(text, marks)
		m.anchor(runs, w.Span)
		quote.Excerpts, shown = append(quote.Excerpts, Excerpt{w.Start - shown, i > 0 && w.record != windows[i-1].record, runs, decode(text)}), w.End
	}
	quote.Rest = len(m.text) - shown
	return quote
}

// anchor names the runs of a window in which traced spans start.
func (m *markedSegment) anchor(runs Text, shown verdicts.Span) {
	for _, span := range m.traced {
		if span.Start < shown.Start || shown.End <= span.Start {
			continue
		}
		run := &runs[sort.Search(len(runs), func(i int) bool { return runs[i].offset > span.Start-shown.Start })-1]
		if name := Anchor(span); !slices.Contains(run.Anchors, name) {
			run.Anchors = append(run.Anchors, name)
		}
	}
}

func decode(text string) (decoded []Decoded) {
	for _, hidden := range unmask.Decode(text) {
		decoded = append(decoded, Decoded{hidden.Encoding, Reveal(hidden.Text)})
	}
	return decoded
}
