package ledger

import (
	"encoding/json/v2"
	"slices"
	"strings"
	"unicode/utf8"

	"gavel/verdicts"
)

// selectEvents begins a query for scanFound, in which v is the verdict that an event concerns, if any.
const selectEvents = `SELECT ` + eventColumns + `, COALESCE(k.name, ''), COALESCE(v.task_id, ''), COALESCE(v.policy, ''),
	COALESCE(v.version, ''), COALESCE(v.ruling, '{}'), COALESCE(v.evidence, '{}'), COALESCE(e.note, '')
	FROM audit a LEFT JOIN keys k ON k.id = a.actor LEFT JOIN verdicts v ON v.id = a.subject
	LEFT JOIN escalations e ON e.id = a.subject AND a.kind = 'review'`

// scanFound reads an event with its actor's name and the call that it concerns.
func scanFound(row Scanner) (Event, error) {
	var name string
	var call verdicts.EventCall
	var ruling struct {
		Stage   verdicts.Stage    `json:"stage"`
		Reasons []verdicts.Reason `json:"reasons"`
	}
	var evidence verdicts.Evidence
	e, err := scanEvent(row, &name, &call.Task, &call.Policy.Name, &call.Policy.Version, JSON(&ruling), JSON(&evidence), &call.Note)
	call.Tool, call.Stage, call.Reasons, call.Rules = evidence.Tool, ruling.Stage, ruling.Reasons, evidence.Rules
	if e.ActorName = name; call.Policy.Name != "" {
		e.Call = &call
	}
	return e, err
}

// matchCall adds a query's conditions on the call that an event concerns. Those on a rule and on words only narrow the
// search, since SQL that both engines share cannot look into JSON: matches has the last word.
func (f *filter) matchCall(q verdicts.AuditQuery) {
	member := func(column, name, value string) string {
		quoted, _ := json.Marshal(storable(value)) // Valid UTF-8 always encodes.
		return f.like(column, `"`+name+`":`+string(quoted))
	}
	name, version, _ := strings.Cut(q.Policy, "@")
	f.equal("v.policy", name)
	f.equal("v.version", version)
	f.equal("v.tool", q.Tool)
	f.equal("v.task_id", q.Task)
	f.equal("v.stage", strings.ToLower(q.Stage))
	if q.Outcome != "" {
		var either []string
		for _, outcome := range slices.Compact(slices.Sorted(strings.SplitSeq(withoutSpaces(q.Outcome), ","))) {
			either = append(either, member("a.detail", "verdict", outcome), member("a.detail", "decision", outcome))
		}
		f.and("(" + strings.Join(either, " OR ") + ")")
	}
	if q.Reason != "" {
		f.and(member("v.ruling", "code", q.Reason))
	}
	if q.Rule != "" {
		f.and(f.like("v.evidence", `"rules":[`))
	}
	switch q.Sign {
	case verdicts.SignTainted:
		f.and("v.tainted")
	case verdicts.SignInjection:
		f.and(member("v.evidence", "label", "INJECTION"))
	}
	const text = `a.kind || a.actor || a.subject || a.detail || COALESCE(k.name, '') || COALESCE(v.task_id || v.policy || v.evidence, '')`
	for word := range strings.FieldsSeq(q.Text) {
		// SQLite knows the case of ASCII letters only, and JSON escapes quotes.
		if start, _, _ := strings.Cut(strings.TrimLeft(word, "*"), "*"); len(start) == utf8.RuneCountInString(start) && !strings.ContainsAny(start, `"\`) {
			f.and(f.like(text, start))
		}
	}
}

// matches reports whether an event has a query's rule, and whether each of its words is one of the event's.
func matches(e Event, q verdicts.AuditQuery) bool {
	if q.Rule != "" && (e.Call == nil || !slices.Contains(e.Call.Rules, q.Rule)) {
		return false
	}
	if q.Text == "" {
		return true
	}
	labels := wordsOf(e)
	for word := range strings.FieldsSeq(strings.ToLower(q.Text)) {
		if !slices.ContainsFunc(labels, func(label string) bool { return matchesWord(label, word) }) {
			return false
		}
	}
	return true
}

func wordsOf(e Event) []string {
	labels := append(strings.Split(e.Kind, "."), e.Kind, e.Actor, e.ActorName, e.Subject)
	if call := e.Call; call != nil {
		labels = append(append(labels, call.Tool, call.Task, call.Policy.Name), call.Rules...)
	}
	var detail map[string]any
	_ = json.Unmarshal(e.Detail, &detail) // A detail that is not an object has no words.
	for _, value := range detail {
		list, isList := value.([]any)
		if !isList {
			list = []any{value}
		}
		for _, item := range list {
			if text, ok := item.(string); ok {
				labels = append(labels, text, strings.TrimPrefix(text, "sha256:"))
			}
		}
	}
	return strings.Fields(strings.ToLower(strings.Join(labels, " ")))
}

// matchesWord takes * for any characters, and the start of an id or a hash for all of it.
func matchesWord(label, word string) bool {
	if hex := strings.TrimPrefix(word, "sha256:"); len(hex) >= longWord && strings.Trim(hex, "0123456789abcdef-") == "" &&
		strings.Trim(strings.TrimPrefix(label, "sha256:"), "0123456789abcdef-") == "" {
		return strings.HasPrefix(label, word)
	}
	parts := strings.Split(word, "*")
	if len(parts) == 1 {
		return label == word
	}
	rest, ok := strings.CutPrefix(label, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, part)
		}
	}
	return ok && strings.HasSuffix(rest, parts[len(parts)-1])
}
