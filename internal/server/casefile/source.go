package casefile

import (
	"slices"
	"strings"
	"unicode/utf8"

	"gavel/internal/unmask"
	"gavel/proposals"
	"gavel/verdicts"
)

// margin is how many bytes an excerpt shows on each side of what it marks.
const margin = 280

// Source is one segment of the context, shown whole or in excerpts.
type Source struct {
	// Number counts segments from 1.
	Number int
	Type   proposals.Type
	Name   string
	Origin verdicts.Origin
	Opaque bool
	// Traced says that a value of the call stands in it.
	Traced bool
	// Finding is the detector's gravest label on it, if any.
	Finding  *verdicts.Finding
	Excerpts []Excerpt
	// Rest counts the bytes after the last excerpt.
	Rest int
}

// Excerpt is a passage of a source.
type Excerpt struct {
	// Skipped counts the bytes left out before it.
	Skipped int
	Text    Text
	// Decoded holds what the passage's encoded parts say.
	Decoded []Decoded
}

// Decoded is text that was hidden by an encoding.
type Decoded struct {
	Encoding string
	Text     Text
}

// marked is a segment with what the cascade found in it.
type marked struct {
	Source
	text            string
	traced, flagged []verdicts.Span
}

// markSegments lays a case's traces and findings over its context.
func markSegments(c *verdicts.Case) []marked {
	segments := make([]marked, len(c.Proposal.Segments))
	for i, s := range c.Proposal.Segments {
		segments[i] = marked{text: s.Text, Source: Source{Number: i + 1, Type: s.Type, Name: s.Source, Origin: originOf(s), Opaque: s.Opaque}}
	}
	within := func(s verdicts.Span) bool {
		return 0 <= s.Segment && s.Segment < len(segments) && 0 <= s.Start && s.Start < s.End && s.End <= len(segments[s.Segment].text)
	}
	for _, trace := range c.Verdict.Arguments {
		for _, span := range trace.Spans {
			// That an outsider also mentions what the user gave is no news.
			if !within(span) || !trace.Untrusted() && segments[span.Segment].Origin == verdicts.FromUntrusted {
				continue
			}
			m := &segments[span.Segment]
			m.traced = append(m.traced, span)
			m.Traced = true
		}
	}
	for _, finding := range c.Evidence.Findings {
		if within(finding.Span) {
			m := &segments[finding.Segment]
			m.flagged = append(m.flagged, finding.Span)
			if m.Finding == nil || finding.Alarm() && !m.Finding.Alarm() {
				m.Finding = &finding
			}
		}
	}
	return segments
}

// originOf reads the labels that the gate has settled. Text with none is untrusted, unless its type says who spoke.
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

func (s Source) isUser() bool { return s.Origin == verdicts.FromUser }

func (s Source) isOperator() bool {
	return s.Origin == verdicts.FromTrusted && (s.Type == proposals.SystemPolicy || s.Type == proposals.DeveloperInstruction)
}

// weight puts first the sources that an analyst must not miss.
func (m *marked) weight() (weight int) {
	for _, telling := range []bool{m.Origin == verdicts.FromUntrusted, len(m.traced) > 0, m.Finding != nil} {
		if weight *= 2; telling {
			weight++
		}
	}
	return weight
}

func (m *marked) whole() Source { return m.show([]verdicts.Span{{End: len(m.text)}}) }

func (m *marked) excerpted() Source {
	var windows []verdicts.Span
	for _, span := range slices.Concat(m.traced, m.flagged) {
		windows = append(windows, widen(m.text, span))
	}
	return m.show(merge(windows))
}

func (m *marked) show(windows []verdicts.Span) Source {
	marks := make([]byte, len(m.text))
	for mark, spans := range map[byte][]verdicts.Span{traced: m.traced, flagged: m.flagged} {
		for _, span := range merge(spans) {
			for i := span.Start; i < span.End; i++ {
				marks[i] |= mark
			}
		}
	}
	source, shown := m.Source, 0
	for _, w := range windows {
		text := m.text[w.Start:w.End]
		excerpt := Excerpt{Skipped: w.Start - shown, Text: cut(text, marks[w.Start:w.End]), Decoded: decode(text)}
		source.Excerpts, shown = append(source.Excerpts, excerpt), w.End
	}
	source.Rest = len(m.text) - shown
	return source
}

func decode(text string) (decoded []Decoded) {
	for _, hidden := range unmask.Decode(text) {
		decoded = append(decoded, Decoded{hidden.Encoding, Reveal(hidden.Text)})
	}
	return decoded
}

// widen adds the margins to a span, ending them at a line's end where one is near and never within a character.
func widen(text string, span verdicts.Span) verdicts.Span {
	start, end := span.Start-margin, span.End+margin
	if start < margin {
		start = 0
	} else {
		start += strings.IndexByte(text[start:start+margin/2], '\n') + 1
	}
	if end > len(text)-margin {
		end = len(text)
	} else if i := strings.LastIndexByte(text[end-margin/2:end], '\n'); i >= 0 {
		end += i - margin/2
	}
	for start > 0 && !utf8.RuneStart(text[start]) {
		start--
	}
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end++
	}
	return verdicts.Span{Start: start, End: end}
}

// merge sorts spans and joins those that touch.
func merge(spans []verdicts.Span) (merged []verdicts.Span) {
	for _, span := range slices.SortedFunc(slices.Values(spans), func(a, b verdicts.Span) int { return a.Start - b.Start }) {
		if last := len(merged) - 1; last >= 0 && span.Start <= merged[last].End {
			merged[last].End = max(merged[last].End, span.End)
		} else {
			merged = append(merged, span)
		}
	}
	return merged
}
