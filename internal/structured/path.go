package structured

import (
	"strconv"
	"strings"
	"unicode"
)

// Path leads from the root of a document to a field.
type Path []Step

// Step is an item of a list or, if Index is negative, a member of an object.
type Step struct {
	Key   string
	Index int
}

// AnyKey stands for a key in a pattern, and for one that a path does not show.
const AnyKey = "*"

// maxKey is the length of the longest key that a path shows.
const maxKey = 64

// String writes the path as in "[2].customer.email". A key that could be misread as several steps is AnyKey.
func (p Path) String() string { return p.Redacted(func(string) bool { return true }) }

// Redacted is String with AnyKey for each key that show refuses.
func (p Path) Redacted(show func(key string) bool) string {
	var out strings.Builder
	for _, step := range p {
		if step.Index >= 0 {
			out.WriteString("[" + strconv.Itoa(step.Index) + "]")
			continue
		}
		if out.Len() > 0 {
			out.WriteByte('.')
		}
		if isName(step.Key) && show(step.Key) {
			out.WriteString(step.Key)
		} else {
			out.WriteString(AnyKey)
		}
	}
	return out.String()
}

func isName(key string) bool {
	return key != "" && len(key) <= maxKey && !strings.ContainsFunc(key, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-$@ ", r)
	})
}

// Keys returns the path without its list items.
func (p Path) Keys() Path {
	keys := make(Path, 0, len(p))
	for _, step := range p {
		if step.Index < 0 {
			keys = append(keys, step)
		}
	}
	return keys
}

// Within reports whether the path leads to or into what a pattern such as "orders.*.id" names. Lists do not count.
func (p Path) Within(pattern string) bool {
	keys := p.Keys()
	for want := range strings.SplitSeq(pattern, ".") {
		if len(keys) == 0 || want != AnyKey && want != keys[0].Key {
			return false
		}
		keys = keys[1:]
	}
	return true
}
