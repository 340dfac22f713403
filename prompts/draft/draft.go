// Package draft guesses a policy from a tool list, and edits it as its owner confirms the guesses. All guessing of a
// tool's effect and roles is here, and no package that decides a call imports it.
package draft

import (
	"bytes"
	"cmp"
	_ "embed" // for the template
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"gavel/internal/termtext"
	"gavel/prompts"
)

// Options adjust a draft.
type Options struct {
	// Profile names the built-in policy whose actions the draft starts from. Empty means "default".
	Profile string
	// TrustAnnotations believes an MCP server that calls a tool read-only, where nothing speaks against it.
	TrustAnnotations bool
}

// Draft is a policy in the making.
type Draft struct {
	Options
	Tools []Tool
	// Unread names each tool that is left out, and says why.
	Unread []string
}

// Files drafts a policy for one tool list under the default profile. It fails if any tool cannot be read.
func Files(name string, toolList []byte) (map[string][]byte, error) {
	var d Draft
	if err := d.Add(toolList); err != nil {
		return nil, err
	}
	if len(d.Unread) > 0 {
		return nil, errors.New(strings.Join(d.Unread, "\n"))
	}
	return d.Files(name)
}

// Add guesses at the tools of a list. A tool that an earlier list defined alike is added once.
func (d *Draft) Add(toolList []byte) error {
	definitions, unread, err := prompts.ReadTools(toolList)
	if err != nil {
		return err
	}
	if len(definitions)+len(unread) == 0 {
		return errors.New("the list has no tools")
	}
	for _, definition := range definitions {
		if i := slices.IndexFunc(d.Tools, func(t Tool) bool { return t.Name == definition.Name }); i >= 0 {
			if d.Tools[i].Digest() != definition.Digest() {
				unread = append(unread, fmt.Errorf("the tool %q has another definition in an earlier list, which is kept", definition.Name))
			}
		} else if tool, err := d.guess(definition); err != nil {
			unread = append(unread, err)
		} else {
			d.Tools = append(d.Tools, tool)
		}
	}
	for _, problem := range unread {
		d.Unread = append(d.Unread, problem.Error())
	}
	return nil
}

//go:embed draft.yaml.tmpl
var policyTemplate string

// starterFile holds the tests that a draft comes with.
const starterFile = prompts.TestsDir + "/starter.yaml"

// Files writes the policy.
func (d *Draft) Files(name string) (map[string][]byte, error) {
	profile, err := prompts.Builtin(cmp.Or(d.Profile, "default"))
	switch {
	case err != nil:
		return nil, err
	case len(profile.Tools) > 0:
		return nil, fmt.Errorf("%s is a whole policy, with tools of its own, and no profile to draft from", profile.Name)
	case len(d.Tools) == 0:
		return nil, fmt.Errorf("no tool could be read:\n%s", strings.Join(d.Unread, "\n"))
	}
	_, effects, _ := strings.Cut(string(profile.Files[prompts.PolicyFile]), "\n\n")
	var text bytes.Buffer
	page := template.Must(template.New("").Funcs(template.FuncMap{
		"key": yamlKey, "roles": yamlRoles, "line": termtext.Line, "summary": summary,
	}).Parse(policyTemplate))
	err = page.Execute(&text, map[string]any{"Name": policyName(name), "Effects": effects, "Tools": d.inReviewOrder(), "Unread": d.Unread})
	if err != nil {
		return nil, err
	}
	definitions := make([]prompts.Definition, len(d.Tools))
	for i, tool := range d.Tools {
		definitions[i] = tool.Definition
	}
	files := map[string][]byte{prompts.PolicyFile: text.Bytes(), prompts.PromptFile: profile.Files[prompts.PromptFile]}
	if files[prompts.ToolsFile], err = prompts.FormatTools(definitions); err != nil {
		return nil, err
	}
	policy, err := prompts.Compile(files)
	if err != nil {
		return nil, err
	}
	files[starterFile], err = starterTests(policy)
	return files, err
}

// inReviewOrder returns the unsure tools, then the others by effect.
func (d *Draft) inReviewOrder() []Tool {
	rank := func(tool Tool) int {
		if tool.Unsure {
			return -1
		}
		return slices.Index(prompts.Effects, tool.Effect)
	}
	return slices.SortedStableFunc(slices.Values(d.Tools), func(a, b Tool) int { return rank(a) - rank(b) })
}
