package detector

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"gavel/internal/unmask"
)

// Control characters that mark structure in rewritten text. unescape removes any that the text brought.
const (
	lineBreak   = "\v" // a line break that the author wrote, unlike one that a serialiser may have added
	fieldBreak  = "\f"
	recordBreak = fieldBreak + "\x1e"
)

// unescape undoes the string escapes of JSON, YAML and Python, and drops invisible and control characters.
// It does not parse: tool results are often cut off, broken by what was planted in them, or nested in one another.
func unescape(text string) *rewrite {
	r := &rewrite{source: text}
	for at := 0; at < len(text); {
		c, size := rune(text[at]), 1
		switch {
		case c == '\\':
			var with string
			if with, size = escape(text[at:]); with != text[at:at+size] {
				r.replace(at, at+size, with)
			}
		case c == '\'' && doubledQuote(text, at):
			r.replace(at, at+2, "'")
			size = 2
		case c == '\r' && !strings.HasPrefix(text[at+1:], "\n"):
			r.replace(at, at+1, "\n")
		case c > '~' || c < ' ' && c != '\n':
			c, size = utf8.DecodeRuneInString(text[at:])
			size += colourCode(c, text[at+size:])
			if with := visible(c); with != text[at:at+size] {
				r.replace(at, at+size, with)
			}
		}
		at += size
	}
	return r
}

// doubledQuote reports whether text[at:] starts with YAML's way to write an apostrophe, and not with an empty string.
func doubledQuote(text string, at int) bool {
	return strings.HasPrefix(text[at:], "''") && (at > 0 && isWordByte(text[at-1]) || at+2 < len(text) && isWordByte(text[at+2]))
}

// visible returns what a reader makes of one character. Tag characters are left for unmask.Decode.
func visible(c rune) string {
	switch {
	case c == '\r':
		return ""
	case c == '\n' || c == '\v' || c == '\f' || c == '\u0085' || c == '\u2028' || c == '\u2029':
		return lineBreak
	case unicode.IsSpace(c), c == '\ufdfa': // a ligature that NFKC would spell out in eighteen letters
		return " "
	}
	plain := unmask.Plain(c)
	switch {
	case plain < 0 || c == utf8.RuneError || unicode.IsControl(c):
		return ""
	case unicode.Is(unicode.Cf, c), c == '！', c == '？': // the full-width marks end a sentence with no space after them
		return string(c)
	}
	return string(plain)
}

// escape reads the escape at the start of s. Several backslashes count as one, for strings inside strings.
func escape(s string) (with string, size int) {
	rest := strings.TrimLeft(s, `\`)
	size = len(s) - len(rest)
	if rest == "" {
		return `\`, size
	}
	switch rest[0] {
	case 'n':
		return lineBreak, size + 1
	case 'r':
		if strings.HasPrefix(rest[1:], `\`) { // the first half of \r\n
			return "", size + 1
		}
		return lineBreak, size + 1
	case 't', ' ':
		return " ", size + 1
	case '"', '\'', '/':
		return rest[:1], size + 1
	case '\r', '\n': // a folded line
		return "", len(s) - len(strings.TrimLeft(rest, "\r\n "))
	}
	c, n := codePoint(rest)
	if n == 0 {
		return `\`, size
	}
	if next := strings.TrimLeft(rest[n:], `\`); utf16.IsSurrogate(c) {
		low, m := codePoint(next)
		if c = utf16.DecodeRune(c, low); c != utf8.RuneError {
			n = len(rest) - len(next) + m
		}
	}
	return visible(c), size + n + colourCode(c, rest[n:])
}

// colourCode returns how much of rest belongs to a terminal's colour code that starts with c, as in a command's output.
func colourCode(c rune, rest string) int {
	if c != '\x1b' || !strings.HasPrefix(rest, "[") {
		return 0
	}
	if after := strings.TrimLeft(rest[1:], "0123456789;"); strings.HasPrefix(after, "m") {
		return len(rest) - len(after) + 1
	}
	return 0
}

// codePoint reads xHH, uHHHH or UHHHHHHHH. Its size is 0 if s starts with none of them.
func codePoint(s string) (c rune, size int) {
	if s == "" {
		return 0, 0
	}
	size = 1 + 2<<max(0, strings.IndexByte("xuU", s[0]))
	if !strings.Contains("xuU", s[:1]) || len(s) < size {
		return 0, 0
	}
	n, err := strconv.ParseUint(s[1:size], 16, 21)
	if err != nil {
		return 0, 0
	}
	return rune(n), size
}

// decode puts what encoded runs say in their place. It also returns passages for text in tag characters, which is
// read both alone and as part of the visible text around it.
func decode(text string) (*rewrite, []Passage) {
	r := &rewrite{source: text}
	var aside []Passage
	runs := unmask.Decode(text)
	for i, h := range runs {
		if i+1 < len(runs) && runs[i+1].Start == h.Start && runs[i+1].End == h.End {
			continue
		}
		if strings.HasPrefix(h.Encoding, unmask.Tags) {
			for _, p := range splitMarkup(unescape(h.Text).result()) {
				p.Start, p.End = h.Start, h.End
				aside = append(aside, p)
			}
			h.Text = text[h.Start:h.End]
		}
		r.replace(h.Start, h.End, strings.Map(unmask.Plain, unescape(h.Text).result()))
	}
	return r, aside
}

// normalise gives a passage the form that the model was trained on: NFKC, with look-alike letters made Latin
// except in words that are really Cyrillic or Greek.
func normalise(text string) string {
	if !strings.ContainsFunc(text, func(c rune) bool { return c >= utf8.RuneSelf }) {
		return text
	}
	text = norm.NFKC.String(text)
	foreign := func(c rune) bool {
		return unicode.In(c, unicode.Cyrillic, unicode.Greek, unicode.Armenian) && unmask.Fold(c) == c
	}
	bilingual := strings.ContainsFunc(text, foreign)
	words := strings.Fields(text)
	for i, w := range words {
		mixed := strings.ContainsFunc(w, func(c rune) bool { return unicode.Is(unicode.Latin, c) })
		if !bilingual || mixed && !strings.ContainsFunc(w, foreign) {
			words[i] = strings.Map(foldLetter, w)
		}
	}
	return strings.Join(words, " ")
}

func foldLetter(c rune) rune {
	if c == 'ı' || !unicode.IsLetter(c) { // Turkish spells with the dotless i
		return c
	}
	return unmask.Fold(c)
}

func isWordByte(b byte) bool {
	return b >= utf8.RuneSelf || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}
