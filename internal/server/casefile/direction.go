package casefile

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/bidi"

	"gavel/internal/lazy"
)

var quotation = lazy.Regexp(`"(?:[^"\\]|\\.)*"`)

// markRightToLeft marks the lines that read from right to left. In a line of JSON or code, whose only such letters
// are in quotes, it marks those strings instead. A browser would go by the first letter, which may be a Latin name's.
func markRightToLeft(text string, marks []byte) {
	for start, line := range fields(text, func(r rune) bool { return r == '\n' }) {
		if !strings.ContainsFunc(line, isRightToLeft) {
			continue
		}
		parts := [][]int{{0, len(line)}}
		if !strings.ContainsFunc(quotation().ReplaceAllString(line, ""), isRightToLeft) {
			parts = quotation().FindAllStringIndex(line, -1)
		}
		for _, part := range parts {
			if readsRightToLeft(line[part[0]:part[1]]) {
				fill(marks[start+part[0]:start+part[1]], rightToLeft)
			}
		}
	}
}

// readsRightToLeft goes by the first letters of most words, and in a tie by that of the first.
func readsRightToLeft(text string) bool {
	lead, first := 0, 0
	for word := range strings.FieldsSeq(text) {
		letters := strings.TrimLeftFunc(word, func(r rune) bool { return !unicode.IsLetter(r) })
		if letters == "" {
			continue
		}
		vote := -1
		if strings.IndexFunc(letters, isRightToLeft) == 0 {
			vote = 1
		}
		if lead += vote; first == 0 {
			first = vote
		}
	}
	return 2*lead+first > 0
}

func isRightToLeft(r rune) bool {
	if r < '\u0590' || r == rtlMark || r == arabicMark {
		return false
	}
	properties, _ := bidi.LookupRune(r)
	return properties.Class() == bidi.R || properties.Class() == bidi.AL
}
