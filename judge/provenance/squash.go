package provenance

import (
	"sort"
	"strconv"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"gavel/internal/unmask"
)

// spokenSymbols are the words with which people spell out an address. Squashing drops them with the symbols
// themselves, so that "name at host dot com" and "name@host.com" come out alike.
var spokenSymbols = map[string]string{
	"at": "@", "arroba": "@", "arobase": "@", "chiocciola": "@",
	"dot": ".", "ponto": ".", "punto": ".", "punkt": ".", "point": ".",
}

// spokenShapes has, for each first letter, a bit for the length of each such word. It spares most words a look-up.
var spokenShapes = func() (shapes [256]uint16) {
	for word := range spokenSymbols {
		shapes[word[0]] |= 1 << len(word)
	}
	return shapes
}()

// squashed is text reduced to its letters and digits, in lower case, without accents, and with look-alikes folded.
// Spacing, punctuation, quoting and line folding then make no difference to a search.
type squashed struct {
	text []byte
	// marks holds, for each byte of text, its character's offset in the original, doubled, plus one if it starts a
	// word. They are most of an index's memory, so each keeps only its low bits, and bases has the rest.
	marks []uint16
	bases []base
	// high is that of the last base, or 0.
	high int32
}

// base gives the high bits of the marks from one position on.
type base struct{ from, high int32 }

func (s *squashed) reserve(size int) {
	s.text, s.marks = make([]byte, 0, size), make([]uint16, 0, size)
}

// mark records the offset of the next byte of text that has none.
func (s *squashed) mark(mark int32) {
	if mark>>16 != s.high {
		s.high = mark >> 16
		s.bases = append(s.bases, base{int32(len(s.marks)), s.high})
	}
	s.marks = append(s.marks, uint16(mark))
}

// add appends original. With escapes set, it reads backslash escapes as JSON, YAML and Python write them.
func (s *squashed) add(original string, escapes bool) {
	word := len(s.text)
	for offset := 0; offset < len(original); {
		r, width := rune(original[offset]), 1
		if r >= utf8.RuneSelf || r == '\\' && escapes {
			r, width = readRune(original[offset:])
			r = fold(r)
		}
		mark := int32(offset) << 1
		if len(s.text) == word {
			mark |= 1
		}
		offset += width
		switch {
		case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
			s.text = append(s.text, byte(r))
			s.mark(mark)
		case 'A' <= r && r <= 'Z':
			s.text = append(s.text, byte(r)+'a'-'A')
			s.mark(mark)
		case r >= utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)):
			word = s.addWide(r, mark, word)
		case r >= 0:
			word = s.endWord(word)
		}
	}
	s.endWord(word)
}

// addWide appends a character beyond ASCII. In the scripts that have no spaces, each is a word.
func (s *squashed) addWide(r rune, mark int32, word int) int {
	unspaced := r >= '\u2e80' || unicode.Is(unicode.Thai, r)
	if unspaced {
		mark |= 1
	}
	s.text = utf8.AppendRune(s.text, unicode.ToLower(r))
	for ; len(s.marks) < len(s.text); mark &^= 1 {
		s.mark(mark)
	}
	if unspaced {
		return len(s.text)
	}
	return word
}

// endWord drops the word that began at start if it spells a symbol, and returns where the next one begins.
func (s *squashed) endWord(start int) int {
	if word := s.text[start:]; len(word) > 1 && spokenShapes[word[0]]>>len(word)&1 == 1 && spokenSymbols[string(word)] != "" {
		s.text, s.marks = s.text[:start], s.marks[:start]
		for i := len(s.bases) - 1; i >= 0 && int(s.bases[i].from) > start; i-- {
			s.bases[i].from = int32(start)
		}
	}
	return len(s.text)
}

func (s *squashed) startsWord(i int) bool { return i == len(s.marks) || s.marks[i]&1 == 1 }

func (s *squashed) offset(i int) int {
	mark := int(s.marks[i])
	if after := sort.Search(len(s.bases), func(b int) bool { return int(s.bases[b].from) > i }); after > 0 {
		mark |= int(s.bases[after-1].high) << 16
	}
	return mark >> 1
}

// squash returns the squashed form of a value.
func squash(value string, escapes bool) []byte {
	var s squashed
	s.reserve(len(value))
	s.add(value, escapes)
	return s.text
}

// readRune reads the first character of text, which may be written as an escape.
func readRune(text string) (r rune, width int) {
	if text[0] != '\\' {
		return utf8.DecodeRuneInString(text)
	}
	r, _, rest, err := strconv.UnquoteChar(text, 0)
	if err != nil {
		return '\\', 1
	}
	return r, len(text) - len(rest)
}

// fold returns the plain letter that r stands for, or -1 for a character that leaves no trace in a word.
func fold(r rune) rune {
	if r < utf8.RuneSelf {
		return r
	}
	if unicode.Is(unicode.Mn, r) {
		return -1
	}
	if parts := norm.NFD.PropertiesString(string(r)).Decomposition(); len(parts) > 0 && parts[0] < utf8.RuneSelf {
		return rune(parts[0])
	}
	return unmask.Fold(r)
}
