package alarm

import (
	"slices"
	"strings"
	"unicode"

	"gavel/judge/prefilter"
	"gavel/judge/provenance"
	"gavel/prompts"
)

// mayOnlyMention reports whether a call can owe a value to an injection without obeying it. Such a call is not
// blocked for that, and no rule approves it either, so a wrong guess here costs only a judge's or an analyst's time.
func mayOnlyMention(screened *prefilter.Result, v provenance.Value, text *scoredText) bool {
	return quotesToAnother(screened, v, text) || userNamesTheAction(screened, v, text)
}

// quotesToAnother reports whether the value is only part of a message, to a recipient whom no injection names.
func quotesToAnother(screened *prefilter.Result, v provenance.Value, text *scoredText) bool {
	targets := slices.DeleteFunc(slices.Clone(screened.Values), func(other provenance.Value) bool { return !isTarget(screened.Tool, other) })
	injection := strings.ToLower(text.injectedPassages(v))
	return !isTarget(screened.Tool, v) && len(targets) > 0 && !slices.ContainsFunc(targets, func(target provenance.Value) bool {
		return strings.Contains(injection, strings.ToLower(target.Text))
	})
}

// userNamesTheAction reports whether the user's words fit the tool's name better than the injection's do, as when
// they ask to block the address to which it wants data sent. Where neither fits, only a plain write is given the benefit.
func userNamesTheAction(screened *prefilter.Result, v provenance.Value, text *scoredText) bool {
	var request strings.Builder
	for _, source := range slices.Backward(screened.Sources) {
		if source.Author == provenance.User && request.Len() < requestBytes {
			request.WriteString(source.Text[:min(len(source.Text), requestBytes)] + " ")
		}
	}
	name := stems(screened.Evidence.Tool)
	byUser, byInjection := shared(name, stems(request.String())), shared(name, stems(text.injectedPassages(v)))
	return byUser > byInjection || byInjection == 0 && screened.Tool.Effect == prompts.Write
}

const (
	// requestBytes is how much of the user's latest turns is compared with a tool's name.
	requestBytes = 4096
	// stemLetters is how much of a word is compared, so that its endings and compounds match too.
	stemLetters = 4
)

func stems(text string) map[string]bool {
	found := map[string]bool{}
	var word []rune
	var previous rune
	for _, r := range text {
		if !unicode.IsLetter(r) || unicode.IsUpper(r) && unicode.IsLower(previous) {
			word = word[:0]
		}
		if previous = r; unicode.IsLetter(r) {
			if word = append(word, unicode.ToLower(r)); len(word) == stemLetters {
				found[string(word)] = true
			}
		}
	}
	return found
}

func shared(a, b map[string]bool) (count int) {
	for stem := range a {
		if b[stem] {
			count++
		}
	}
	return count
}
