package proposals

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

const (
	// maxMembers is more than any format gives an item. A larger object is data.
	maxMembers = 128
	// maxNesting is how deep an item is searched for blocks. Each level scans the ones below it again, and what lies
	// deeper is kept as JSON.
	maxNesting = 8
)

// object holds the members of a JSON object that no reader has taken yet. What stays in it becomes untrusted text,
// which is how a transcript loses nothing.
type object []member

type member struct {
	// key is the name folded, and quoted is the name as written.
	key, quoted string
	value       gjson.Result
}

// fold gives one spelling to the SDKs' tool_call_id, toolCallId and tool-call-id.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// set holds folded names.
type set map[string]bool

func setOf(names string) set {
	s := set{}
	for name := range strings.FieldsSeq(names) {
		s[fold(name)] = true
	}
	return s
}

// objectOf returns nil for a value that cannot be an item.
func objectOf(value gjson.Result) object {
	if !value.IsObject() {
		return nil
	}
	o := make(object, 0, 4)
	for name, inner := range value.ForEach {
		if len(o) == maxMembers {
			return nil
		}
		o = append(o, member{fold(name.Str), name.Raw, inner})
	}
	return o
}

// index finds the first of the keys whose value is not null.
func (o object) index(keys ...string) int {
	for _, key := range keys {
		for i := range o {
			if o[i].key == key && o[i].value.Type != gjson.Null {
				return i
			}
		}
	}
	return -1
}

func (o object) has(keys ...string) bool { return o.index(keys...) >= 0 }

func (o object) get(keys ...string) gjson.Result {
	if i := o.index(keys...); i >= 0 {
		return o[i].value
	}
	return gjson.Result{}
}

func (o *object) take(keys ...string) gjson.Result {
	i := o.index(keys...)
	if i < 0 {
		return gjson.Result{}
	}
	value := (*o)[i].value
	*o = slices.Delete(*o, i, i+1)
	return value
}

func (o *object) takeString(keys ...string) string {
	if o.get(keys...).Type != gjson.String {
		return ""
	}
	return o.take(keys...).Str
}

// unwrap puts the members of an inner object ahead of the others, and returns the key that held it.
func (o *object) unwrap(keys ...string) string {
	for _, key := range keys {
		if inner := objectOf(o.get(key)); inner != nil {
			o.take(key)
			*o = append(inner, *o...)
			return key
		}
	}
	return ""
}

// kind is an item's type, folded.
func (o object) kind() string { return fold(o.get("type", "partkind", "kind").Str) }

// dropBookkeeping removes the members that say nothing: empty ones, and the named ones if they hold only labels.
func (o *object) dropBookkeeping(names set) {
	*o = slices.DeleteFunc(*o, func(m member) bool {
		if names[m.key] {
			return holdsOnly(m.value, 0, func(leaf gjson.Result) bool { return isLabel(leaf.Str) })
		}
		return isLabel(m.quoted) && holdsOnly(m.value, 0, isBlank)
	})
}

func (o object) json() string {
	var text strings.Builder
	text.WriteByte('{')
	for i, m := range o {
		if i > 0 {
			text.WriteByte(',')
		}
		text.WriteString(m.quoted + ":" + m.value.Raw)
	}
	return text.String() + "}"
}

// isLabel reports whether a string could be an id, a status or a signature, and so is neither prose nor an address.
func isLabel(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' || r == '@' })
}

func isBlank(leaf gjson.Result) bool { return leaf.Str == "" && leaf.Type != gjson.Number }

// holdsOnly reports whether every name within a value is a label and every leaf passes a test.
func holdsOnly(value gjson.Result, depth int, passes func(gjson.Result) bool) bool {
	if value.Type != gjson.JSON {
		return passes(value)
	}
	for name, inner := range value.ForEach {
		if depth == maxNesting || !isLabel(name.Str) || !holdsOnly(inner, depth+1, passes) {
			return false
		}
	}
	return true
}
