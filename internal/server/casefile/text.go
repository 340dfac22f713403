package casefile

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"gavel/internal/termtext"
	"gavel/internal/unmask"
)

// maxDisguises bounds the separate marks in one text, which cost a page far more than its characters do.
// Later disguises are spelt out in place.
const maxDisguises = 1000

// A text with more lines or bytes than these is folded at first.
const foldLines, foldBytes = 12, 1200

// Text is someone else's text, cut into runs that are each shown in one way. No run hides a character.
type Text []Run

// Run is a stretch of text with its marks.
type Run struct {
	Text string
	// Traced marks where an argument's value stands, and Flagged a passage that the detector labelled.
	Traced, Flagged bool
	// Anchors name the traced spans that start here, for links to them.
	Anchors []string
	// Invisible says that Text names characters that would not be seen.
	Invisible bool
	// Lookalike is the code point of a Text that passes for a Latin letter or a digit.
	Lookalike string
	// StartsRTL and EndsRTL bound a line or a quotation that reads from right to left.
	StartsRTL, EndsRTL bool

	// offset is where the run starts in the text that was cut.
	offset int
}

// Disguised reports whether the text holds an invisible or look-alike character.
func (t Text) Disguised() bool {
	return slices.ContainsFunc(t, func(r Run) bool { return r.Invisible || r.Lookalike != "" })
}

// Lines counts the text's lines.
func (t Text) Lines() int { return strings.Count(strings.TrimSuffix(t.String(), "\n"), "\n") + 1 }

// Long reports whether the text would push what follows it out of sight.
func (t Text) Long() bool { return t.Lines() > foldLines || len(t.String()) > foldBytes }

// String gives the text for a medium with no marks.
func (t Text) String() string {
	if len(t) == 1 {
		return t[0].String()
	}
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
	invisible
	padding
	rightToLeft
)

// Reveal makes the invisible and look-alike characters of a text visible.
func Reveal(text string) Text { return cut(text, make([]byte, len(text))) }

// cut splits text wherever the marks on its characters change, and at each look-alike.
func cut(text string, marks []byte) (runs Text) {
	markDisguises(text, marks)
	markPadding(text, marks)
	markRightToLeft(text, marks)
	inRTL, disguises := false, 0
	for start := 0; start < len(text); {
		end, mark := runEnd(text, marks, start), marks[start]
		run := Run{Text: text[start:end], Traced: mark&traced != 0, Flagged: mark&flagged != 0, offset: start}
		run.StartsRTL = mark&rightToLeft != 0 && !inRTL
		inRTL = mark&rightToLeft != 0 && end < len(text) && marks[end]&rightToLeft != 0
		run.EndsRTL = mark&rightToLeft != 0 && !inRTL
		switch {
		case mark&invisible != 0:
			run.Text, run.Invisible = nameInvisible(run.Text), true
		case mark&padding != 0:
			run.Text, run.Invisible = fmt.Sprintf("%d blanks and line breaks", utf8.RuneCountInString(run.Text)), true
		case mark&lookalike != 0:
			run.Lookalike = fmt.Sprintf("%U", []rune(run.Text)[0])
		default:
			run.Text = strings.ReplaceAll(run.Text, "\r", "")
		}
		runs, start = append(runs, run), end
		if mark&(invisible|padding|lookalike) != 0 {
			disguises++
		}
		if disguises == maxDisguises {
			return append(runs, Run{Text: spellOut(text[start:], marks[start:]), EndsRTL: inRTL, offset: start})
		}
	}
	return runs
}

func runEnd(text string, marks []byte, start int) int {
	for i := range text[start:] {
		if i > 0 && (marks[start]&lookalike != 0 || marks[start+i] != marks[start]) {
			return start + i
		}
	}
	return len(text)
}

func spellOut(text string, marks []byte) string {
	var spelt strings.Builder
	for i, r := range text {
		if termtext.Unseen(r) || marks[i]&lookalike != 0 {
			fmt.Fprintf(&spelt, "<%U>", r)
		} else {
			spelt.WriteRune(r)
		}
	}
	return spelt.String()
}

// nameInvisible lists code points, except that Unicode tag characters are read out as the words that they spell.
func nameInvisible(text string) string {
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

func fill(marks []byte, mark byte) {
	for i := range marks {
		marks[i] |= mark
	}
}
