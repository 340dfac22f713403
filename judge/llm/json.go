package llm

import (
	"encoding/json/v2"
	"errors"
	"strings"
)

// ErrNotJSON reports an answer that is not in the form that was asked for.
var ErrNotJSON = errors.New("the judge's reply was not in the form asked for")

// ParseJSON reads an answer that is one JSON object, in a code fence at most. Keys may be in any letter case and
// unknown ones are ignored, but none may come twice. An object amid other text is not looked for, since the model
// could be quoting an attacker's.
func ParseJSON(answer string, into any) error {
	const fence, language = "```", "json"
	answer = strings.TrimSpace(answer)
	if inner, fenced := strings.CutPrefix(answer, fence); fenced {
		if answer = strings.TrimSuffix(inner, fence); len(answer) > len(language) && strings.EqualFold(answer[:len(language)], language) {
			answer = answer[len(language):]
		}
	}
	if json.Unmarshal([]byte(answer), into, json.MatchCaseInsensitiveNames(true)) != nil {
		return ErrNotJSON
	}
	return nil
}
