package prompts

import (
	"bytes"
	"cmp"
	_ "embed" // for the template
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"gavel/internal/lazy"
	"gavel/internal/termtext"
	"gavel/prompts/classify"
)

// DraftOptions adjust a draft.
type DraftOptions struct {
	// Profile names the built-in policy whose actions the draft starts from. Empty means "default".
	Profile string
	// TrustAnnotations believes an MCP server that calls a tool read-only, where nothing speaks against it.
	TrustAnnotations bool
}

// Draft writes a policy's files for an OpenAI, Anthropic or MCP tool list, under the default profile.
func Draft(name string, toolList []byte) (map[string][]byte, error) {
	return DraftOptions{}.Draft(name, toolList)
}

// draftTool is one entry of a drafted policy.yaml.
type draftTool struct {
	classify.Guess
	Name, Summary string
	Roles         [][2]string
	Open          []string
}

//go:embed draft.yaml.tmpl
var draftTemplate string

// Draft writes a policy's files for a tool list.
func (o DraftOptions) Draft(name string, toolList []byte) (map[string][]byte, error) {
	profile, err := Builtin(cmp.Or(o.Profile, "default"))
	if err != nil {
		return nil, err
	}
	_, effects, _ := strings.Cut(string(profile.Files[PolicyFile]), "\n\n")
	if len(profile.Tools) > 0 {
		return nil, fmt.Errorf("%s is a whole policy, with tools of its own, and no profile to draft from", profile.Name)
	}
	definitions, tools, err := o.draftTools(toolList)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	page := template.Must(template.New("").Funcs(template.FuncMap{"key": yamlKey, "line": termtext.Line}).Parse(draftTemplate))
	if err := page.Execute(&text, map[string]any{"Name": policyName(name), "Effects": effects, "Tools": tools}); err != nil {
		return nil, err
	}
	files := map[string][]byte{PolicyFile: text.Bytes(), PromptFile: profile.Files[PromptFile]}
	if files[ToolsFile], err = FormatTools(definitions); err != nil {
		return nil, err
	}
	policy, err := Compile(files)
	if err != nil {
		return nil, err
	}
	files[TestsDir+"/starter.yaml"], err = starterTests(policy)
	return files, err
}

// draftTools returns the tools in the order of review: the unsure ones, then by effect.
func (o DraftOptions) draftTools(toolList []byte) ([]Definition, []draftTool, error) {
	definitions, err := readToolList(toolList)
	if err != nil {
		return nil, nil, err
	}
	if len(definitions) == 0 {
		return nil, nil, errors.New("the list has no tools")
	}
	tools := make([]draftTool, len(definitions))
	for i, definition := range definitions {
		if tools[i], err = o.draftTool(definition); err != nil {
			return nil, nil, fmt.Errorf("the schema of %q: %w", definition.Name, err)
		}
	}
	rank := func(tool draftTool) int {
		if tool.Unsure {
			return -1
		}
		return slices.Index(Effects, Effect(tool.Effect))
	}
	slices.SortStableFunc(tools, func(a, b draftTool) int { return rank(a) - rank(b) })
	return definitions, tools, nil
}

// readToolList reads a tool list as an editor saved it.
func readToolList(toolList []byte) ([]Definition, error) {
	clean, err := normalise(map[string][]byte{ToolsFile: toolList})
	if err != nil {
		return nil, err
	}
	return ParseTools(clean[ToolsFile])
}

func (o DraftOptions) draftTool(d Definition) (draftTool, error) {
	// The compiler keeps a value's format only where it is to assert it.
	schema, err := compileSchema(d.schema(), asVendor, (*jsonschema.Compiler).AssertFormat)
	if err != nil {
		return draftTool{}, err
	}
	args, hints := arguments(schema), d.Annotations
	readOnly := hints.ReadOnly != nil && *hints.ReadOnly
	subject := classify.Tool{
		Name: d.Name, Description: d.Description,
		Writes:   hints.ReadOnly != nil && !readOnly,
		Destroys: hints.Destructive != nil && *hints.Destructive && !readOnly,
		Trusted:  o.TrustAnnotations && readOnly,
	}
	subject.AnyArguments = allowsExtras(schema) && schema.Properties == nil && len(args) == 0
	for _, arg := range args {
		subject.Arguments = append(subject.Arguments, arg.describe())
	}
	tool := draftTool{Guess: classify.Effect(subject), Name: d.Name, Summary: summary(d.Description)}
	if subject.AnyArguments {
		tool.Open = []string{"."}
	}
	for i, arg := range args {
		if role := classify.Role(subject, tool.Effect, subject.Arguments[i]); role != "" {
			tool.Roles = append(tool.Roles, [2]string{arg.path, role})
		}
		if arg.freeForm {
			tool.Open = append(tool.Open, arg.path)
		}
	}
	return tool, nil
}

func (a argument) describe() classify.Argument {
	described := classify.Argument{Name: a.name}
	described.Types = slices.DeleteFunc(types(a.schemas), func(t string) bool { return t == "array" || t == "null" })
	for _, s := range a.schemas {
		described.Description = cmp.Or(described.Description, s.Description)
		if s.Format != nil {
			described.Format = s.Format.Name
		}
	}
	if slices.ContainsFunc(a.schemas, takesAnyText) {
		return described
	}
	for _, choice := range choices(a.schemas) {
		described.Choices = append(described.Choices, fmt.Sprint(choice))
	}
	return described
}

// takesAnyText finds the plain string of a union, beside which an enumeration only gives examples.
func takesAnyText(s *jsonschema.Schema) bool {
	alone := expand(s)
	return len(alone) == 1 && slices.Contains(types(alone), "string") && len(choices(alone)) == 0
}

// summary returns the opening of a description, for a comment.
func summary(description string) string {
	first := termtext.Line(description)
	if end := sentenceEnd().FindStringIndex(first); end != nil {
		first = first[:end[0]+1]
	}
	if letters := []rune(first); len(letters) > 110 {
		return string(letters[:110]) + "…"
	}
	return first
}

var (
	sentenceEnd = lazy.Regexp(`\. \p{Lu}`)
	plainKey    = lazy.Regexp(`^[A-Za-z_][\w.-]*$`)
	notInName   = lazy.Regexp(`^[^A-Za-z0-9]+|[^A-Za-z0-9._-]+`)
)

// yamlKey writes text so that YAML reads it back as that text.
func yamlKey(text string) string {
	if plainKey().MatchString(text) && !slices.Contains([]string{"true", "false", "null"}, strings.ToLower(text)) {
		return text
	}
	quoted, _ := jsontext.AppendQuote(nil, text)
	return string(quoted)
}

// policyName makes a valid name of a folder's.
func policyName(folder string) string {
	name := strings.Trim(notInName().ReplaceAllString(folder, "-"), "-")
	return cmp.Or(name[:min(len(name), 64)], "policy")
}
