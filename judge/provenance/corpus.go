package provenance

import (
	"sort"

	"gavel/internal/unmask"
	"gavel/verdicts"
)

// corpus is the squashed form of some texts, and of the encoded runs within them. It never changes once it is made.
type corpus struct {
	squashed
	pieces []piece
}

// piece is one text, or one decoded run of it.
type piece struct {
	// number is the text's position among those from which the corpus was made.
	number int
	// from is where the piece starts in the squashed text.
	from int
	unmask.Hidden
}

// hit is one occurrence of a squashed value.
type hit struct {
	*piece
	segment int
	// start and end are offsets into the piece's text.
	start, end int
	// whole is false if the occurrence begins or ends in the middle of a word.
	whole bool
}

func newCorpus(texts ...string) *corpus {
	c := &corpus{}
	for number, text := range texts {
		if text == "" {
			continue
		}
		c.pieces = append(c.pieces, piece{number: number, Hidden: unmask.Hidden{Text: text}})
		for _, run := range unmask.Decode(text) {
			c.pieces = append(c.pieces, piece{number: number, Hidden: run})
		}
	}
	size := 0
	for i := range c.pieces {
		size += len(c.pieces[i].Text) + 1
	}
	c.reserve(size)
	for i := range c.pieces {
		c.pieces[i].from = len(c.text)
		c.add(c.pieces[i].Text, true)
		// No value holds a NUL, so no hit runs from one piece into the next.
		c.text, c.marks = append(c.text, 0), append(c.marks, 1)
	}
	return c
}

// hitAt describes an occurrence in a corpus whose first text is that of the given segment.
func (c *corpus) hitAt(first, at, length int) hit {
	p := &c.pieces[sort.Search(len(c.pieces), func(i int) bool { return c.pieces[i].from > at })-1]
	last := c.offset(at + length - 1)
	_, width := readRune(p.Text[last:])
	return hit{piece: p, segment: first + p.number, start: c.offset(at), end: last + width, whole: c.startsWord(at) && c.startsWord(at+length)}
}

// span locates the hit in its segment. A hit in an encoded run is the whole run.
func (h hit) span() verdicts.Span {
	if h.Encoding != "" {
		return verdicts.Span{Segment: h.segment, Start: h.Start, End: h.End}
	}
	return verdicts.Span{Segment: h.segment, Start: h.start, End: h.end}
}
