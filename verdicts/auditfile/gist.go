package auditfile

import (
	"cmp"
	"encoding/json/v2"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gavel/verdicts"
)

// Gist is an event's detail, laid out for a table.
type Gist struct {
	// Outcome is a verdict or a review's decision.
	Outcome, Tool string
	// Who is the name of the key that acted, or else its id.
	Who string
	// Why is a verdict's reasons in words, or a review's note.
	Why string
	// Rest lists the other fields, except for the digest.
	Rest string
}

// Summarise picks out what a person looks for in an event.
func Summarise(e verdicts.Event) Gist {
	var detail map[string]any
	if json.Unmarshal(e.Detail, &detail) != nil {
		return Gist{Rest: string(e.Detail)}
	}
	take := func(name string) string {
		value, _ := detail[name].(string)
		delete(detail, name)
		return value
	}
	gist := Gist{Outcome: cmp.Or(take("verdict"), take("decision")), Tool: take("tool"), Who: cmp.Or(e.ActorName, e.Actor)}
	if call := e.Call; call != nil {
		gist.Tool, gist.Why = call.Tool, call.Note
		for _, reason := range call.Reasons {
			if e.Kind == "verdict" {
				gist.Why = strings.TrimSpace(gist.Why + " " + reason.Message)
			}
		}
	}
	take("digest")
	var rest []string
	for _, name := range slices.Sorted(maps.Keys(detail)) {
		value, _ := json.Marshal(detail[name], json.Deterministic(true)) // It has just been read from JSON.
		if text := strings.Trim(strings.ReplaceAll(string(value), `"`, ""), "[]"); text != "" {
			rest = append(rest, fmt.Sprintf("%s=%s", name, text))
		}
	}
	gist.Rest = strings.Join(rest, " ")
	return gist
}
