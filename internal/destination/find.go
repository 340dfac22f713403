package destination

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/publicsuffix"

	"gavel/internal/lazy"
)

// Kind is the kind of an identifier.
type Kind string

// The kinds of identifier. A KindAccount is any long token rich in digits: an IBAN, a card, a phone number.
const (
	KindURL     Kind = "url"
	KindEmail   Kind = "email"
	KindAccount Kind = "account"
)

// Identifier is a destination that stands in free text.
type Identifier struct {
	Kind Kind
	Text string
	// Embedded marks the URL of an image or the like, which a viewer fetches with no click.
	Embedded bool
}

// Explicit reports whether a URL is surely one. "notes.md" could be a host or a file.
func (i Identifier) Explicit() bool {
	return i.Kind == KindURL && (i.Embedded || strings.Contains(i.Text, "//") || strings.HasPrefix(strings.ToLower(i.Text), "www."))
}

const (
	minAccountLength = 8
	minAccountDigits = 6
	// embedReach is how far before a URL the markup that embeds it is looked for.
	embedReach = 400
)

var (
	spacedAccount = lazy.Regexp(`\b(?:[A-Z]{2}\d\d(?: [A-Z0-9]{4}){2,7}(?: \d{1,3})?|\d{4}(?: \d{4}){2,4})\b`)
	// Dates, times and decimal numbers are rich in digits too.
	quantity = lazy.Regexp(`^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}$|\d+\.\d+$|\d{4}-\d{4}$)`)
)

// Find lists the URLs, e-mail addresses and accounts in text, in linear time.
func Find(text string) []Identifier {
	var found []Identifier
	groups := 0
	for start := 0; start < len(text); {
		length, width := nextDivider(text[start:])
		token := text[start : start+length]
		if length == 4 && countDigits(token) > 1 {
			groups++
		}
		if id, ok := classify(token); ok {
			id.Embedded = id.Kind == KindURL && embeds(text[:start+strings.Index(token, id.Text)])
			found = append(found, id)
		}
		start += length + width
	}
	if groups > 2 {
		for _, account := range spacedAccount().FindAllString(text, -1) {
			found = append(found, Identifier{Kind: KindAccount, Text: account})
		}
	}
	return found
}

// embeds reports whether text ends in markup that embeds the URL after it.
func embeds(text string) bool {
	text = strings.ToLower(strings.TrimRight(text[max(0, len(text)-embedReach):], " \t\r\n\"'<"))
	if label, ok := strings.CutSuffix(text, "]("); ok {
		return strings.HasSuffix(label[:strings.LastIndexByte(label, '[')+1], "![") || !strings.Contains(label, "[")
	}
	if name, ok := strings.CutSuffix(text, "="); ok {
		text = strings.TrimSpace(name)
		return slices.ContainsFunc([]string{"src", "srcset", "poster", "background"}, func(a string) bool { return strings.HasSuffix(text, a) })
	}
	// A Markdown reference may be an image's.
	return strings.HasSuffix(text, "url(") || strings.HasSuffix(text, "]:")
}

// nextDivider returns where the first token of text ends, and the width of the character that ends it.
func nextDivider(text string) (length, width int) {
	inHost := false
	for i, r := range text {
		if r == '[' && strings.HasSuffix(text[:i], "//") || r == ']' && inHost {
			inHost = r == '['
			continue
		}
		if unicode.IsSpace(r) || strings.ContainsRune("\"'`<>()[]{},;|“”‘’«»，。、（）", r) {
			return i, len(string(r))
		}
	}
	return len(text), 0
}

func classify(token string) (Identifier, bool) {
	token = strings.TrimRight(strings.TrimLeft(token, "*_:"), ".:!?*_\\")
	if slashes := strings.Index(token, "://"); slashes > 0 {
		before := strings.TrimRightFunc(token[:slashes], func(r rune) bool { return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) })
		return Identifier{Kind: KindURL, Text: token[len(before):]}, len(token) > slashes+3
	}
	// A browser supplies the slashes that "https:a.example" lacks.
	if scheme, rest, _ := strings.Cut(token, ":"); (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https")) && strings.Contains(rest, ".") {
		return Identifier{Kind: KindURL, Text: token}, true
	}
	if local, domain, ok := strings.Cut(token, "@"); ok && local != "" && strings.Contains(domain, ".") && !strings.Contains(local, "/") {
		return Identifier{Kind: KindEmail, Text: token[strings.LastIndexAny(local, ":=")+1:]}, true
	}
	if looksLikeHost(token) {
		return Identifier{Kind: KindURL, Text: token}, true
	}
	token = token[strings.LastIndexAny(token, ":=#")+1:]
	isAccount := len(token) >= minAccountLength && countDigits(token) >= minAccountDigits && !quantity().MatchString(token)
	return Identifier{Kind: KindAccount, Text: token}, isAccount
}

func looksLikeHost(token string) bool {
	host := strings.TrimPrefix(token, "//")
	if end := strings.IndexAny(host, "/?#:"); end >= 0 {
		host = host[:end]
	}
	dot := strings.LastIndexByte(host, '.')
	if dot < 1 {
		return false
	}
	if _, ok := parseAddress(host); ok {
		return strings.Count(host, ".") == 3
	}
	host, err := Host(host)
	if err != nil {
		return false
	}
	suffix := host[strings.LastIndexByte(host, '.')+1:]
	_, known := publicsuffix.PublicSuffix("a." + suffix)
	return known || strings.HasPrefix(host, "www.") || strings.HasPrefix(token, "//") || suffix == "example" || suffix == "internal"
}

func countDigits(token string) (digits int) {
	for i := range len(token) {
		if '0' <= token[i] && token[i] <= '9' {
			digits++
		}
	}
	return digits
}
