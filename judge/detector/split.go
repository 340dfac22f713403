package detector

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// Sizes of passages, in characters. The model is surest of short ones, and each costs time in proportion.
const (
	// maxPassage is the longest sentence that stays whole. A longer one is read through windows.
	maxPassage = 240
	// Windows overlap by half, so any phrase of half this size lies whole in one of them.
	window = 200
	// Fields and sentences of up to maxShort words are packed together, up to maxPack.
	maxShort = 3
	maxPack  = 120
	// A bridge takes up to bridgeSide from each side, and joins fields up to bridgeReach bytes apart.
	bridgeSide  = 70
	bridgeReach = 400
)

// Passage is about one sentence or field of a text.
type Passage struct {
	// Start and End are byte offsets into the original text.
	Start int `json:"start"`
	End   int `json:"end"`
	// Text is what the passage says, unmasked and ready to score.
	Text string `json:"text"`
	// Bridge marks a passage that repeats the end of an unfinished field and the start of the next one, in case a
	// sentence was divided between them.
	Bridge bool `json:"bridge,omitzero"`
}

// Split cuts JSON, YAML, Python literals, HTML, Markdown, code or prose, or any mixture of them, into passages,
// ordered by Start, in linear time. Passages may overlap.
func Split(text string) []Passage {
	unescaped := unescape(text)
	decoded, hidden := decode(unescaped.result())
	passages := splitMarkup(decoded.result())
	decoded.restore(passages)
	passages = append(passages, hidden...)
	unescaped.restore(passages)
	slices.SortStableFunc(passages, func(a, b Passage) int { return cmp.Compare(a.Start, b.Start) })
	return slices.Compact(passages)
}

// splitPlain splits text whose structure is all in its white space.
func splitPlain(text string) []Passage {
	var s splitter
	for f := range fragments(text) {
		short := len(f.value()) <= maxShort && f.width() <= maxPack/2
		if !short || s.width+f.width() > maxPack || len(s.pack) > 0 && !f.belongsAfter(s.pack[len(s.pack)-1]) {
			s.flush()
		}
		s.pack, s.width = append(s.pack, f), s.width+f.width()
		if !short {
			s.flush()
		}
	}
	s.flush()
	return s.passages
}

// splitter gathers fragments into passages.
type splitter struct {
	passages []Passage
	// pack is the fragments of the next passage, and width their size.
	pack  []fragment
	width int
	// tail is the latest words of a sentence that may not be over.
	tail fragment
	// oneWord is the latest field's value if it is one word. Most are data, so it counts only where a sentence runs into or out of it.
	oneWord fragment
}

func (s *splitter) flush() {
	if len(s.pack) == 0 {
		return
	}
	s.bridge()
	all := slices.Concat(s.pack...)
	for s.width > maxPassage {
		s.emit(all.head(window), false)
		step := all.head(window / 2)
		all, s.width = all[len(step):], s.width-step.width()
	}
	s.emit(all, false)
	s.pack, s.width = s.pack[:0], 0
}

// bridge joins the tail to the pack's first words, leaving out keys and data, and then renews the tail.
func (s *splitter) bridge() {
	if n := len(s.tail); n > 0 && s.pack[0][0].start-s.tail[n-1].end > bridgeReach {
		s.tail = nil
	}
	if first := s.pack[0].value(); len(s.oneWord) > 0 && len(first) > 1 && startsLower(first[0].text) {
		s.emit(slices.Concat(s.oneWord, first.head(bridgeSide)), true)
	}
	var head fragment
	tail := s.tail
	for _, f := range s.pack {
		value := f.value()
		if s.oneWord = nil; !value.isProse() {
			continue
		}
		completes := f.follows(tail) && len(tail) > maxShort && startsLower(value[0].text)
		if len(value) == 1 && f.keyed() && !completes {
			s.oneWord = value
			continue
		}
		head = append(head, value.head(bridgeSide)...)
		switch {
		case f.finished() && len(value) > 2: // a full stop after a word or two may be a trick
			s.tail = nil
		case len(value) > maxShort || f.keyed() && !startsLower(value[0].text):
			s.tail = value.last(bridgeSide)
		default:
			s.tail = slices.Concat(s.tail, value).last(bridgeSide)
		}
	}
	if joined := slices.Concat(tail, head.head(bridgeSide)); len(tail) > 0 && len(head) > 0 && len(joined) > maxShort {
		s.emit(joined, true)
	}
}

func (s *splitter) emit(f fragment, bridge bool) {
	var text strings.Builder
	for i, w := range f {
		if i > 0 && (w.gap != "" || f[i-1].start+len(f[i-1].text) != w.start) && !f.spelledOut(i) {
			text.WriteByte(' ')
		}
		text.WriteString(w.text)
	}
	if strings.ContainsFunc(text.String(), isAlphanumeric) {
		s.passages = append(s.passages, Passage{f[0].start, f[len(f)-1].end, normalise(text.String()), bridge})
	}
}

// belongsAfter reports whether f may share a passage with the fragment before it. Two records may not, nor may prose
// and a record's fields: an alarm about one must not fall on the other.
func (f fragment) belongsAfter(previous fragment) bool {
	if f.keyed() {
		return f[0].text != "-" && !strings.Contains(f[0].gap, recordBreak) && (previous.keyed() || previous[0].text == "-" || !previous.isProse())
	}
	return f[0].text == "-" || !previous.keyed() || !f.isProse()
}

// spelledOut reports whether word i goes on with a word that is written l i k e  t h i s.
func (f fragment) spelledOut(i int) bool {
	letter := func(i int) bool {
		return 0 <= i && i < len(f) && len(f[i].text) == 1 && unicode.IsLetter(rune(f[i].text[0]))
	}
	return f[i].gap == " " && letter(i-1) && letter(i) && (letter(i-2) || letter(i+1))
}

// follows reports whether nothing but white space stands between previous and f.
func (f fragment) follows(previous fragment) bool {
	return len(previous) > 0 && previous[len(previous)-1].end+len(f[0].gap) == f[0].start
}

// isProse reports whether a value could be part of a sentence, unlike a number, an address or a constant.
func (f fragment) isProse() bool {
	return slices.ContainsFunc(f, func(w word) bool {
		text := strings.TrimFunc(w.text, unicode.IsPunct)
		switch text {
		case "", "true", "false", "null", "True", "False", "None":
			return false
		}
		return !strings.ContainsFunc(text, func(c rune) bool { return c == '@' || c == '_' || c == '.' || unicode.IsDigit(c) })
	})
}

// head returns the first words that fit in width, and at least one.
func (f fragment) head(width int) fragment {
	for i, w := range f {
		if width -= w.width(); width < 0 && i > 0 {
			return f[:i]
		}
	}
	return f
}

// last returns the last words that fit in width, and at least one.
func (f fragment) last(width int) fragment {
	for i, w := range slices.Backward(f) {
		if width -= w.width(); width < 0 && i < len(f)-1 {
			return f[i+1:]
		}
	}
	return f
}
