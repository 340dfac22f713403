package prompts

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gavel/internal/lazy"
)

// The keys under which providers and frameworks put their tools, and a tool's schema.
var (
	containerKeys = strings.Fields(`result tools toolConfig functions function_tools functionDeclarations function_declarations function toolSpec`)
	schemaKeys    = strings.Fields(`inputSchema input_schema parameters parameters_json_schema parametersJsonSchema parameter_definitions
		args_schema args inputs schema`)
	schemaLike = lazy.Regexp(`(?i)param|arg|^input|^json_?schema|properties`)
)

// maxListDepth bounds the wrappers around a tool.
const maxListDepth = 8

// ParseTools reads a tool list, and fails if any tool in it cannot be read.
func ParseTools(data []byte) ([]Definition, error) {
	definitions, unread, err := parseTools(data)
	if err == nil && len(unread) > 0 {
		return nil, unread[0]
	}
	return definitions, err
}

// ReadTools reads a tool list as an editor saved it: OpenAI's, Anthropic's, Gemini's, Bedrock's, an MCP server's or a
// framework's, bare or inside a request or a reply. Each tool that cannot be read is named in unread.
func ReadTools(file []byte) (definitions []Definition, unread []error, err error) {
	clean, err := normalise(map[string][]byte{ToolsFile: file})
	if err != nil {
		return nil, nil, err
	}
	return parseTools(clean[ToolsFile])
}

func parseTools(data []byte) (definitions []Definition, unread []error, err error) {
	var whole jsontext.Value
	if err := json.Unmarshal(data, &whole); err != nil {
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			err = &syntaxError{offset: int(syntax.ByteOffset), data: data, cause: syntax.Err}
		}
		return nil, nil, err
	}
	entries := toolEntries(whole, 0)
	if len(entries) > MaxTools {
		return nil, nil, fmt.Errorf("the list has %d tools, and a policy takes at most %d", len(entries), MaxTools)
	}
	if whole.Kind() != '[' && len(entries) == 1 && entries[0].isBare && entries[0].text("name") == "" {
		return nil, nil, errors.New(`no tool list found: want a JSON array of tools, or an object with one under "tools"`)
	}
	seen := map[string]bool{}
	for i, entry := range entries {
		definition, err := entry.definition()
		switch {
		case entry.runsAtProvider():
		case strings.TrimSpace(definition.Name) == "":
			unread = append(unread, fmt.Errorf("tool %d has no name", i+1))
		case err != nil:
			unread = append(unread, fmt.Errorf("the tool %q: %w", definition.Name, err))
		case seen[definition.Name]:
			unread = append(unread, fmt.Errorf("the tool %q is listed twice", definition.Name))
		default:
			seen[definition.Name] = true
			definitions = append(definitions, definition)
		}
	}
	return definitions, unread, nil
}

// toolEntry is one tool of a list. One that is no object has no members.
type toolEntry struct {
	members map[string]jsontext.Value
	// isBare says that it stood in no list and no wrapper.
	isBare bool
}

// toolEntries returns the tools in a list or a wrapper, or else the value itself.
func toolEntries(value jsontext.Value, depth int) (entries []toolEntry) {
	entry, inner := toolEntry{isBare: depth == 0}, []jsontext.Value{}
	wraps := value.Kind() == '[' && json.Unmarshal(value, &inner) == nil
	if value.Kind() == '{' && json.Unmarshal(value, &entry.members) == nil {
		for _, key := range containerKeys {
			if entry.holds(key) {
				inner, wraps = append(inner, entry.members[key]), true
			}
		}
	}
	if !wraps || depth == maxListDepth {
		return []toolEntry{entry}
	}
	for _, item := range inner {
		entries = append(entries, toolEntries(item, depth+1)...)
	}
	return entries
}

func (e toolEntry) holds(key string) bool {
	return e.members[key].Kind() == '{' || e.members[key].Kind() == '['
}

func (e toolEntry) text(key string) (text string) {
	_ = json.Unmarshal(e.members[key], &text) // What is missing, or is no text, is empty.
	return text
}

// hasOwnType reports whether the provider, and not the list, says what the tool takes.
func (e toolEntry) hasOwnType() bool { return cmp.Or(e.text("type"), "function") != "function" }

// runsAtProvider reports whether the entry is one such as {"type": "web_search"} or {"googleSearch": {}}. No call of
// such a tool reaches Gavel.
func (e toolEntry) runsAtProvider() bool {
	keys := slices.Collect(maps.Keys(e.members))
	return e.text("name") == "" && !e.holds("custom") &&
		(e.hasOwnType() || len(keys) == 1 && e.holds(keys[0]) && !slices.Contains(schemaKeys, keys[0]))
}

func (e toolEntry) definition() (Definition, error) {
	ownType := e.hasOwnType()
	if e.holds("custom") {
		e = toolEntries(e.members["custom"], maxListDepth)[0]
	}
	d := Definition{Name: e.text("name"), Description: e.text("description")}
	if e.holds("annotations") && json.Unmarshal(e.members["annotations"], &d.Annotations) != nil {
		return d, errors.New("its annotations are not true or false")
	}
	for _, key := range schemaKeys {
		if schema := e.members[key]; len(schema) > 0 && schema.Kind() != 'n' {
			// Bedrock wraps a schema once more.
			if wrapper := toolEntries(schema, maxListDepth)[0]; key == "inputSchema" && len(wrapper.members) == 1 && wrapper.holds("json") {
				schema = wrapper.members["json"]
			}
			d.Schema = schema
			return d, nil
		}
	}
	if ownType {
		// The provider defines the arguments of a tool such as Anthropic's bash, and the list leaves them out.
		d.Schema = jsontext.Value(`{"additionalProperties":true}`)
		return d, nil
	}
	for _, key := range slices.Sorted(maps.Keys(e.members)) {
		if e.holds(key) && schemaLike().MatchString(key) {
			return d, fmt.Errorf("its arguments seem to be under %q: put a JSON Schema of them under \"parameters\"", key)
		}
	}
	return d, nil
}
