// Package termtext makes other people's text safe to show.
package termtext

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Unseen reports whether r is drawn as nothing or steers the display: a control, bidirectional or zero-width
// character, for instance. Line feeds and tabs are not counted.
func Unseen(r rune) bool {
	if r == '\n' || r == '\t' || ' ' <= r && r <= '~' {
		return false
	}
	return !unicode.IsGraphic(r) || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// Safe spells out each unseen character of s, as in <U+001B>.
func Safe(s string) string {
	if !utf8.ValidString(s) {
		s = string([]rune(s)) // Each stray byte becomes U+FFFD.
	}
	var safe strings.Builder
	copied := 0
	for i, r := range s {
		if ' ' <= r && r <= '~' || !Unseen(r) {
			continue
		}
		fmt.Fprintf(&safe, "%s<%U>", s[copied:i], r)
		copied = i + utf8.RuneLen(r)
	}
	if copied > 0 {
		s = safe.String() + s[copied:]
	}
	return s
}

// Line is Safe for text that must stay on one line: each run of white space becomes one space.
func Line(s string) string {
	return Safe(strings.Join(strings.Fields(s), " "))
}
