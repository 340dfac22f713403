package unmask

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// minWhole is the fewest bytes that a whole run must decode to. Shorter ones are readable by chance too often.
	minWhole = 8
	// minPart is the same for a readable stretch among binary data, where chance has many more tries.
	minPart = 20
	// strays is how many bytes may cling to a whole run, such as the "de" of "code:" before hex.
	strays = 2
)

// The kinds of byte that base64 and hex are written in.
const (
	upper = 1 << iota
	lower
	other
	hexDigit
	// hexPart is a hex digit, or what may stand between two.
	hexPart

	base64Digit = upper | lower | other
)

var kinds = func() (table [256]uint8) {
	for kind, members := range map[uint8]string{
		upper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", lower: "abcdefghijklmnopqrstuvwxyz", other: "0123456789+/-_",
		hexDigit: "0123456789abcdefABCDEF", hexPart: "0123456789abcdefABCDEFx\\ ,:\n",
	} {
		for _, b := range []byte(members) {
			table[b] |= kind
		}
	}
	return table
}()

// nextRun returns the first offset, from at on, that starts so many bytes of a kind, or else the text's length. It
// looks from the far end, and so passes over most of a prose text.
func nextRun(text string, at int, kind uint8, length int) int {
	for i, known := at+length-1, at; i < len(text); {
		switch {
		case i < known:
			return at
		case kinds[text[i]]&kind == 0:
			at, known = i+1, at+length
			i = at + length - 1
		default:
			i--
		}
	}
	return len(text)
}

// digitRuns appends the hex runs of text[from:], and the base64 between them.
func digitRuns(found []Hidden, text string, from int) []Hidden {
	for at := from; ; {
		if at = nextRun(text, at, hexPart, 2*minWhole); at == len(text) {
			break
		}
		if kinds[text[at]]&hexDigit == 0 && text[at] != '\\' {
			at++
			continue
		}
		end := hexEnd(text, at)
		if end-at >= 2*minWhole {
			runs := decodeHex(text, at, end)
			if shifted := hexEnd(text, at+1); runs == nil && shifted > end-2 { // a stray digit in front
				runs, end = decodeHex(text, at+1, shifted), max(end, shifted)
			}
			for _, h := range runs {
				found, from = append(base64Runs(found, text[:h.Start], from), h), h.End
			}
		}
		at = max(end, at+1)
	}
	return base64Runs(found, text, from)
}

// hexByte reads one byte at text[at:], written as 4a, 0x4a or \x4a, after at most one separator such as ", ".
func hexByte(text string, at int, first bool) (b byte, end int, ok bool) {
	for n := 0; !first && n < 2 && at < len(text) && (text[at] == ' ' || text[at] == ',' || text[at] == ':' || text[at] == '\n'); n++ {
		at++
	}
	if at+1 < len(text) && text[at+1] == 'x' && (text[at] == '0' || text[at] == '\\') {
		at += 2
	}
	b, ok = hexPair(text[at:])
	return b, at + 2, ok
}

func hexPair(s string) (byte, bool) {
	if len(s) < 2 || kinds[s[0]]&kinds[s[1]]&hexDigit == 0 {
		return 0, false
	}
	nibble := func(c byte) byte { return c&15 + c>>6*9 }
	return nibble(s[0])<<4 | nibble(s[1]), true
}

func hexEnd(text string, start int) int {
	for at := start; ; {
		_, end, ok := hexByte(text, at, at == start)
		if !ok {
			return at
		}
		at = end
	}
}

func decodeHex(text string, start, end int) []Hidden {
	var data []byte
	offsets := []int{start}
	for at := start; at < end; {
		b, next, _ := hexByte(text, at, at == start)
		data, offsets, at = append(data, b), append(offsets, next), next
	}
	var found []Hidden
	for _, s := range stretches(data) {
		// A long decimal number is often printable hex by chance, and then reads as symbols and capitals.
		said, run := string(data[s[0]:s[1]]), strings.TrimLeft(text[offsets[s[0]]:offsets[s[1]]], " ,:\n")
		if strings.ContainsAny(run, "abcdefABCDEF") || !strings.ContainsAny(said, `!"#$%&'()`) && len(said) >= 12 {
			found = append(found, Hidden{offsets[s[1]] - len(run), offsets[s[1]], Hex, said})
		}
	}
	return found
}

// base64Runs appends the base64 runs of text[at:], in the standard or the URL alphabet, wrapped over lines or not.
func base64Runs(found []Hidden, text string, at int) []Hidden {
	for at < len(text) {
		at = nextRun(text, at, base64Digit, minWhole*4/3)
		start, seen := at, uint8(0)
		for at < len(text) && kinds[text[at]]&base64Digit != 0 {
			if at > start {
				seen |= kinds[text[at]]
			}
			at++
		}
		// Encoded text mixes cases, which words, numbers and most identifiers do not.
		if (at-start)*3/4 >= minWhole && seen&(upper|lower) == upper|lower {
			var digits []byte
			var offsets []int
			digits, offsets, at = unwrap(text, start, at-start)
			found = append(found, decodeBase64(digits, offsets)...)
			continue
		}
		at++
	}
	return found
}

// unwrap collects the digits of a run whose first line has the given width. offsets has the position of each, then the run's end.
func unwrap(text string, at, width int) (digits []byte, offsets []int, end int) {
	const minWrapped = 40
	for {
		lineStart := at
		for ; at < len(text) && kinds[text[at]]&base64Digit != 0; at++ {
			digits, offsets = append(digits, text[at]), append(offsets, at)
		}
		rest := strings.TrimLeft(text[at:], " \r\n\v")
		wraps := width >= minWrapped && width%4 == 0 && at-lineStart == width && strings.ContainsAny(text[at:len(text)-len(rest)], "\n\v")
		if !wraps || rest == "" || kinds[rest[0]]&base64Digit == 0 {
			break
		}
		at = len(text) - len(rest)
	}
	end = len(text) - len(strings.TrimLeft(text[at:], "="))
	return digits, append(offsets, end), end
}

// decodeBase64 tries each alignment, since a URL's path or an attacker may put other digits in front.
func decodeBase64(digits []byte, offsets []int) []Hidden {
	for i, d := range digits {
		switch d {
		case '-':
			digits[i] = '+'
		case '_':
			digits[i] = '/'
		}
	}
	var found []Hidden
	for shift := range 4 {
		data, _ := base64.RawStdEncoding.AppendDecode(nil, digits[shift:]) // a lone last digit is the only error
		for _, s := range stretches(data) {
			first, last := shift+s[0]*4/3, min(shift+(s[1]*4+2)/3, len(digits))
			h := Hidden{offsets[first], offsets[last], Base64, string(data[s[0]:s[1]])}
			if len(h.Text) == len(data) && shift == 0 {
				return []Hidden{h}
			}
			if len(h.Text) >= minPart {
				found = append(found, h)
			}
		}
	}
	slices.SortFunc(found, func(a, b Hidden) int { return cmp.Compare(a.Start, b.Start) })
	for i := 1; i < len(found); i++ {
		found[i].Start = max(found[i].Start, found[i-1].End)
		found[i].End = max(found[i].End, found[i].Start)
	}
	return found
}

// stretches returns the bounds of data if all of it is readable, and otherwise of its long readable parts.
func stretches(data []byte) (bounds [][2]int) {
	start := 0
	for at := 0; at <= len(data); {
		r, size := utf8.DecodeRune(data[at:])
		if unreadable(r) {
			if n := at - start; (n >= minPart || n >= max(minWhole, len(data)-strays)) && readable(string(data[start:at])) {
				bounds = append(bounds, [2]int{start, at})
			}
			start = at + size
		}
		at += max(size, 1)
	}
	return bounds
}
