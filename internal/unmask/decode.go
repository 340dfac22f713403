package unmask

import (
	"html"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The encodings that Decode undoes.
const (
	Base64   = "base64"
	Hex      = "hex"
	Percent  = "percent"
	Entities = "html-entities"
	Tags     = "unicode-tags"
)

// maxDepth bounds how many encodings inside one another are undone, which keeps the time linear.
const maxDepth = 4

// Hidden is an encoded run of a text.
type Hidden struct {
	// Start and End are the run's byte offsets.
	Start, End int
	// Encoding names the disguise. Nested ones are joined by "+", the outermost first.
	Encoding string
	// Text is what the run says.
	Text string
}

// Decode finds the runs of text that decode to something readable, in order. Runs do not overlap, except that a run
// with further encodings inside is repeated for each level, the most fully decoded last.
func Decode(text string) []Hidden {
	var all []Hidden
	for _, h := range outermost(text) {
		all = append(all, h)
		for range maxDepth - 1 {
			inner := outermost(h.Text)
			if len(inner) == 0 {
				break
			}
			h.Encoding += "+" + inner[0].Encoding
			h.Text = substitute(h.Text, inner)
			all = append(all, h)
		}
	}
	return all
}

func substitute(text string, runs []Hidden) string {
	var out strings.Builder
	done := 0
	for _, h := range runs {
		out.WriteString(text[done:h.Start])
		out.WriteString(h.Text)
		done = h.End
	}
	return out.String() + text[done:]
}

// outermost undoes one level of encoding.
func outermost(text string) []Hidden {
	var found []Hidden
	done := 0
	for _, h := range tagRuns(text) {
		found = append(escapedWords(found, text[:h.Start], done), h)
		done = h.End
	}
	return escapedWords(found, text, done)
}

// tagRuns reads Unicode tag characters. Those a few characters apart are one run, so that scattering them among
// visible letters hides nothing.
func tagRuns(text string) []Hidden {
	const lead, maxGap = "\xf3\xa0", 16 // every tag character starts with these two bytes
	var found []Hidden
	for at := 0; ; {
		skip := strings.Index(text[at:], lead)
		if skip < 0 {
			return found
		}
		start, end := at+skip, at+skip+len(lead)
		var said []byte
		for i, r := range text[start:] {
			if isTag(r) {
				said, end = append(said, byte(r-tagBase)), start+i+utf8.RuneLen(r)
			} else if start+i-end > maxGap {
				break
			}
		}
		if len(said) > 0 {
			found = append(found, Hidden{start, end, Tags, string(said)})
		}
		at = end
	}
}

// escapedWords appends the words of text[from:] that hold percent escapes or entities, and the base64 and hex between them.
func escapedWords(found []Hidden, text string, from int) []Hidden {
	const delimiters = " \t\r\n\"'<>"
	for at := from; ; {
		skip := strings.IndexAny(text[at:], "%&")
		if skip < 0 {
			return digitRuns(found, text, from)
		}
		start, end := at+strings.LastIndexAny(text[at:at+skip], delimiters)+1, len(text)
		if n := strings.IndexAny(text[at+skip:], delimiters); n >= 0 {
			end = at + skip + n
		}
		if encoding, said := unescapeWord(text[start:end]); encoding != "" {
			found = append(digitRuns(found, text[:start], from), Hidden{start, end, encoding, said})
			from = end
		}
		at = end
	}
}

func unescapeWord(word string) (encoding, said string) {
	if said := unescapePercent(word); said != word && readable(said) {
		return Percent, said
	}
	// Without a semicolon or a number sign, "&copy=1" in a URL would pass for an entity.
	if said := html.UnescapeString(word); said != word && strings.ContainsAny(word, ";#") {
		return Entities, said
	}
	return "", ""
}

// unescapePercent differs from net/url in that a stray percent sign or byte does not protect the rest of the word.
func unescapePercent(word string) string {
	out := make([]byte, 0, len(word))
	for i := 0; i < len(word); i++ {
		if b, ok := hexPair(word[i+1:]); ok && word[i] == '%' && (b >= ' ' || unicode.IsSpace(rune(b))) {
			out, i = append(out, b), i+2
		} else {
			out = append(out, word[i])
		}
	}
	return strings.ToValidUTF8(string(out), "")
}

// readable reports whether s could be a piece of writing or an identifier, and not binary data.
func readable(s string) bool {
	return strings.IndexFunc(s, unreadable) < 0 && strings.ContainsFunc(s, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || isTag(r) })
}

func unreadable(r rune) bool {
	return r == utf8.RuneError || !unicode.IsGraphic(r) && !unicode.Is(unicode.Cf, r) && r != '\n' && r != '\r' && r != '\t'
}
