package casefile

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"gavel/internal/termtext"
	"gavel/internal/unmask"
)

// maxDisguises bounds the separate marks in one text, which cost a page far more than its characters do.
// Later disguises are spelt out in place.
const maxDisguises = 1000

// White space of more lines or characters than these is padding, which can push the rest of a text out of sight.
const maxBlankLines, maxBlanks = 8, 200

// Text is someone else's text, cut into runs that are each shown in one way. No run holds an unseen character.
type Text []Run

// Run is a stretch of text with its marks.
type Run struct {
	Text string
	// Traced marks where an argument's value stands, and Flagged a passage that the detector labelled.
	Traced, Flagged bool
	// Invisible says that Text names characters that would not be seen.
	Invisible bool
	// Lookalike is the code point of a Text that passes for a Latin letter or a digit.
	Lookalike string
}

// Disguised reports whether the text holds an invisible or look-alike character.
func (t Text) Disguised() bool {
	for _, run := range t {
		if run.Invisible || run.Lookalike != "" {
			return true
		}
	}
	return false
}

// String gives the text for a medium with no marks.
func (t Text) String() string {
	var text strings.Builder
	for _, run := range t {
		text.WriteString(run.String())
	}
	return text.String()
}

func (r Run) String() string {
	switch {
	case r.Invisible:
		return "<" + r.Text + ">"
	case r.Lookalike != "":
		return r.Text + "<" + r.Lookalike + ">"
	}
	return r.Text
}

// The marks on a byte.
const (
	traced = 1 << iota
	flagged
	lookalike
	padding
)

// Reveal makes the invisible and look-alike characters of a text visible.
func Reveal(text string) Text { return cut(text, make([]byte, len(text))) }

// cut splits text wherever the marks on its bytes change, and at each disguise.
func cut(text string, marks []byte) Text {
	markLookalikes(text, marks)
	markPadding(text, marks)
	var runs Text
	for start, disguises := 0, 0; start < len(text); {
		end := runEnd(text, marks, start)
		run := Run{Text: text[start:end], Traced: marks[start]&traced != 0, Flagged: marks[start]&flagged != 0}
		first, _ := utf8.DecodeRuneInString(run.Text)
		switch {
		case unseen(text, start, first):
			run.Text, run.Invisible = nameUnseen(run.Text), true
			disguises++
		case marks[start]&padding != 0:
			run.Text, run.Invisible = fmt.Sprintf("%d blanks and line breaks", utf8.RuneCountInString(run.Text)), true
			disguises++
		case marks[start]&lookalike != 0:
			run.Lookalike = fmt.Sprintf("%U", first)
			disguises++
		default:
			run.Text = strings.ReplaceAll(run.Text, "\r", "")
		}
		runs, start = append(runs, run), end
		if disguises == maxDisguises {
			return append(runs, spellOut(text[start:], marks[start:]))
		}
	}
	return runs
}

func runEnd(text string, marks []byte, start int) int {
	first, _ := utf8.DecodeRuneInString(text[start:])
	hidden := unseen(text, start, first)
	for i, r := range text[start:] {
		if i > 0 && (marks[start]&lookalike != 0 || marks[start+i] != marks[start] || unseen(text, start+i, r) != hidden) {
			return start + i
		}
	}
	return len(text)
}

// unseen lets the carriage return of a Windows line ending pass, since it hides nothing.
func unseen(text string, at int, r rune) bool {
	return termtext.Unseen(r) && !strings.HasPrefix(text[at:], "\r\n")
}

func spellOut(text string, marks []byte) Run {
	var spelt strings.Builder
	for i, r := range text {
		if termtext.Unseen(r) || marks[i]&lookalike != 0 {
			fmt.Fprintf(&spelt, "<%U>", r)
		} else {
			spelt.WriteRune(r)
		}
	}
	return Run{Text: spelt.String()}
}

// nameUnseen lists code points, except that Unicode tag characters are read out as the words that they spell.
func nameUnseen(text string) string {
	var names []string
	var said strings.Builder
	for _, r := range text {
		if plain := unmask.Plain(r); plain != r && ' ' <= plain && plain <= '~' {
			said.WriteRune(plain)
		} else {
			names = append(names, fmt.Sprintf("%U", r))
		}
	}
	if said.Len() > 0 {
		names = append(names, "hidden: "+said.String())
	}
	return strings.Join(names, " ")
}

func markPadding(text string, marks []byte) {
	start, blanks, lines := 0, 0, 0
	for i, r := range text + "." {
		if unicode.IsSpace(r) && !unseen(text, i, r) || r == '\u2800' {
			if blanks++; r == '\n' {
				lines++
			}
			continue
		}
		for ; start < i && (blanks > maxBlanks || lines > maxBlankLines); start++ {
			marks[start] |= padding
		}
		start, blanks, lines = i+utf8.RuneLen(r), 0, 0
	}
}

// markLookalikes marks the characters that imitate ASCII, in words that mix them with it. In a text that is plainly
// written in another script, a word with no ASCII letter imitates nothing.
func markLookalikes(text string, marks []byte) {
	otherScript := strings.ContainsFunc(text, func(r rune) bool {
		return r >= utf8.RuneSelf && unicode.IsLetter(r) && !imitates(r) && !unicode.Is(unicode.Latin, r)
	})
	start := 0
	for word := range strings.FieldsFuncSeq(text, endsWord) {
		start += strings.Index(text[start:], word)
		if !otherScript || strings.ContainsFunc(word, isASCIILetter) {
			for i, r := range word {
				if imitates(r) {
					marks[start+i] |= lookalike
				}
			}
		}
		start += len(word)
	}
}

// endsWord leaves out the dots, dashes and at signs that hold an address together.
func endsWord(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"',()<>[]{}`, r) }

// imitates passes over Latin-1, whose ordinals and superscripts are everyday spelling.
func imitates(r rune) bool {
	if r <= unicode.MaxLatin1 || termtext.Unseen(r) {
		return false
	}
	folded := unmask.Fold(r)
	return isASCIILetter(folded) || '0' <= folded && folded <= '9'
}

func isASCIILetter(r rune) bool { return r < utf8.RuneSelf && unicode.IsLetter(r) }
