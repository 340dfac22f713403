package schemas

import (
	"encoding/json"
	"slices"
	"strings"
)

// typeNames gives JSON Schema's name for each type as Gemini, Cohere and Python frameworks write it, in lower case.
var typeNames = map[string]string{
	"string": "string", "str": "string", "integer": "integer", "int": "integer", "number": "number", "float": "number",
	"boolean": "boolean", "bool": "boolean", "array": "array", "list": "array", "object": "object", "dict": "object", "null": "null",
}

// isPropertyMap reports whether a tool's "schema" is only its properties, as in {"city": {"type": "string"}}.
func isPropertyMap(value any) bool {
	object, _ := value.(map[string]any)
	named := false
	for key, member := range object {
		property, isObject := member.(map[string]any)
		typeName, _ := member.(string)
		_, typed := property["type"].(string)
		switch {
		case key == "properties" && !typed, !isObject && (key == "type" || typeNames[typeName] == ""):
			return false
		case !slices.Contains([]string{"additionalProperties", "patternProperties", "$defs", "definitions", "not"}, key):
			named = true
		}
	}
	return named
}

// standardise rewrites what frameworks put in a schema and JSON Schema does not allow. It leaves a valid one as it is.
func standardise(value any) any {
	switch v := value.(type) {
	case string:
		return standardise(map[string]any{"type": v})
	case []any:
		for i := range v {
			v[i] = standardise(v[i])
		}
	case map[string]any:
		for keyword, member := range v {
			standardiseKeyword(v, keyword, member)
		}
	}
	return value
}

func standardiseKeyword(schema map[string]any, keyword string, value any) {
	text, isText := value.(string)
	_, isBool := value.(bool)
	switch {
	case value == nil && keyword != "const", keyword == "required" && isBool, keyword == "type" && strings.EqualFold(text, "any"):
		delete(schema, keyword)
	case keyword == "type":
		// Python writes the items' type in brackets: "List[str]".
		if name, _, _ := strings.Cut(strings.ToLower(text), "["); typeNames[name] != "" {
			schema[keyword] = typeNames[name]
		}
	case isText && slices.Contains([]string{"minItems", "maxItems", "minLength", "maxLength"}, keyword) && strings.Trim(text, "0123456789") == "" && text != "":
		schema[keyword] = json.Number(text) // Protocol buffers write a 64-bit number as text.
	case slices.Contains([]string{"items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf"}, keyword):
		schema[keyword] = standardise(value)
	case slices.Contains([]string{"properties", "$defs", "definitions"}, keyword):
		members, _ := value.(map[string]any)
		for name, member := range members {
			members[name] = standardise(member)
		}
	}
}
