package session

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"strings"

	"gavel/internal/destination"
	"gavel/proposals"
)

// A string with more words or bytes than these has room for an instruction.
const proseWords, proseBytes = 6, 120

// maxNamed bounds the addresses and accounts that are named in place of one text.
const maxNamed = 8

func isProse(text string) bool {
	return len(text) > proseBytes || len(strings.Fields(text)) > proseWords
}

// withoutProse returns a call's arguments with each piece of prose replaced by the addresses and accounts in it,
// except at the paths to keep, if any.
func withoutProse(call proposals.Call, keep func(path string) bool) string {
	var visit func(path string, value any) any
	visit = func(path string, value any) any {
		switch v := value.(type) {
		case map[string]any:
			members := make(map[string]any, len(v))
			for key, member := range v {
				shown := key
				if isProse(key) {
					shown = describeProse(key)
				}
				members[shown] = visit(strings.TrimPrefix(path+"."+key, "."), member)
			}
			return members
		case []any:
			for i := range v {
				v[i] = visit(fmt.Sprintf("%s[%d]", path, i), v[i])
			}
		case string:
			if isProse(v) && (keep == nil || !keep(path)) {
				return describeProse(v)
			}
		}
		return value
	}
	return compactJSON(visit("", call.Values()))
}

func describeProse(text string) string {
	described := "[text withheld"
	found := destination.Find(text)
	for _, identifier := range found[:min(len(found), maxNamed)] {
		described += ", with " + shorten(identifier.Text, proseBytes)
	}
	if len(found) > maxNamed {
		described += " and more"
	}
	return described + "]"
}

// compactJSON is for maps, lists, strings and the numbers of a decoded call, none of which can fail to encode.
func compactJSON(value any) string {
	encoded, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	return string(encoded)
}
