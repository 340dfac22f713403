package gateway

import (
	"encoding/json/jsontext"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// The gateway reads and edits JSON in place, so that members which it does not know pass unchanged. gjson and sjson
// check no syntax, so every document from outside goes through checkJSON first.

// checkJSON also refuses a repeated key, which the gateway and the agent might read differently.
func checkJSON(text string) bool {
	value := jsontext.Value(text)
	return value.Kind() == '{' && value.IsValid(jsontext.AllowInvalidUTF8(true))
}

// set replaces a member, or adds it. The paths here are constants, which cannot fail.
func set(document, path, raw string) string {
	document, _ = sjson.SetRaw(document, path, raw)
	return document
}

func remove(document string, paths ...string) string {
	for _, path := range paths {
		document, _ = sjson.Delete(document, path)
	}
	return document
}

func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // Broken Unicode is replaced.
	return string(quoted)
}

func list(items ...string) string { return "[" + strings.Join(items, ",") + "]" }

func present(value gjson.Result) bool { return value.Type != gjson.Null }

// setMembers gives a document each of an object's members that is not null.
func setMembers(document string, members []byte) string {
	for name, value := range gjson.ParseBytes(members).ForEach {
		if present(value) && name.Str != "" {
			document = set(document, gjson.Escape(name.Str), value.Raw)
		}
	}
	return document
}

// replaceMembers modifies a call whose arguments are its item's own members.
func replaceMembers(call string, arguments []byte) string {
	for name := range gjson.ParseBytes(readCall(call).Arguments).ForEach {
		call = remove(call, gjson.Escape(name.Str))
	}
	return setMembers(call, arguments)
}

// addUsage adds up two counts of tokens, member by member.
func addUsage(total, more gjson.Result) gjson.Result {
	switch {
	case total.Type == gjson.Number && more.Type == gjson.Number:
		return gjson.Parse(strconv.FormatFloat(total.Num+more.Num, 'f', -1, 64))
	case total.IsObject() && more.IsObject():
		sum := total.Raw
		for name, value := range more.ForEach {
			path := gjson.Escape(name.Str)
			sum = set(sum, path, addUsage(total.Get(path), value).Raw)
		}
		return gjson.Parse(sum)
	case present(more) || !total.Exists():
		return more
	}
	return total
}

// merged collects a streamed object from its fragments: strings and lists are joined, and other values replaced.
type merged struct {
	names  []string
	values map[string]*fragments
}

type fragments struct {
	last gjson.Result
	// joined is the inside of the string or the list, still as JSON, so that a character cut in two is whole again.
	joined strings.Builder
}

func (m *merged) add(name string, value gjson.Result) {
	f := m.values[name]
	if f == nil {
		if f = new(fragments); m.values == nil {
			m.values = map[string]*fragments{}
		}
		m.names, m.values[name] = append(m.names, name), f
	} else if !present(value) {
		return
	}
	if value.Type != f.last.Type || value.IsArray() != f.last.IsArray() {
		f.joined.Reset()
	}
	if f.last = value; value.Type == gjson.String {
		f.joined.WriteString(value.Raw[1 : len(value.Raw)-1])
	} else if value.IsArray() {
		for _, item := range value.ForEach {
			if f.joined.Len() > 0 {
				f.joined.WriteByte(',')
			}
			f.joined.WriteString(item.Raw)
		}
	}
}

func (m *merged) get(name string) string {
	switch f := m.values[name]; {
	case f == nil:
		return ""
	case f.last.Type == gjson.String:
		return `"` + f.joined.String() + `"`
	case f.last.IsArray():
		return list(f.joined.String())
	default:
		return f.last.Raw
	}
}

func (m *merged) json() string {
	members := make([]string, len(m.names))
	for i, name := range m.names {
		members[i] = quote(name) + ":" + m.get(name)
	}
	return "{" + strings.Join(members, ",") + "}"
}
