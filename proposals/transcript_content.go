package proposals

import (
	"encoding/json/jsontext"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

var (
	// outputs names the members that hold what a tool returned.
	outputs = setOf("content content_blocks parts output outputs response result results error error_text")
	// blockLabels is the bookkeeping of a block within a result. An id there may be a record's, and is kept.
	blockLabels = setOf("type cache_control prompt_cache_breakpoint provider_options")
	// ciphertexts names the members that the model can read and nobody else.
	ciphertexts = setOf("encrypted_content encrypted_stdout")
)

// content collects the text and the files of a result or an attachment. Nothing in it can change who is speaking.
type content struct {
	text strings.Builder
	// files has a nil for each file whose bytes the history does not hold.
	files []*File
	// agents is set for a part of the agent's own message, whose thinking is left out.
	agents bool
}

// readOutput reads all that is left of a result.
func readOutput(o object) *content {
	c := &content{}
	o.unwrap("additionalkwargs")
	o = slices.DeleteFunc(o, func(m member) bool {
		if outputs[m.key] && m.key != "error" {
			c.add(m.value, 0)
			return true
		}
		return false
	})
	c.addRest(o, bookkeeping, 0)
	return c
}

func (c *content) addText(text string) {
	if text != "" && c.text.Len() > 0 {
		c.text.WriteByte('\n')
	}
	c.text.WriteString(text)
}

func (c *content) addRest(o object, labels set, depth int) {
	if o.dropBookkeeping(labels); len(o) > 0 {
		c.addData(gjson.Parse(o.json()), depth)
	}
}

// add reads a string, a block or a list of blocks. Any other JSON is data.
func (c *content) add(value gjson.Result, depth int) {
	o := objectOf(value)
	switch key := wrapped(o); {
	case value.Type == gjson.String || value.Type == gjson.Null:
		c.addText(value.Str)
	case depth >= maxNesting:
		c.addText(plainJSON(value.Raw))
	case value.IsArray() && listsBlocks(value):
		for _, block := range value.ForEach {
			c.add(block, depth+1)
		}
	case isFile(o):
		c.addFile(o, depth)
	case key == "json" || key == "value" && strings.HasSuffix(o.kind(), "json"):
		c.addText(plainJSON(o.take(key).Raw)) // It is declared to be data, so nothing in it is a block.
		c.addRest(o, blockLabels, depth+1)
	case key != "":
		c.add(o.take(key), depth+1)
		c.addRest(o, blockLabels, depth+1)
	default:
		c.addData(value, depth)
	}
}

// wrapped names the member that holds a block's content, or gives "" if the object is no such block.
func wrapped(o object) string {
	switch kind := o.kind(); {
	case kind == "" && len(o) == 1 && (o.has("text", "json") || o.get("output", "result").Type == gjson.String):
		return o[0].key
	case textKinds[kind] && o.has("text"):
		return "text"
	case o.has("value") && slices.Contains([]string{"text", "json", "content", "errortext", "errorjson"}, kind):
		return "value"
	}
	return ""
}

// listsBlocks tells a list of blocks from a list of records, which stays whole so that each keeps its bounds.
func listsBlocks(list gjson.Result) bool {
	for _, item := range list.ForEach {
		if o := objectOf(item); wrapped(o) != "" || isFile(o) {
			return true
		}
	}
	return false
}

// addData adds JSON as it is, but for the files within it.
func (c *content) addData(value gjson.Result, depth int) {
	c.addText(plainJSON(string(c.appendData(nil, value, depth))))
}

func (c *content) appendData(out []byte, value gjson.Result, depth int) []byte {
	if value.IsArray() && depth < maxNesting {
		out = append(out, '[')
		for i, item := range value.ForEach {
			if i.Num > 0 {
				out = append(out, ',')
			}
			out = c.appendData(out, item, depth+1)
		}
		return append(out, ']')
	}
	o := objectOf(value)
	switch {
	case o == nil || depth >= maxNesting:
		return append(out, value.Raw...)
	case c.agents && isThinking(o):
		return append(out, "null"...)
	case isFile(o):
		c.addFile(o, depth)
		return append(out, `"(file)"`...)
	}
	out = append(out, '{')
	for i, m := range o {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(out, m.quoted...), ':')
		switch {
		case c.agents && thinking[m.key]:
			out = append(out, "null"...)
		case ciphertexts[m.key] && m.value.Str != "" && isLabel(m.value.Str):
			if out = append(out, `"(encrypted)"`...); len(c.files) == 0 || c.files[len(c.files)-1] != nil {
				c.files = append(c.files, nil)
			}
		default:
			out = c.appendData(out, m.value, depth+1)
		}
	}
	return append(out, '}')
}

// plainJSON undoes the escapes that JSON does not need, such as Python's for every letter outside ASCII.
func plainJSON(raw string) string {
	if !strings.Contains(raw, `\u`) && !strings.Contains(raw, `\/`) {
		return raw
	}
	plain, err := jsontext.AppendFormat(nil, []byte(raw), jsontext.AllowDuplicateNames(true))
	if err != nil {
		return raw
	}
	return string(plain)
}

func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // Broken Unicode is replaced.
	return string(quoted)
}
