package structured

import "strings"

// The bounds of a listing: of one item, and of the whole.
const maxItem, maxListing = 64, 64 << 10

// maxNameWords is the most words in a name or a label.
const maxNameWords = 4

// isProse reports whether a line, or the part before its colon, reads as a sentence and not as a name.
func isProse(text string) bool {
	words := strings.Fields(text)
	return len(words) > maxNameWords || len(words) > 1 && strings.ContainsAny(text[len(text)-1:], ".,!?")
}

// Lists reports whether a text is nothing but short names, one on each line, as ls prints them, and item is one of
// them. A label may open the first line. Whoever writes a part of such a text can add a line, so an item proves less
// than a field does.
func Lists(text, item string) bool {
	if len(text) > maxListing {
		return false
	}
	text = strings.TrimSpace(text)
	if label, rest, ok := strings.Cut(text, ":"); ok && len(label) <= maxItem && !strings.Contains(label, "\n") && rest != "" && isSpace(rest[0]) {
		// A sentence that ends in one name lists nothing.
		if text = strings.TrimSpace(rest); isProse(label) && !strings.Contains(text, "\n") {
			return false
		}
	}
	found := false
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" || len(line) > maxItem || isProse(line) {
			return false
		}
		found = found || line == item
	}
	return found
}
