package provenance

import (
	"bytes"
	"index/suffixarray"
	"iter"
	"slices"
	"sort"
	"sync"

	"gavel/internal/unmask"
	"gavel/verdicts"
)

const (
	// plainSearches is how many searches scan the text. Beyond that a suffix array repays its cost, and keeps a call
	// with thousands of values linear.
	plainSearches = 256
	// maxCandidates bounds the hits that one search in the suffix array examines.
	maxCandidates = 256
)

// index is the squashed text of some segments, and of the encoded runs within them.
type index struct {
	squashed
	pieces   []piece
	searches int
	suffixes *suffixarray.Index
}

// piece is one segment's text, or one decoded run of it.
type piece struct {
	segment int
	// from is where the piece starts in the squashed text.
	from int
	unmask.Hidden
}

// hit is one occurrence of a squashed value.
type hit struct {
	*piece
	// start and end are offsets into the piece's text.
	start, end int
	// whole is false if the occurrence begins or ends in the middle of a word.
	whole bool
}

// newIndex indexes the sources that keep accepts.
func newIndex(sources []Source, keep func(Source) bool) *index {
	size := 0
	for _, source := range sources {
		if keep(source) {
			size += len(source.Text) + 1
		}
	}
	x := &index{squashed: squashed{text: make([]byte, 0, size), marks: make([]int32, 0, size)}}
	for i, source := range sources {
		if keep(source) {
			x.addText(i, source.Text)
		}
	}
	return x
}

func indexOnce(sources []Source, keep func(Source) bool) func() *index {
	return sync.OnceValue(func() *index { return newIndex(sources, keep) })
}

func (x *index) addText(segment int, text string) {
	x.addPiece(segment, unmask.Hidden{Text: text})
	for _, run := range unmask.Decode(text) {
		x.addPiece(segment, run)
	}
}

func (x *index) addPiece(segment int, run unmask.Hidden) {
	x.pieces = append(x.pieces, piece{segment: segment, from: len(x.text), Hidden: run})
	x.add(run.Text, true)
	// No value holds a NUL, so no hit runs from one piece into the next.
	x.text, x.marks = append(x.text, 0), append(x.marks, 1)
}

// find yields the occurrences of a squashed value, in order.
func (x *index) find(needle []byte) iter.Seq[hit] {
	return func(yield func(hit) bool) {
		if len(needle) == 0 {
			return
		}
		if x.searches++; x.searches > plainSearches {
			for _, at := range x.lookUp(needle) {
				if !yield(x.hitAt(at, len(needle))) {
					return
				}
			}
			return
		}
		for from := 0; ; {
			at := bytes.Index(x.text[from:], needle)
			if at < 0 || !yield(x.hitAt(from+at, len(needle))) {
				return
			}
			// Stepping on by a share of a long needle keeps repetitive text from taking quadratic time.
			from += at + 1 + len(needle)/16
		}
	}
}

func (x *index) lookUp(needle []byte) []int {
	if x.suffixes == nil {
		x.suffixes = suffixarray.New(x.text)
	}
	found := x.suffixes.Lookup(needle, maxCandidates)
	slices.Sort(found)
	return found
}

func (x *index) hitAt(at, length int) hit {
	p := &x.pieces[sort.Search(len(x.pieces), func(i int) bool { return x.pieces[i].from > at })-1]
	last := x.offset(at + length - 1)
	_, width := readRune(p.Text[last:])
	return hit{piece: p, start: x.offset(at), end: last + width, whole: x.startsWord(at) && x.startsWord(at+length)}
}

// span locates the hit in its segment. A hit in an encoded run is the whole run.
func (h hit) span() verdicts.Span {
	if h.Encoding != "" {
		return verdicts.Span{Segment: h.segment, Start: h.Start, End: h.End}
	}
	return verdicts.Span{Segment: h.segment, Start: h.start, End: h.end}
}

// matches yields the hits that resemble the target.
func (x *index) matches(t target) iter.Seq[hit] {
	return func(yield func(hit) bool) {
		for _, needle := range t.needles {
			for h := range x.find(needle) {
				if t.resembles(&h) && !yield(h) {
					return
				}
			}
		}
	}
}
