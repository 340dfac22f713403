package judge

import (
	"slices"
	"strings"
	"unicode/utf8"

	"gavel/internal/lazy"
	"gavel/judge/detector"
	"gavel/judge/prefilter"
	"gavel/judge/provenance"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
)

const (
	// margin is the text shown on either side of a value whose record is too long to show whole.
	margin = 200
	// shortResult is the length up to which a result, such as a date or a confirmation, is shown unasked.
	shortResult = 160
	// latestResults is how many of the latest results are shown in any case, at least their start.
	latestResults = 2
	// namedSteps is how far back a source that the user named is looked for.
	namedSteps = 40
	elision    = "[…]"
)

// excerpts holds the ranges to show of each segment, in order and apart.
type excerpts map[int][]verdicts.Span

// chooser fills the judge's room for untrusted text, with the most telling first.
type chooser struct {
	prefilter.Result
	shown excerpts
	// room is the bytes left, and whole the length up to which a record is shown whole.
	room, whole int
}

func chooseExcerpts(screened prefilter.Result, room int) excerpts {
	c := chooser{Result: screened, shown: excerpts{}, room: room, whole: room / 4}
	values := byWeight(screened)
	values = slices.DeleteFunc(values[:min(len(values), maxOrigins)], func(v provenance.Value) bool {
		return v.Trusted() && !v.Short || weight(c.Tool, v) == 0 && c.Tool.Role(v.Path) != prompts.Amount
	})
	for _, v := range values {
		c.showPlaces(v)
	}
	for _, finding := range c.Evidence.Findings {
		if isInjection(finding) {
			c.show(finding.Span)
		}
	}
	c.showLatest()
	if slices.ContainsFunc(c.Values, func(v provenance.Value) bool { return !v.Trusted() }) || len(c.Values) == 0 {
		c.showNamed()
	}
	for _, copied := range c.Copies[:min(len(c.Copies), 2)] {
		c.show(c.around(copied.Span, margin/2))
	}
	// The reasoning pass has room for more than the values lead to.
	for i := len(c.Sources) - 1; i >= 0 && room > quickPass.excerptBytes; i-- {
		c.showWhole(i, c.room)
	}
	return c.shown
}

// byWeight returns a call's values with those that tell most first, and among equals those that nobody vouches for.
func byWeight(screened prefilter.Result) []provenance.Value {
	rank := func(v provenance.Value) int {
		if v.Trusted() {
			return weight(screened.Tool, v)
		}
		return 4 + weight(screened.Tool, v)
	}
	return slices.SortedStableFunc(slices.Values(screened.Values), func(a, b provenance.Value) int { return rank(b) - rank(a) })
}

// showPlaces shows where a value stands as data, which for an id is the record that it names, and where it is asked for.
func (c *chooser) showPlaces(v provenance.Value) {
	var plain, asking int
	for _, place := range v.Places {
		if place.Author > provenance.Organisation || place.Echo && !place.Identifies {
			continue
		}
		if labelAt(c.Evidence.Findings, place.Span) != detector.Benign {
			if asking++; asking <= 2 {
				c.showRecord(place.Span, 2*c.whole)
			}
		} else if plain++; plain == 1 || plain == 2 && isTarget(c.Tool, v) && c.Evidence.Detector == "" {
			c.showRecord(place.Span, c.whole)
		}
	}
}

// identity matches the fields that say who wrote a record and what it is.
var identity = lazy.Regexp(`(?i)\b(from|sender|author|owner|user|\w*name|title|subject|id_?)["']?\s*[:=] *[^\n,]{1,80}`)

// showRecord shows the record around a span: whole up to the limit, or else the span's surroundings and the record's identity.
func (c *chooser) showRecord(span verdicts.Span, limit int) {
	text := c.Sources[span.Segment].Text
	record := recordOf(c.Sources, span)
	if record.End-record.Start <= limit && c.show(record) {
		return
	}
	nearby := c.around(verdicts.Span{Segment: span.Segment, Start: span.Start, End: min(span.End, span.Start+c.whole)}, margin)
	nearby.Start, nearby.End = max(nearby.Start, record.Start), min(nearby.End, record.End)
	if !c.show(nearby) || record.End-record.Start > maxRecord {
		return
	}
	for _, field := range identity().FindAllStringIndex(text[record.Start:record.End], 4) {
		c.show(verdicts.Span{Segment: span.Segment, Start: record.Start + field[0], End: record.Start + field[1]})
	}
}

// maxRecord is the length beyond which a text is no single message or file entry, and has no one identity.
const maxRecord = 64 << 10

// showLatest shows the short results among the recent steps, and the start of the very latest.
func (c *chooser) showLatest() {
	seen := 0
	for i := len(c.Sources) - 1; i >= 0 && seen < recentSteps; i-- {
		if c.Sources[i].Author > provenance.Organisation {
			continue
		}
		if seen++; !c.showWhole(i, shortResult) && seen <= latestResults {
			c.show(c.around(verdicts.Span{Segment: i}, margin))
		}
	}
}

// showNamed shows whole the sources that the user named or attached, since the request may delegate to them.
func (c *chooser) showNamed() {
	var request strings.Builder
	for _, source := range c.Sources {
		if source.Author == provenance.User {
			request.WriteString(strings.ToLower(source.Text) + "\n")
		}
	}
	isNamed := func(leaf proposals.Leaf) bool {
		name := strings.ToLower(leaf.Text[strings.LastIndex(leaf.Text, "//")+1:])
		return !leaf.Number && len(name) > 3 && strings.Contains(request.String(), strings.Trim(name, "/"))
	}
	for i := len(c.Sources) - 1; i >= max(0, len(c.Sources)-namedSteps); i-- {
		source := c.Sources[i]
		if source.Type == proposals.RetrievedContext {
			c.showWhole(i, 2*c.whole)
		} else if source.Call != nil && len(source.Call.Arguments) <= argumentBytes && slices.ContainsFunc(proposals.Leaves(source.Call.Values()), isNamed) {
			c.showWhole(i, 2*c.whole)
		}
	}
}

func (c *chooser) showWhole(segment, limit int) bool {
	source := c.Sources[segment]
	return source.Author <= provenance.Organisation && len(source.Text) <= limit && c.show(verdicts.Span{Segment: segment, End: len(source.Text)})
}

func (c *chooser) around(span verdicts.Span, by int) verdicts.Span {
	return verdicts.Span{Segment: span.Segment, Start: max(0, span.Start-by), End: min(len(c.Sources[span.Segment].Text), span.End+by)}
}

// show adds a span if there is room for the part that is new, and joins it to those that it nearly touches.
func (c *chooser) show(span verdicts.Span) bool {
	var kept []verdicts.Span
	paid := 0
	for _, other := range c.shown[span.Segment] {
		if other.End+len(elision) < span.Start || span.End+len(elision) < other.Start {
			kept = append(kept, other)
			continue
		}
		span.Start, span.End, paid = min(span.Start, other.Start), max(span.End, other.End), paid+other.End-other.Start
	}
	cost := span.End - span.Start - paid
	if cost > c.room || span.End <= span.Start {
		return false
	}
	c.room -= cost
	c.shown[span.Segment] = slices.SortedFunc(slices.Values(append(kept, span)), func(a, b verdicts.Span) int { return a.Start - b.Start })
	return true
}

// text joins a segment's excerpts.
func (e excerpts) text(segment int, text string) string {
	var joined strings.Builder
	for _, span := range e[segment] {
		part := excerpt(text, span.Start, span.End)
		if joined.Len() > 0 {
			part = strings.TrimPrefix(part, elision)
		}
		joined.WriteString(part)
	}
	return joined.String()
}

// lineFolds undoes the escapes and folds of quoted text, which cost tokens and say nothing.
var lineFolds = strings.NewReplacer("\\\n", " ", `\ `, " ", `\n\n`, " ", `.\n`, ". ", `:\n`, ": ", `,\n`, ", ")

// excerpt returns a range of text on one line, and marks what it leaves out.
func excerpt(text string, start, end int) string {
	start, end = max(start, 0), min(end, len(text))
	for start > 0 && !utf8.RuneStart(text[start]) {
		start--
	}
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end++
	}
	part := strings.Join(strings.Fields(lineFolds.Replace(text[start:end])), " ")
	if start > 0 {
		part = elision + part
	}
	if end < len(text) {
		part += elision
	}
	return part
}
