package prompts

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"gavel/prompts/internal/schemas"
)

// ArgumentError says why a call's arguments do not fit its tool.
type ArgumentError struct {
	// Undeclared is set for an argument that the schema does not name.
	Undeclared bool
	// Message is a sentence for the agent. It quotes the schema's names, and nothing of the call.
	Message string
}

func (e *ArgumentError) Error() string { return e.Message }

// Check validates a call's arguments, and refuses an undeclared one at any depth unless the policy opens its object.
// Null for an optional argument counts as leaving it out, which is what models mean by it.
func (t *Tool) Check(args map[string]any) *ArgumentError {
	if t.Schema == nil {
		return nil
	}
	walk := argumentWalk{tool: t}
	root := schemas.Expand(t.Schema)
	err := t.Schema.Validate(walk.object(args, root, ""))
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		fault := slices.MinFunc(schemas.Faults(invalid), func(a, b *jsonschema.ValidationError) int {
			return slices.Compare(a.InstanceLocation, b.InstanceLocation)
		})
		if _, extra := fault.ErrorKind.(*kind.AdditionalProperties); !extra || walk.undeclared == nil {
			return &ArgumentError{Undeclared: extra, Message: describe(fault, root)}
		}
	} else if err != nil {
		return &ArgumentError{Message: "The arguments cannot be checked against the tool's schema."}
	}
	return walk.undeclared
}

// argumentWalk copies a call's arguments without their optional nulls, and notes an undeclared key.
type argumentWalk struct {
	tool       *Tool
	undeclared *ArgumentError
}

// value copies the value at path. A path holds only the keys that the schema names.
func (w *argumentWalk) value(value any, applied []*jsonschema.Schema, path string) any {
	switch v := value.(type) {
	case map[string]any:
		return w.object(v, schemas.Expand(applied...), path)
	case []any:
		applied = schemas.Expand(applied...)
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = w.value(item, schemas.OfItem(applied, i), path)
		}
		return list
	}
	return value
}

func (w *argumentWalk) object(object map[string]any, applied []*jsonschema.Schema, path string) map[string]any {
	open := slices.Contains(w.tool.Open, cmp.Or(path, ".")) || w.tool.ownSchema && slices.ContainsFunc(applied, schemas.AllowsExtras)
	kept, refused := make(map[string]any, len(object)), false
	for key, value := range object {
		declared := schemas.OfProperty(applied, key)
		switch {
		case len(declared) == 0:
			kept[key], refused = value, refused || !open
		case value == nil && !schemas.Requires(applied, key):
		case !names(applied, key) && open:
			kept[key] = value
		case !names(applied, key):
			kept[key] = w.value(value, declared, path)
		default:
			kept[key] = w.value(value, declared, schemas.Join(path, key))
		}
	}
	if refused {
		w.refuse(applied, path)
	}
	return kept
}

func names(applied []*jsonschema.Schema, key string) bool {
	return slices.ContainsFunc(applied, func(s *jsonschema.Schema) bool { return s.Properties[key] != nil })
}

// refuse keeps the least of the messages, so that a call gets the same one whatever order its keys are visited in.
func (w *argumentWalk) refuse(applied []*jsonschema.Schema, path string) {
	subject := "The tool"
	if path != "" {
		subject = fmt.Sprintf("%q", path)
	}
	declared := cmp.Or(strings.Join(slices.Sorted(maps.Keys(schemas.Properties(applied))), ", "), "none")
	message := fmt.Sprintf("The call has an undeclared argument. %s takes: %s.", subject, declared)
	if w.undeclared == nil || message < w.undeclared.Message {
		w.undeclared = &ArgumentError{Undeclared: true, Message: message}
	}
}

func describe(fault *jsonschema.ValidationError, root []*jsonschema.Schema) string {
	subject := "The call"
	if at := fault.InstanceLocation; len(at) > 0 && names(root, at[0]) {
		subject = fmt.Sprintf("The argument %q", at[0])
		if len(at) > 1 {
			subject = fmt.Sprintf("A value in the argument %q", at[0])
		}
	}
	switch k := fault.ErrorKind.(type) {
	case *kind.Required:
		return fmt.Sprintf("%s lacks the required %s.", subject, strings.Join(k.Missing, ", "))
	case *kind.Type:
		return fmt.Sprintf("%s must be of type %s, not %s.", subject, strings.Join(k.Want, " or "), k.Got)
	case *kind.Enum, *kind.Const:
		return subject + " is none of the values that the tool's schema lists."
	}
	return subject + " breaks a constraint of the tool's schema."
}
