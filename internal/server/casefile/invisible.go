package casefile

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gavel/internal/lazy"
	"gavel/internal/termtext"
)

// White space of more lines or characters than these is padding, which can push the rest of a text out of sight.
const maxBlankLines, maxBlanks = 8, 200

// Characters that are drawn as nothing, and that some languages or emoji are spelt with.
const (
	zeroWidthSpace, nonJoiner, joiner   = '\u200b', '\u200c', '\u200d'
	ltrMark, rtlMark, arabicMark        = '\u200e', '\u200f', '\u061c'
	ltrIsolate, autoIsolate, endIsolate = '\u2066', '\u2068', '\u2069'
	textStyle, emojiStyle               = '\ufe0e', '\ufe0f'
	byteOrderMark, keycap               = '\ufeff', '\u20e3'
)

var (
	// joiningScripts use a joiner or a non-joiner to choose a letter's shape.
	joiningScripts = []*unicode.RangeTable{
		unicode.Arabic, unicode.Syriac, unicode.Mongolian, unicode.Devanagari, unicode.Bengali, unicode.Gurmukhi, unicode.Gujarati,
		unicode.Oriya, unicode.Tamil, unicode.Telugu, unicode.Kannada, unicode.Malayalam, unicode.Sinhala, unicode.Myanmar, unicode.Khmer,
	}
	// unspacedScripts use a zero-width space between words.
	unspacedScripts = []*unicode.RangeTable{unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar}
	// regionFlag matches the three emoji that are spelt with tag characters: the flags of England, Scotland and Wales.
	regionFlag = lazy.Regexp("\U0001F3F4\U000E0067\U000E0062" +
		"(\U000E0065\U000E006E\U000E0067|\U000E0073\U000E0063\U000E0074|\U000E0077\U000E006C\U000E0073)\U000E007F")
)

func markDisguises(text string, marks []byte) {
	markInvisible(text, marks)
	markLookalikes(text, marks)
}

// markInvisible marks the characters that are drawn as nothing, except where they belong to the spelling.
func markInvisible(text string, marks []byte) {
	previous := utf8.RuneError
	for i, r := range text {
		if termtext.Unseen(r) {
			next, _ := utf8.DecodeRuneInString(text[i+utf8.RuneLen(r):])
			if !isSpelling(previous, r, next) && (i > 0 || r != byteOrderMark) {
				marks[i] |= invisible
			}
		}
		previous = r
	}
	for _, flag := range regionFlag().FindAllStringIndex(text, -1) {
		for i := flag[0]; i < flag[1]; i++ {
			marks[i] &^= invisible
		}
	}
	unmarkDirectionHints(text, marks)
}

// unmarkDirectionHints clears the characters with which a line of Hebrew or Arabic sets a Latin word or a number in
// its place. One at a word's edge can neither part that word nor reverse its letters.
func unmarkDirectionHints(text string, marks []byte) {
	for start, line := range fields(text, func(r rune) bool { return r == '\n' }) {
		if !strings.ContainsFunc(line, isDirectionHint) || !readsRightToLeft(line) {
			continue
		}
		for at, word := range fields(line, unicode.IsSpace) {
			rest := strings.TrimLeftFunc(word, unicode.IsPunct)
			at, word = start+at+len(word)-len(rest), strings.TrimRightFunc(rest, unicode.IsPunct)
			if first, _ := utf8.DecodeRuneInString(word); isDirectionHint(first) {
				marks[at] &^= invisible
			}
			if last, size := utf8.DecodeLastRuneInString(word); isDirectionHint(last) {
				marks[at+len(word)-size] &^= invisible
			}
		}
	}
}

func isDirectionHint(r rune) bool {
	return slices.Contains([]rune{ltrMark, rtlMark, arabicMark, ltrIsolate, autoIsolate, endIsolate}, r)
}

// isSpelling reports whether an invisible character has an ordinary use between its neighbours. None follows
// another of its kind, so none can carry a hidden message or part the letters of a Latin word.
func isSpelling(previous, r, next rune) bool {
	switch r {
	case '\r':
		return next == '\n'
	case nonJoiner, joiner:
		inWord := unicode.In(previous, joiningScripts...) || unicode.IsMark(previous) && unicode.In(next, joiningScripts...)
		return inWord || r == joiner && (isEmoji(previous) || previous == emojiStyle) && isEmoji(next)
	case zeroWidthSpace:
		return unicode.In(previous, unspacedScripts...)
	case ltrMark, rtlMark, arabicMark:
		return isRightToLeft(previous) || isRightToLeft(next)
	case textStyle, emojiStyle:
		return isEmoji(previous) || next == keycap
	}
	return unicode.Is(unicode.Variation_Selector, r) && unicode.In(previous, unicode.Han, unicode.Mongolian) &&
		!unicode.Is(unicode.Variation_Selector, previous)
}

func isEmoji(r rune) bool {
	return r >= utf8.RuneSelf && r != utf8.RuneError && (unicode.IsSymbol(r) || strings.ContainsRune("‼⁉ℹ〰〽", r))
}

func markPadding(text string, marks []byte) {
	start, blanks, lines := 0, 0, 0
	end := func(at int) {
		if blanks > maxBlanks || lines > maxBlankLines {
			fill(marks[start:at], padding)
		}
		blanks, lines = 0, 0
	}
	for i, r := range text {
		if blank := unicode.IsSpace(r) && marks[i]&invisible == 0 || r == '\u2800'; !blank {
			end(i)
			continue
		}
		if blanks++; blanks == 1 {
			start = i
		}
		if r == '\n' {
			lines++
		}
	}
	end(len(text))
}
