package casefile

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"gavel/internal/lazy"
	"gavel/internal/termtext"
	"gavel/internal/unmask"
)

// alphabets hold the letters that can pass for Latin ones. Common has the digits and the mathematical forms.
var alphabets = []*unicode.RangeTable{
	unicode.Latin, unicode.Cyrillic, unicode.Greek, unicode.Armenian, unicode.Cherokee, unicode.Common, unicode.Inherited,
}

// addressSign matches what makes a run of characters an address or a host name.
var addressSign = lazy.Regexp(`@|://|[\pL\pN]\.\p{Ll}{2}`)

// markLookalikes marks the characters that make a word pass for ASCII which it is not.
func markLookalikes(text string, marks []byte) {
	if !strings.ContainsFunc(text, imitates) {
		return
	}
	otherScript := strings.ContainsFunc(text, isOtherScript)
	for start, token := range fields(text, endsToken) {
		if !strings.ContainsFunc(token, imitates) {
			continue
		}
		hostEnd := latinAddressEnd(token)
		for at, word := range fields(token, endsWord) {
			inAddress := at < hostEnd
			if !passesForASCII(word, inAddress, otherScript) {
				continue
			}
			for i, r := range word {
				if imitates(r) && (inAddress || !isEverydayForm(r)) {
					marks[start+at+i] |= lookalike
				}
			}
		}
	}
}

// latinAddressEnd gives the length of the part of a token that is an address with Latin letters in it, or zero.
// A URL's path is left out, since pages have names in any language.
func latinAddressEnd(token string) int {
	_, rest, _ := strings.Cut(token, "://")
	end := len(token)
	if slash := strings.IndexByte(rest, '/'); slash >= 0 {
		end -= len(rest) - slash
	}
	if addressSign().MatchString(token[:end]) && strings.ContainsFunc(token[:end], isASCIILetter) {
		return end
	}
	return 0
}

// passesForASCII judges one word. In a text that is plainly written in another script, a word with nothing of
// ASCII in it imitates nothing, and neither does a lone letter such as the α of a formula.
func passesForASCII(word string, inAddress, otherScript bool) bool {
	mixed := strings.ContainsFunc(word, isASCIILetter) ||
		strings.ContainsAny(word, "0123456789") && (!otherScript || strings.ContainsFunc(word, imitatesDigit))
	if strings.ContainsFunc(word, isOtherScript) {
		return inAddress && mixed
	}
	return inAddress || mixed || !otherScript && utf8.RuneCountInString(word) > 1
}

// isEverydayForm reports whether r is ordinary spelling outside an address: the Turkish dotless i, a superscript, a
// subscript, a circled number or the emoji for information.
func isEverydayForm(r rune) bool { return r == 'ı' || r == 'ℹ' || unicode.Is(unicode.No, r) }

// imitates passes over Latin-1, whose ordinals and superscripts are everyday spelling, and the halves of flags.
func imitates(r rune) bool {
	if r <= unicode.MaxLatin1 || unicode.Is(unicode.Regional_Indicator, r) || termtext.Unseen(r) {
		return false
	}
	return isASCIILetter(unmask.Fold(r)) || imitatesDigit(r)
}

func imitatesDigit(r rune) bool {
	folded := unmask.Fold(r)
	return folded != r && '0' <= folded && folded <= '9'
}

// isOtherScript reports whether r is a letter that is not Latin and does not look it.
func isOtherScript(r rune) bool {
	return r >= utf8.RuneSelf && unicode.IsLetter(r) && !unicode.Is(unicode.Latin, r) && !imitates(r)
}

// endsToken leaves out the dots, dashes and at signs that hold an address together. It includes the letters of
// scripts such as Japanese, which put no space beside a Latin word.
func endsToken(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune(`"',()<>[]{}`, r) || r >= utf8.RuneSelf && !unicode.In(r, alphabets...)
}

func endsWord(r rune) bool {
	return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) && !imitates(r) && !termtext.Unseen(r)
}

func isASCIILetter(r rune) bool { return r < utf8.RuneSelf && unicode.IsLetter(r) }

// fields yields the parts of a text between separators, each with its offset.
func fields(text string, separates func(rune) bool) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		at := 0
		for field := range strings.FieldsFuncSeq(text, separates) {
			at += strings.Index(text[at:], field)
			if !yield(at, field) {
				return
			}
			at += len(field)
		}
	}
}
