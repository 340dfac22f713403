package draft

import (
	jsonv1 "encoding/json"
	"encoding/json/v2"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"gavel/prompts"
	"gavel/prompts/internal/schemas"
	"gavel/proposals"
)

// SampleCall makes up a call with the tool's required arguments, and those in from that its schema then accepts.
func SampleCall(name string, tool *prompts.Tool, from prompts.From) proposals.Call {
	root := schemas.Expand(tool.Schema)
	args, _ := example(tool, []*jsonschema.Schema{tool.Schema}, "", 0).(map[string]any)
	if args == nil {
		args = map[string]any{}
	}
	for _, path := range slices.Sorted(maps.Keys(from)) {
		value := example(tool, schemas.OfProperty(root, path), path, 1)
		if value == jsonv1.Number("1") {
			value = jsonv1.Number("12.34") // Long enough to be traced, and small enough for most limits.
		}
		for _, value := range append(literals(from[path]), value, jsonv1.Number("1200")) {
			fuller := maps.Clone(args)
			if fuller[path] = value; tool.Check(fuller) == nil {
				args = fuller
				break
			}
		}
	}
	data, _ := json.Marshal(args, json.Deterministic(true))
	return proposals.Call{Name: name, Arguments: data}
}

// literals lists the values that the origins spell out, in each type that they could have.
func literals(origins []string) (values []any) {
	for _, origin := range origins {
		if text, ok := prompts.CutLiteral(origin); ok {
			var value any
			if json.Unmarshal([]byte(text), &value) == nil {
				values = append(values, value)
			}
			values = append(values, text)
		}
	}
	return values
}
