package structured

import (
	"encoding/json"
	"encoding/json/jsontext"
	"strconv"
	"strings"
)

// style is the way in which a scalar is written.
type style uint8

const (
	// bare is a number or a constant of JSON or Python, and escaped one of their strings.
	bare style = iota
	escaped
	yamlPlain
	yamlSingle
	yamlDouble
	yamlBlock
)

var constants = map[string]any{
	"true": true, "True": true, "false": false, "False": false,
	"null": nil, "None": nil, "": nil, "nan": nil, "NaN": nil,
}

func isNumber(text string) bool {
	return text != "" && (text[0] == '-' || '0' <= text[0] && text[0] <= '9') && jsontext.Value(text).IsValid()
}

func (d *Document) scalar(i int32) any {
	text, style := d.decode(i), d.nodes[i].style
	if style != bare && style != yamlPlain {
		return text
	}
	if constant, ok := constants[text]; ok {
		return constant
	}
	if isNumber(text) {
		return json.Number(text)
	}
	return text
}

// decode returns the text of a scalar or a key.
func (d *Document) decode(i int32) string {
	n := d.nodes[i]
	written := d.text[n.start:n.end]
	switch n.style {
	case escaped:
		return unescape(written)
	case yamlPlain:
		return unfold(written, false)
	case yamlSingle:
		return strings.ReplaceAll(unfold(written[1:len(written)-1], false), "''", "'")
	case yamlDouble:
		return unescape(unfold(written, true))
	case yamlBlock:
		return unindent(written)
	}
	return written
}

// yamlEscapes are the escapes that Go does not know, and those of the quotes.
var yamlEscapes = map[byte]rune{' ': ' ', '/': '/', '"': '"', '\'': '\'', '0': 0, 'e': 0x1b, 'N': 0x85, '_': 0xa0, 'L': 0x2028, 'P': 0x2029}

// unescape reads a string in its quotes.
func unescape(quoted string) string {
	text := quoted[1 : len(quoted)-1]
	if !strings.Contains(text, `\`) {
		return text
	}
	if plain, err := jsontext.AppendUnquote(nil, quoted); err == nil {
		return string(plain)
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		if out.WriteString(before); !found || after == "" {
			return out.String()
		}
		r, _, rest, err := strconv.UnquoteChar(text[len(before):], 0)
		if special, ok := yamlEscapes[after[0]]; ok {
			r, rest = special, after[1:]
		} else if err != nil {
			r, rest = '\\', after
		}
		out.WriteRune(r)
		text = rest
	}
}

// unfold joins the lines of a YAML scalar: a line break is a space, and each blank line is a line break.
func unfold(text string, escapes bool) string {
	if !strings.Contains(text, "\n") {
		return text
	}
	lines := strings.Split(text, "\n")
	var out strings.Builder
	gap := ""
	for i, line := range lines {
		last := i == len(lines)-1
		if i > 0 {
			line = strings.TrimLeft(line, " \t")
		}
		if !last {
			line = strings.TrimRight(line, " \t\r")
		}
		if line == "" && i > 0 && !last {
			gap = strings.TrimPrefix(gap, " ") + "\n"
			continue
		}
		out.WriteString(gap)
		if gap = " "; escapes && (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1 {
			line, gap = line[:len(line)-1], ""
		}
		out.WriteString(line)
	}
	return out.String()
}

// unindent reads a YAML block scalar, but for the white space at its ends.
func unindent(block string) string {
	_, body, _ := strings.Cut(strings.ReplaceAll(block, "\r\n", "\n"), "\n")
	body = strings.TrimLeft(body, "\n")
	text := strings.TrimLeft(body, " ")
	if block[0] == '>' {
		return unfold(text, false)
	}
	return strings.ReplaceAll(text, "\n"+body[:len(body)-len(text)], "\n")
}
