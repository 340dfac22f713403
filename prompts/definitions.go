package prompts

import (
	"crypto/sha256"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"strings"
)

// MaxTools bounds a tool list.
const MaxTools = 2000

// Definition is a tool as its vendor describes it to the agent.
type Definition struct {
	Name        string         `json:"name"`
	Description string         `json:"description,omitempty"`
	Schema      jsontext.Value `json:"inputSchema,omitzero"`
	Annotations Annotations    `json:"annotations,omitzero"`
}

// Annotations are an MCP server's own claims about a tool.
type Annotations struct {
	ReadOnly    *bool `json:"readOnlyHint,omitzero"`
	Destructive *bool `json:"destructiveHint,omitzero"`
}

// Digest hashes the name, the description and the schema, whatever their order and spacing. A policy pins it, and a
// proposal gives it as tool_digest.
func (d Definition) Digest() string {
	schema := d.Arguments().Clone()
	// A schema that is not JSON is hashed as it stands, and so matches no pin.
	_ = schema.Canonicalize()
	return fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Appendf(nil, "%d:%s%d:%s%s", len(d.Name), d.Name, len(d.Description), d.Description, schema)))
}

// Arguments returns the schema, which is empty for a tool that has none.
func (d Definition) Arguments() jsontext.Value {
	if len(d.Schema) == 0 || d.Schema.Kind() == 'n' {
		return jsontext.Value("{}")
	}
	return d.Schema
}

// syntaxError is a fault at a place in a JSON file.
type syntaxError struct {
	offset int
	data   []byte
	cause  error
}

func (e *syntaxError) Error() string {
	return fmt.Sprintf("not valid JSON at line %d: %v", positionAt("", e.data, e.offset).Line, e.cause)
}

func positionAt(file string, data []byte, offset int) Position {
	before := string(data[:min(max(offset, 0), len(data))])
	return Position{file, 1 + strings.Count(before, "\n"), len(before) - strings.LastIndexByte(before, '\n')}
}

// FormatTools writes definitions as a policy's tools.json.
func FormatTools(definitions []Definition) ([]byte, error) {
	data, err := json.Marshal(definitions, jsontext.WithIndent("  "))
	return append(data, '\n'), err
}
