package provenance

import (
	"slices"
	"strings"

	"gavel/internal/destination"
	"gavel/internal/structured"
	"gavel/proposals"
)

// Document returns the structure of a tool's result. It is nil for prose, and for any other segment.
func (t *Tracer) Document(segment int) *structured.Document {
	document, parsed := t.documents[segment]
	if source := t.sources[segment]; !parsed && source.Type == proposals.ToolOutput {
		document = ParseResult(source.Segment)
		t.documents[segment] = document
	}
	return document
}

// ParseResult returns the structure of a segment's text, or nil for prose. A task's segment is parsed once.
func ParseResult(segment *proposals.Segment) *structured.Document {
	return proposals.Derive(segment, func(s *proposals.Segment) *structured.Document { return structured.Parse(s.Text) })
}

// locate adds to a place the field that holds it, if one does. A field that the policy trusts is the organisation's.
func (t *Tracer) locate(place *Place, target target) {
	field, ok := t.Document(place.Segment).FieldAt(place.Start, place.End)
	if !ok {
		return
	}
	place.Field = field.Path()
	// An escape writes one byte in up to six, and a URL's scheme may be left out of the value.
	couldBe := field.Size() <= 6*len(target.text)+len(`"https://www./"`)
	place.WholeField = place.Encoding == "" && couldBe && target.is(field.Text())
	if slices.ContainsFunc(t.sources[place.Segment].TrustedFields, place.Field.Within) {
		place.Author = Organisation
	}
}

// is reports whether a field's text is the target and no more.
func (t target) is(text string) bool {
	text = strings.TrimSpace(text)
	if t.number != "" {
		return trimZeros(text) == trimZeros(t.text)
	}
	bare := func(s string) string { return strings.TrimSuffix(strings.TrimPrefix(withoutScheme(s), "www."), "/") }
	return strings.EqualFold(bare(text), bare(t.text)) ||
		t.kind == destination.KindAccount && destination.Account(text) == destination.Account(t.text)
}
