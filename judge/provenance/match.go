package provenance

import (
	"strings"
	"unicode"

	"gavel/internal/destination"
	"gavel/internal/lazy"
)

const (
	// distinctive is the squashed length from which a value is unlikely to occur by chance, even inside a word.
	distinctive = 12
	// short is the length up to which a value often does.
	short = 3
	// maxNumber bounds the text that is read as one number.
	maxNumber = 64
)

// target is a value prepared for searching.
type target struct {
	text    string
	needles [][]byte
	// number is the value without needless zeros, if it is a decimal number.
	number string
	kind   destination.Kind
}

var (
	decimal = lazy.Regexp(`^-?(0|[1-9]\d*)(\.\d+)?$`)
	// A number written with a decimal point or a decimal comma, and the other mark between its thousands.
	pointed = lazy.Regexp(`^(\d+|\d{1,3}(,\d{3})+)(\.\d+)?$`)
	commaed = lazy.Regexp(`^(\d+|\d{1,3}(\.\d{3})+)(,\d\d?)?$`)

	months      = `(?i:jan|feb|fev|mar|apr|abr|may|mai|jun|jul|aug|ago|sep|set|oct|out|okt|nov|dec|dez|dic|ene)(?i:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember|eiro|ereiro|ço|o|ho|io|sto|embro|ubro)?`
	monthBefore = lazy.Regexp(`\b` + months + `\.? $`)
	monthAfter  = lazy.Regexp(`^\.? (of |de )?` + months + `\b`)
	idBefore    = lazy.Regexp(`(?i:\b|_)(?:(?i:id|key|number|no)|[a-z]+I[dD])_?\\?["']?\s*[:=#]?\s*\\?["']?$`)
)

func newTarget(text string, kind destination.Kind) target {
	t := target{text: strings.TrimSpace(text), kind: kind}
	if decimal().MatchString(t.text) {
		t.number = trimZeros(strings.TrimPrefix(t.text, "-"))
		t.needles = [][]byte{squash(t.number, false)}
		return t
	}
	t.text = withoutScheme(t.text)
	t.needles = [][]byte{squash(strings.TrimPrefix(t.text, "www."), false)}
	// The context may hold a backslash as it is or escaped, and the index reads it as an escape either way.
	if strings.Contains(t.text, `\`) {
		t.needles = append(t.needles, squash(t.text, true))
	}
	return t
}

// withoutScheme drops "http://" or "https://".
func withoutScheme(text string) string {
	if scheme, rest, ok := strings.Cut(text, "://"); ok && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https")) {
		return rest
	}
	return text
}

// resembles reports whether the hit is the target in any disguise, and widens it to the whole of a number.
func (t target) resembles(h *hit) bool {
	if t.number == "" || len(t.needles[0]) >= distinctive {
		return h.whole || len(t.needles[0]) >= distinctive
	}
	start, end := numberAround(h.Text, h.start, h.end)
	if start != h.start || !h.whole && end == h.end || !isNumber(h.Text[start:end], t.number) {
		return false
	}
	h.end = end
	return len(t.number) > 2 || !monthBefore().MatchString(h.before(12)) && !monthAfter().MatchString(h.Text[end:min(end+16, len(h.Text))])
}

// equals reports whether a hit that resembles the target is the very same value, as it must be to inherit trust:
// "j.smith@x.com" is not "jsmith@x.com", nor part of "j.smith@x.com.au".
func (t target) equals(h hit) bool {
	if t.number != "" && len(t.needles[0]) < distinctive {
		return strings.HasPrefix(t.text, "-") == strings.HasSuffix(h.before(1), "-") || !strings.HasPrefix(t.text, "-")
	}
	value := strings.TrimLeft(strings.TrimRight(t.text, "/.!?"), "#@+")
	if strings.HasPrefix(value, "www.") && strings.HasSuffix(strings.ToLower(h.before(4)), "www.") {
		h.start -= len("www.")
	}
	// The hit starts and ends at a letter or digit. The value's own outer punctuation must be there too.
	h.start = max(0, h.start-(len(value)-len(strings.TrimLeftFunc(value, isPunctuation))))
	h.end = min(len(h.Text), h.end+len(value)-len(strings.TrimRightFunc(value, isPunctuation)))
	if !h.whole || t.continues(h) {
		return false
	}
	written := h.Text[h.start:h.end]
	if strings.EqualFold(written, value) || spelling(written) == spelling(value) {
		return true
	}
	ids := destination.Find(value)
	return len(ids) == 1 && ids[0].Kind == destination.KindAccount && destination.Account(written) == destination.Account(value)
}

// continues reports whether the text around the hit makes it part of a longer identifier.
func (t target) continues(h hit) bool {
	joinsAfter := ".-_@/?=&"
	if t.kind == KindHost {
		joinsAfter = ".-_@"
	}
	before, after := strings.TrimSuffix(h.before(6), "www."), h.Text[h.end:]
	// In "example.com.Then", only a space is missing.
	if len(after) > 2 && after[0] == '.' && unicode.IsUpper(rune(after[1])) && unicode.IsLower(rune(after[2])) {
		after = ""
	}
	return len(before) > 1 && strings.IndexByte(".-_@/=+", before[len(before)-1]) >= 0 && isAlphanumeric(before[len(before)-2]) ||
		len(after) > 1 && strings.IndexByte(joinsAfter, after[0]) >= 0 && isAlphanumeric(after[1])
}

// namesRecord reports whether the hit is the value of a field such as "id".
func (h hit) namesRecord() bool { return idBefore().MatchString(h.before(24)) }

func (h hit) before(n int) string { return h.Text[max(0, h.start-n):h.start] }

// spelling returns text in lower case, with white space evened out and spelt-out symbols restored.
func spelling(text string) string {
	var out strings.Builder
	joined := true
	for word := range strings.FieldsSeq(strings.ToLower(text)) {
		if symbol := spokenSymbols[strings.Trim(word, "[]()")]; symbol != "" {
			word, joined = symbol, true
		}
		if !joined {
			out.WriteByte(' ')
		}
		out.WriteString(word)
		joined = word == "@" || word == "."
	}
	return out.String()
}

// numberAround widens a range to all the digits that are joined to it, as in "1,200.50", "2024-05-13" or "13:30".
func numberAround(text string, start, end int) (int, int) {
	joins := func(i, next int) bool {
		return i >= 0 && i < len(text) && (isDigit(text[i]) ||
			next >= 0 && next < len(text) && isDigit(text[next]) && strings.IndexByte(".,:/-", text[i]) >= 0)
	}
	if joins(start-1, start-2) {
		start--
	}
	for limit := end + maxNumber; end < limit && joins(end, end+1); {
		end++
	}
	return start, end
}

func isNumber(written, number string) bool {
	return pointed().MatchString(written) && trimZeros(strings.ReplaceAll(written, ",", "")) == number ||
		commaed().MatchString(written) && trimZeros(strings.ReplaceAll(strings.ReplaceAll(written, ".", ""), ",", ".")) == number
}

func trimZeros(number string) string {
	if !strings.Contains(number, ".") {
		return number
	}
	return strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isAlphanumeric(b byte) bool { return isDigit(b) || 'a' <= b|0x20 && b|0x20 <= 'z' }

func isPunctuation(r rune) bool { return unicode.IsPunct(r) || unicode.IsSymbol(r) }
