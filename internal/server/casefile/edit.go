package casefile

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"iter"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"gavel/internal/termtext"
	"gavel/proposals"
)

// maxFields bounds the values that get a field each. A call with more is edited as JSON.
const maxFields = 1000

// Field is one value of a call, ready to be edited.
type Field struct {
	// Pointer locates the value (RFC 6901), and Name says the same for a person.
	Pointer jsontext.Pointer
	Name    string
	Text    string
	// JSON says that Text is JSON and not plain text. So it is for all but strings, and for a string with characters
	// that a text box would hide or change.
	JSON bool

	start, end int
	crlf       bool
}

// Fields lists a call's values for editing, or none if there are too many.
func Fields(call proposals.Call) (all []Field) {
	for field := range fieldsOf(call.Arguments) {
		if all = append(all, field); len(all) > maxFields {
			return nil
		}
	}
	return all
}

func fieldsOf(arguments jsontext.Value) iter.Seq[Field] {
	return func(yield func(Field) bool) {
		decoder := jsontext.NewDecoder(bytes.NewBuffer(arguments))
		for {
			parent, position := decoder.StackIndex(decoder.StackDepth())
			if isName := parent == '{' && position%2 == 0; isName || strings.ContainsRune("{}[]", rune(decoder.PeekKind())) {
				if _, err := decoder.ReadToken(); err != nil {
					return
				}
				continue
			}
			value, err := decoder.ReadValue()
			if err != nil { // A normalised call is valid JSON, so this is its end.
				return
			}
			if !yield(newField(decoder.StackPointer(), value, int(decoder.InputOffset()))) {
				return
			}
		}
	}
}

func newField(pointer jsontext.Pointer, value jsontext.Value, end int) Field {
	f := Field{Pointer: pointer, Text: EscapeJSON(value), JSON: true, start: end - len(value), end: end}
	for token := range pointer.Tokens() {
		if f.Name != "" && strings.Trim(token, "0123456789") == "" {
			f.Name += "[" + token + "]"
		} else {
			f.Name = strings.TrimPrefix(f.Name+"."+token, ".")
		}
	}
	if unquoted, err := jsontext.AppendUnquote(nil, value); err == nil {
		text := string(unquoted)
		f.crlf = strings.Contains(text, "\r\n")
		if mixedEndings := f.crlf && strings.Count(text, "\r\n") != strings.Count(text, "\n"); !mixedEndings && !Reveal(text).Disguised() {
			f.Text, f.JSON = text, false
		}
	}
	return f
}

// Edit returns the call with new texts in some of its Fields.
func Edit(call proposals.Call, texts map[jsontext.Pointer]string) (proposals.Call, error) {
	var edited jsontext.Value
	copied, found := 0, 0
	for field := range fieldsOf(call.Arguments) {
		text, changed := texts[field.Pointer]
		if !changed {
			continue
		}
		value, err := field.encode(text)
		if err != nil {
			return call, fmt.Errorf("%q: %w", field.Name, err)
		}
		edited, copied, found = append(append(edited, call.Arguments[copied:field.start]...), value...), field.end, found+1
	}
	if found < len(texts) {
		return call, errors.New("an edit is of a value that this call does not have")
	}
	return Replace(call, append(edited, call.Arguments[copied:]...))
}

func (f Field) encode(text string) (jsontext.Value, error) {
	if f.JSON {
		return jsontext.Value(text), checkJSON([]byte(text))
	}
	// An Enter or a pasted blank at either end cannot be seen in a text box, and would spoil an address or an account.
	if f.Text == strings.TrimSpace(f.Text) && !strings.Contains(f.Text, "\n") {
		text = strings.TrimSpace(text)
	}
	// Browsers change line endings, so the value keeps those that it had.
	if text = strings.ReplaceAll(text, "\r\n", "\n"); f.crlf {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return jsontext.AppendQuote(nil, text)
}

// Replace returns the call with other arguments, which a person has typed.
func Replace(call proposals.Call, arguments jsontext.Value) (proposals.Call, error) {
	if arguments.Kind() != '{' { // An empty text must not pass for a call with no arguments.
		return call, errors.New("the arguments must be a JSON object")
	}
	if err := checkJSON(arguments); err != nil {
		return call, err
	}
	call.Arguments = arguments
	err := call.Normalise()
	return call, err
}

// checkJSON says at which line and column a text stops being JSON.
func checkJSON(text jsontext.Value) error {
	clone := text.Clone()
	fault, ok := errors.AsType[*jsontext.SyntacticError](clone.Compact(jsontext.AllowDuplicateNames(false)))
	if !ok {
		return nil
	}
	before := text[:min(int(fault.ByteOffset), len(text))]
	line, column := bytes.Count(before, []byte("\n"))+1, utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])+1
	return fmt.Errorf("not valid JSON at line %d, column %d: %w", line, column, fault.Err)
}

// Editable indents a call's arguments, with no disguise that could survive an edit unnoticed.
func Editable(call proposals.Call) string {
	value := call.Arguments.Clone()
	_ = value.Indent(jsontext.WithIndent("  ")) // A normalised call is valid JSON.
	return EscapeJSON(value)
}

// EscapeJSON gives the same JSON with its invisible and look-alike characters written as escapes.
func EscapeJSON(value jsontext.Value) string {
	text := string(value)
	marks := make([]byte, len(text))
	markLookalikes(text, marks)
	var escaped strings.Builder
	for i, r := range text {
		if !termtext.Unseen(r) && marks[i] == 0 {
			escaped.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.String()
}
