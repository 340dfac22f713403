package draft

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"gavel/prompts"
	"gavel/prompts/draft/internal/classify"
	"gavel/prompts/internal/schemas"
)

// Tool is what a draft guesses about one tool.
type Tool struct {
	prompts.Definition
	classify.Guess
	Roles map[string]prompts.Role
	// Open lists the objects whose keys the schema leaves free.
	Open []string

	// subject is the tool as the heuristic reads it, and paths locates each of its arguments.
	subject classify.Tool
	paths   []string
}

func (o Options) guess(d prompts.Definition) (Tool, error) {
	// The compiler keeps a value's format only where it is to assert it.
	schema, err := schemas.CompileVendor(d.Arguments(), (*jsonschema.Compiler).AssertFormat)
	if err != nil {
		return Tool{}, fmt.Errorf("the schema of %q: %w", d.Name, err)
	}
	args, hints := schemas.Arguments(schema), d.Annotations
	readOnly := hints.ReadOnly != nil && *hints.ReadOnly
	tool := Tool{Definition: d, subject: classify.Tool{
		Name: d.Name, Description: d.Description,
		AnyArguments: schemas.AllowsExtras(schema) && schema.Properties == nil && len(args) == 0,
		Writes:       hints.ReadOnly != nil && !readOnly,
		Destroys:     hints.Destructive != nil && *hints.Destructive && !readOnly,
		Trusted:      o.TrustAnnotations && readOnly,
	}}
	if tool.subject.AnyArguments {
		tool.Open = []string{"."}
	}
	for _, arg := range args {
		tool.subject.Arguments, tool.paths = append(tool.subject.Arguments, describe(arg)), append(tool.paths, arg.Path)
		if arg.FreeForm {
			tool.Open = append(tool.Open, arg.Path)
		}
	}
	tool.Guess = classify.Effect(tool.subject)
	tool.guessRoles()
	return tool, nil
}

// guessRoles gives the arguments the roles that go with the tool's effect.
func (t *Tool) guessRoles() {
	t.Roles = map[string]prompts.Role{}
	for i, arg := range t.subject.Arguments {
		if role := classify.Role(t.subject, t.Effect, arg); role != "" {
			t.Roles[t.paths[i]] = role
		}
	}
}

func describe(a schemas.Argument) classify.Argument {
	described := classify.Argument{Name: a.Name}
	described.Types = slices.DeleteFunc(schemas.Types(a.Schemas), func(t string) bool { return t == "array" || t == "null" })
	for _, s := range a.Schemas {
		described.Description = cmp.Or(described.Description, s.Description)
		if s.Format != nil {
			described.Format = s.Format.Name
		}
	}
	if slices.ContainsFunc(a.Schemas, takesAnyText) {
		return described
	}
	for _, choice := range schemas.Choices(a.Schemas) {
		described.Choices = append(described.Choices, fmt.Sprint(choice))
	}
	return described
}

// takesAnyText finds the plain string of a union, beside which an enumeration only gives examples.
func takesAnyText(s *jsonschema.Schema) bool {
	expanded := schemas.Expand(s)
	return len(expanded) == 1 && slices.Contains(schemas.Types(expanded), "string") && len(schemas.Choices(expanded)) == 0
}
