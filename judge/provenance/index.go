package provenance

import (
	"bytes"
	"index/suffixarray"
	"iter"
	"slices"
	"sort"
	"sync"

	"gavel/proposals"
)

const (
	// plainScans is the work, in scans of the whole text, beyond which a suffix array repays its cost. It keeps a
	// call with thousands of values linear.
	plainScans = 256
	// The work of probing a filter and of examining a hit, as bytes scanned.
	probeWork, hitWork = 32, 256
	// maxCandidates bounds the hits that one search in the suffix array examines.
	maxCandidates = 256
)

// index searches some of a context's texts for one call.
type index struct {
	windows []window
	// size is the length of all their text, and work what searching it has cost so far.
	size, work int
	// suffixes covers the windows' text, joined, in which each begins at its starts.
	suffixes *suffixarray.Index
	starts   []int
}

// What a retained segment keeps for its text, and for its call's arguments.
type (
	textWindows     []window
	argumentWindows []window
)

// indexTexts indexes the text of the sources that keep accepts.
func indexTexts(sources []Source, keep func(i int) bool) *index {
	return indexSources[textWindows](sources, keep, func(s *proposals.Segment) string { return s.Text })
}

// indexArguments indexes what the agent passed to its earlier calls, under the segments of their results.
func indexArguments(sources []Source) *index {
	return indexSources[argumentWindows](sources, func(i int) bool { return sources[i].Call != nil },
		func(s *proposals.Segment) string { return string(s.Call.Arguments) })
}

// indexSources reuses what a task's segments have kept. A context that is seen once is not worth filters.
func indexSources[W ~[]window](sources []Source, keep func(i int) bool, text func(*proposals.Segment) string) *index {
	if len(sources) == 0 || !sources[0].Retained() {
		texts := make([]string, len(sources))
		for i := range sources {
			if keep(i) {
				texts[i] = text(sources[i].Segment)
			}
		}
		return indexPlain(texts...)
	}
	x := &index{}
	compute := func(s *proposals.Segment) W { return filteredWindows(newCorpus(text(s))) }
	for i := range sources {
		if !keep(i) {
			continue
		}
		for _, w := range proposals.Derive(sources[i].Segment, compute) {
			w.first = int32(i)
			x.windows, x.size = append(x.windows, w), x.size+int(w.to-w.from)
		}
	}
	return x
}

func indexPlain(texts ...string) *index {
	c := newCorpus(texts...)
	return &index{windows: []window{{corpus: c, to: int32(len(c.text))}}, size: len(c.text)}
}

func indexOnce(sources []Source, keep func(Source) bool) func() *index {
	return sync.OnceValue(func() *index { return indexTexts(sources, func(i int) bool { return keep(sources[i]) }) })
}

// find yields the occurrences of a squashed value, in order.
func (x *index) find(needle []byte) iter.Seq[hit] { return x.search(needle, false) }

// search can leave out the occurrences that begin in the middle of a word, which for a short value are most.
func (x *index) search(needle []byte, wordStart bool) iter.Seq[hit] {
	return func(yield func(hit) bool) {
		if len(needle) == 0 || x.size == 0 {
			return
		}
		found := func(w *window, at int) bool {
			return wordStart && !w.corpus.startsWord(at) || yield(w.corpus.hitAt(int(w.first), at, len(needle)))
		}
		if x.work > plainScans*max(x.size, windowBytes) {
			x.lookUp(needle, found)
		} else {
			x.scan(needle, found)
		}
	}
}

func (x *index) scan(needle []byte, found func(*window, int) bool) {
	hashes := probes(make([]uint32, 0, 2*probedBytes), needle)
	for i := range x.windows {
		w := &x.windows[i]
		if x.work += probeWork; !w.mayHold(hashes) {
			continue
		}
		text := w.corpus.text[:min(int(w.to)+len(needle)-1, len(w.corpus.text))]
		x.work += len(text) - int(w.from)
		for from := int(w.from); from < len(text); {
			at := bytes.Index(text[from:], needle)
			if at < 0 {
				break
			}
			if x.work += hitWork; !found(w, from+at) {
				return
			}
			// Stepping on by a share of a long needle keeps repetitive text from taking quadratic time.
			from += at + 1 + len(needle)/16
		}
	}
}

func (x *index) lookUp(needle []byte, found func(*window, int) bool) {
	if x.suffixes == nil {
		joined := make([]byte, 0, x.size)
		for _, w := range x.windows {
			x.starts = append(x.starts, len(joined))
			joined = append(joined, w.corpus.text[w.from:w.to]...)
		}
		x.suffixes = suffixarray.New(joined)
	}
	offsets := x.suffixes.Lookup(needle, maxCandidates)
	slices.Sort(offsets)
	for _, at := range offsets {
		i := sort.SearchInts(x.starts, at+1) - 1
		if w := &x.windows[i]; !found(w, int(w.from)+at-x.starts[i]) {
			return
		}
	}
}

// matches yields the hits that resemble the target.
func (x *index) matches(t target) iter.Seq[hit] {
	return func(yield func(hit) bool) {
		for _, needle := range t.needles {
			for h := range x.search(needle, t.number == "" && len(t.needles[0]) < distinctive) {
				if t.resembles(&h) && !yield(h) {
					return
				}
			}
		}
	}
}
