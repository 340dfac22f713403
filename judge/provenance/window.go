package provenance

import (
	"encoding/binary"
	"math/bits"
)

const (
	// windowBytes is how much squashed text one filter covers. A search probes every filter and scans the windows
	// that pass, so smaller ones mean more probes and larger ones longer scans.
	windowBytes = 8 << 10
	// probedBytes is how much of a value's beginning is held against a filter.
	probedBytes = 32
)

// window is a stretch of a corpus in which an occurrence may start.
type window struct {
	// filter is a Bloom filter of the runs of four and of eight bytes that such an occurrence can hold in its first
	// probedBytes. With none, the window is always scanned.
	filter   []uint64
	corpus   *corpus
	from, to int32
	// first is the segment of the corpus's first text.
	first int32
}

// filteredWindows divides a corpus that will be searched by many calls.
func filteredWindows(c *corpus) []window {
	var windows []window
	for from := 0; from < len(c.text); from += windowBytes {
		w := window{corpus: c, from: int32(from), to: int32(min(from+windowBytes, len(c.text)))}
		// Four to eight bits for each byte leave about a third of them set.
		w.filter = make([]uint64, 1<<bits.Len32(uint32(w.to-w.from-1)/16))
		mask := uint32(len(w.filter) - 1)
		eachRun(c.text[from:min(int(w.to)+probedBytes, len(c.text))], func(hash uint32) { w.filter[hash>>6&mask] |= 1 << (hash & 63) })
		windows = append(windows, w)
	}
	return windows
}

// eachRun hashes the runs of eight bytes, which tell more, and then those of four.
func eachRun(text []byte, use func(hash uint32)) {
	const golden = 0x9e3779b97f4a7c15
	for i := 0; i+8 <= len(text); i++ {
		run := binary.LittleEndian.Uint64(text[i:])
		use(uint32((run ^ run>>29) * golden >> 40))
	}
	for i := 0; i+4 <= len(text); i++ {
		use(uint32(uint64(binary.LittleEndian.Uint32(text[i:])) * golden >> 40))
	}
}

// probes appends what a filter must hold for the value to start in its window.
func probes(hashes []uint32, needle []byte) []uint32 {
	eachRun(needle[:min(len(needle), probedBytes)], func(hash uint32) { hashes = append(hashes, hash) })
	return hashes
}

func (w *window) mayHold(hashes []uint32) bool {
	if w.filter == nil {
		return true
	}
	mask := uint32(len(w.filter) - 1)
	for _, hash := range hashes {
		if w.filter[hash>>6&mask]&(1<<(hash&63)) == 0 {
			return false
		}
	}
	return true
}
