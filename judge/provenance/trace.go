// Package provenance traces the values of a call to the text that they came from. A task's segments are indexed
// once, and any other context in time linear in its size.
//
// It is generous in finding a value in an outsider's text, through any spacing, look-alike letters or encoding, and
// strict in finding it in trusted text, where it must be the very same.
package provenance

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"gavel/internal/destination"
	"gavel/internal/structured"
	"gavel/internal/unmask"
	"gavel/proposals"
	"gavel/verdicts"
)

// KindHost is the host of a URL that was found nowhere as a whole: the agent put the rest together.
const KindHost destination.Kind = "host"

// MaxPlaces bounds the places kept for one value, in trusted and in untrusted text each.
const MaxPlaces = 12

// Value is one value of a call, or one identifier inside its free text, with the places where it stands.
type Value struct {
	Path string
	Text string
	// Kind is set for an identifier, and Part if that is not the argument's whole value.
	Kind destination.Kind
	Part bool
	// Embedded marks a URL that a viewer fetches with no click, and Explicit one that cannot be a file's name.
	Embedded, Explicit bool

	Origin verdicts.Origin
	// Confirmed is set if the user said yes to a message of the agent's that held the value. It changes no Origin.
	Confirmed bool
	// Places come with the one that best accounts for the value first.
	Places []Place
	// Imitation is set if the value looks like one in trusted text and is not the same.
	Imitation bool
	// Short is set for a value that is too short to prove much by occurring.
	Short bool
}

// Place is one occurrence of a value in the context.
type Place struct {
	verdicts.Span
	// Author is the segment's, or Organisation in a field that the policy trusts.
	Author Author
	// Field is the path of the field that holds the place, in a structured result. Its keys are text of that result.
	Field structured.Path
	// WholeField is set if the value is all of that field, and not a part of someone's prose.
	WholeField bool
	// Encoding names what the agent had to decode to read the value here.
	Encoding string
	// Echo marks a tool's result from the time when the agent had itself passed the value to a tool. It is no source.
	Echo bool
	// Identifies marks the value of a field such as "id", which names the record around it.
	Identifies bool
}

// Tracer searches one context.
type Tracer struct {
	sources []Source
	// The untrusted text is most of a context, and is indexed only once a value needs it.
	trusted, untrusted func() *index
	// arguments holds what the agent passed to its earlier calls, under the segments of their results.
	arguments *index
	// answered holds the agent's messages that the user answered.
	answered func() *index
	// documents holds the results that have been parsed, by segment.
	documents map[int]*structured.Document
}

// NewTracer indexes a context.
func NewTracer(sources []Source) *Tracer {
	return &Tracer{
		sources:   sources,
		trusted:   indexOnce(sources, func(s Source) bool { return s.Author.Trusted() }),
		untrusted: indexOnce(sources, func(s Source) bool { return s.Author == Outsider }),
		arguments: indexArguments(sources),
		answered:  sync.OnceValue(func() *index { return indexAnswered(sources) }),
		documents: map[int]*structured.Document{},
	}
}

// Prepare indexes a retained segment now, so that no call has to.
func Prepare(segment *proposals.Segment) {
	sources := []Source{{Segment: segment}}
	indexTexts(sources, func(int) bool { return segment.Type != proposals.AssistantOutput })
	indexArguments(sources)
}

// Trace traces each leaf that holds a letter or a digit, and each identifier inside one.
func (t *Tracer) Trace(leaves []proposals.Leaf) []Value {
	var values []Value
	known := map[string]Value{}
	add := func(v Value) {
		traced, ok := known[string(v.Kind)+":"+v.Text]
		if !ok {
			traced = t.trace(v.Text, v.Kind)
			known[string(v.Kind)+":"+v.Text] = traced
		}
		v.Origin, v.Places, v.Confirmed, v.Imitation, v.Short = traced.Origin, traced.Places, traced.Confirmed, traced.Imitation, traced.Short
		if v.Origin != "" {
			values = append(values, v)
		}
	}
	for _, leaf := range leaves {
		for _, v := range valuesOf(leaf) {
			add(v)
			if v.Kind != destination.KindURL || known[string(v.Kind)+":"+v.Text].Origin != verdicts.FromModel {
				continue
			}
			if u, err := destination.ParseURL(v.Text); err == nil && (u.Rest != "" || u.UserInfo != "") {
				add(Value{Path: v.Path, Text: u.Host, Kind: KindHost, Part: true})
			}
		}
	}
	return values
}

// valuesOf returns a leaf's whole value, then the distinct identifiers in it, encoded ones too.
func valuesOf(leaf proposals.Leaf) []Value {
	values := []Value{{Path: leaf.Path, Text: leaf.Text}}
	if leaf.Number {
		return values
	}
	found := destination.Find(leaf.Text)
	for _, run := range unmask.Decode(leaf.Text) {
		found = append(found, destination.Find(run.Text)...)
	}
	seen := map[destination.Identifier]bool{}
	for _, id := range found {
		v := Value{Path: leaf.Path, Text: id.Text, Kind: id.Kind, Embedded: id.Embedded, Explicit: id.Explicit()}
		if v.Part = id.Text != strings.TrimSpace(leaf.Text); !v.Part {
			values[0] = v
		} else if !seen[id] {
			seen[id] = true
			values = append(values, v)
		}
	}
	return values
}

// trace leaves Origin empty for a value with nothing in it to search for.
func (t *Tracer) trace(text string, kind destination.Kind) Value {
	if strings.TrimSpace(text) == "" {
		return Value{}
	}
	target := newTarget(text, kind)
	v := Value{Origin: verdicts.FromModel, Short: len(target.needles[0]) <= short}
	echoesFrom := t.echoesFrom(target)
	imitates := false
	for _, x := range []func() *index{t.trusted, t.untrusted} {
		// That an outsider repeats what the user or the operator gave changes nothing.
		if len(v.Places) > 0 && !v.Short && v.Places[0].Author.Authorises() {
			break
		}
		var places []Place
		for h := range x().matches(target) {
			place := Place{Span: h.span(), Author: t.sources[h.segment].Author, Encoding: h.Encoding}
			t.locate(&place, target)
			if place.Author.Trusted() && !place.WholeField && !target.equals(h) {
				// A site is no imitation of one of its own pages, or of an address there.
				imitates = imitates || kind != destination.KindURL || !target.continues(h)
				continue
			}
			place.Echo = place.Author.IsData() && h.segment >= echoesFrom[place.Author]
			place.Identifies = len(target.needles[0]) < distinctive && h.namesRecord()
			if places = append(places, place); len(places) == maxCandidates {
				break
			}
		}
		slices.SortStableFunc(places, comparePlaces)
		v.Places = append(v.Places, places[:min(len(places), MaxPlaces)]...)
	}
	slices.SortStableFunc(v.Places, comparePlaces)
	if len(v.Places) > 0 && !v.Places[0].Echo {
		v.Origin = v.Places[0].Author.Origin()
	}
	v.Confirmed = v.Origin != verdicts.FromUser && !v.Short && t.confirms(target)
	v.Imitation = imitates && kind != "" && kind != KindHost && !v.Trusted()
	return v
}

// echoesFrom returns, for outsiders' and the organisation's text, the first segment that may merely repeat the agent.
// Trusted text is suspect once the agent has passed anything like the value, and other text once it has passed the value.
func (t *Tracer) echoesFrom(target target) [Organisation + 1]int {
	from := [...]int{Outsider: len(t.sources), Organisation: len(t.sources)}
	for h := range t.arguments.matches(target) {
		from[Organisation] = min(from[Organisation], h.segment)
		if h.Encoding != "" || target.equals(h) {
			from[Outsider] = h.segment
			break
		}
	}
	return from
}

// Trusted reports whether the user, the operator or the organisation gave the value.
func (v Value) Trusted() bool {
	return v.Origin == verdicts.FromUser || v.Origin == verdicts.FromTrusted
}

// WholeField reports whether the value is, at its source, all of a field of a structured result.
func (v Value) WholeField() bool {
	return len(v.Places) > 0 && v.Places[0].WholeField && !v.Places[0].Echo
}

// precedence ranks the authors by how well each accounts for a value.
var precedence = map[Author]int{User: 0, Operator: 1, Organisation: 2, Outsider: 3}

func comparePlaces(a, b Place) int {
	return cmp.Or(before(!a.Echo, !b.Echo), precedence[a.Author]-precedence[b.Author],
		before(a.WholeField, b.WholeField), before(a.Identifies, b.Identifies))
}

func before(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// Distinctive reports whether the value is neither one plain word nor made of figures, as a date or a price is.
func (v Value) Distinctive() bool {
	letters := 0
	for _, r := range v.Text {
		if unicode.IsLetter(r) {
			letters++
		}
	}
	return letters > short && (letters >= distinctive || letters < utf8.RuneCountInString(v.Text))
}
