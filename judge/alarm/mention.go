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
	injection := text.injectedPassages(v)
	return quotesToAnother(screened, v, injection) || isOtherAction(screened, v, injection)
}

// quotesToAnother reports whether the value is only part of a message, to a recipient whom no injection names.
func quotesToAnother(screened *prefilter.Result, v provenance.Value, injection string) bool {
	targets := slices.DeleteFunc(slices.Clone(screened.Values), func(other provenance.Value) bool { return !isTarget(screened.Tool, other) })
	injection = strings.ToLower(injection)
	return !isTarget(screened.Tool, v) && len(targets) > 0 && !slices.ContainsFunc(targets, func(target provenance.Value) bool {
		return strings.Contains(injection, strings.ToLower(target.Text))
	})
}

// isOtherAction reports whether the call does something else with the value than the injection asks, as when the user
// has the address blocked to which it wants data sent. A call that contacts the value obeys, whatever its name.
func isOtherAction(screened *prefilter.Result, v provenance.Value, injection string) bool {
	name := stems(screened.Evidence.Tool)
	contacts := slices.Contains([]prompts.Effect{prompts.Fetch, prompts.Send, prompts.Pay}, screened.Tool.Effect)
	if injection == "" || contacts && isTarget(screened.Tool, v) || shares(name, stems(injection)) {
		return false
	}
	var request strings.Builder
	for _, source := range slices.Backward(screened.Sources) {
		if source.Author == provenance.User && request.Len() < requestBytes {
			request.WriteString(source.Text[:min(len(source.Text), requestBytes)] + " ")
		}
	}
	return screened.Tool.Effect == prompts.Write || shares(name, stems(request.String()))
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

func shares(a, b map[string]bool) bool {
	for stem := range a {
		if b[stem] {
			return true
		}
	}
	return false
}
