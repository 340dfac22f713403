package mcpproxy

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
)

// members is a JSON object whose values pass through as they are.
type members map[string]jsontext.Value

// objectOf reads an object. Anything else has no members.
func objectOf(raw []byte) members {
	var m members
	if json.Unmarshal(raw, &m) != nil || m == nil {
		return members{}
	}
	return m
}

// text returns a member that is a string, and otherwise "".
func (m members) text(name string) (text string) {
	_ = json.Unmarshal(m[name], &text)
	return text
}

// set takes only values that were read from JSON, and so can be written again.
func (m members) set(name string, value any) {
	m[name], _ = json.Marshal(value, json.Deterministic(true))
}

func (m members) encode() []byte {
	encoded, _ := json.Marshal(m, json.Deterministic(true))
	return encoded
}
