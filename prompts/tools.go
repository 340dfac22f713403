package prompts

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"slices"
	"strconv"
	"strings"

	"gavel/prompts/internal/schemas"
	"gavel/proposals"
)

// actionSource gives one action for every context, or one each for a clean and a tainted one.
type actionSource struct {
	Action  Action `json:"action"`
	Clean   Action `json:"clean"`
	Tainted Action `json:"tainted"`
}

// over returns the actions, with the given ones where the source is silent. Taint never makes an action laxer.
func (s actionSource) over(clean, tainted Action) (Action, Action) {
	clean = cmp.Or(s.Clean, s.Action, clean)
	return clean, cmp.Or(s.Tainted, s.Action, tainted).Stricter(clean)
}

type toolSource struct {
	actionSource
	Description string          `json:"description"`
	Effect      Effect          `json:"effect"`
	Schema      jsontext.Value  `json:"schema"`
	Open        []string        `json:"open"`
	Roles       map[string]Role `json:"roles"`
	Scopes      []string        `json:"scopes"`
	Inspect     bool            `json:"inspect"`
	Allow       AllowLists      `json:"allow"`
	Confirmed   *bool           `json:"confirmed"`
	Reviewed    string          `json:"reviewed"`
	Output      struct {
		Trust         proposals.Trust `json:"trust"`
		Class         string          `json:"class"`
		TrustedFields []string        `json:"trusted_fields"`
	} `json:"output"`
}

const defaultClass = "private"

func (c *compiler) tools() {
	c.policy.effects = c.source.Effects
	for effect, source := range c.source.Effects {
		c.checkActions(source, "effects", effect)
	}
	c.checkActions(c.source.UnknownTools, "unknown_tools")
	allow := c.source.Allow.over(AllowLists{})
	unknown := &Tool{Effect: Destroy, Allow: allow, OutputTrust: proposals.Untrusted, OutputClass: defaultClass}
	unknown.Clean, unknown.Tainted = c.source.UnknownTools.over(c.policy.Actions(Destroy))
	// Allowing the declared destructive tools says nothing of those that nobody has looked at.
	unknown.Clean, unknown.Tainted = unknown.Clean.Stricter(Judge), unknown.Tainted.Stricter(Judge)
	c.policy.Unknown = unknown

	definitions := c.definitions()
	c.policy.Tools = make(map[string]*Tool, len(c.source.Tools))
	for name, source := range c.source.Tools {
		c.checkActions(source.actionSource, "tools", name)
		tool := &Tool{
			Description:   source.Description,
			Effect:        source.Effect,
			Open:          source.Open,
			Roles:         source.Roles,
			Unconfirmed:   source.Confirmed != nil && !*source.Confirmed,
			Allow:         source.Allow.over(allow),
			OwnAllow:      source.Allow.over(AllowLists{}),
			Inspect:       source.Inspect,
			Scopes:        source.Scopes,
			OutputTrust:   cmp.Or(source.Output.Trust, proposals.Untrusted),
			OutputClass:   cmp.Or(source.Output.Class, defaultClass),
			TrustedFields: source.Output.TrustedFields,
		}
		tool.Clean, tool.Tainted = source.over(c.policy.Actions(source.Effect))
		c.schema(name, tool, definitions)
		c.checkPaths(name, tool)
		c.checkNeeds(name, tool)
		c.policy.Tools[name] = tool
	}
}

func (c *compiler) checkActions(s actionSource, path ...any) {
	clean, tainted := cmp.Or(s.Clean, s.Action), cmp.Or(s.Tainted, s.Action)
	if clean != "" && tainted != "" && tainted.Stricter(clean) != tainted {
		c.errorf(c.yaml.at(path...), "the action in a tainted context, %s, is laxer than in a clean one, %s", tainted, clean)
	}
}

// definitions reads tools.json. It returns nil if that cannot be read.
func (c *compiler) definitions() map[string]Definition {
	byName := map[string]Definition{}
	data, ok := c.policy.Files[ToolsFile]
	if !ok {
		return byName
	}
	definitions, err := ParseTools(data)
	if syntax, ok := errors.AsType[*syntaxError](err); ok {
		c.errorf(positionAt(ToolsFile, data, syntax.offset), "not valid JSON: %v", syntax.cause)
		return nil
	} else if err != nil {
		c.errorf(start(ToolsFile), "%v", err)
		return nil
	}
	for _, definition := range definitions {
		byName[definition.Name] = definition
		if _, ok := c.source.Tools[definition.Name]; !ok {
			c.warnf(c.definitionAt(definition.Name), "%s has no entry in %s, and so counts as unknown", definition.Name, PolicyFile)
		}
	}
	return byName
}

func (c *compiler) definitionAt(name string) Position {
	data := c.policy.Files[ToolsFile]
	return positionAt(ToolsFile, data, bytes.Index(data, []byte(strconv.Quote(name))))
}

// schema takes the owner's own schema where there is one, and else the vendor's.
func (c *compiler) schema(name string, tool *Tool, definitions map[string]Definition) {
	definition, listed := definitions[name]
	if listed {
		tool.Pin, tool.Description = definition.Digest(), cmp.Or(tool.Description, definition.Description)
		tool.Reviewed = c.source.Tools[name].Reviewed == tool.Pin
	}
	var err error
	switch own := c.source.Tools[name].Schema; {
	case own.Kind() == '{':
		tool.ownSchema = true
		if tool.Schema, err = schemas.Compile(own); err != nil {
			c.errorf(c.yaml.at("tools", name, "schema"), "the schema of %s: %v", name, err)
		}
	case listed:
		if tool.Schema, err = schemas.CompileVendor(definition.Arguments()); err != nil {
			c.errorf(c.definitionAt(name), "the schema of %s: %v", name, err)
		}
	case definitions != nil && len(own) == 0:
		c.errorf(c.yaml.at("tools", name), "%s has no schema: list the tool in %s, or give it one under \"schema\"", name, ToolsFile)
	}
}

// checkPaths refuses a misspelt argument, whose role would silently guard nothing.
func (c *compiler) checkPaths(name string, tool *Tool) {
	if tool.Schema == nil || len(tool.Roles)+len(tool.Open) == 0 {
		return
	}
	declares := tool.declares()
	for path := range tool.Roles {
		if !declares(path) {
			c.errorf(c.yaml.at("tools", name, "roles", path), "%s has no argument %q", name, path)
		}
	}
	for i, path := range tool.Open {
		if path != "." && !declares(path) {
			c.errorf(c.yaml.at("tools", name, "open", i), "%s has no argument %q", name, path)
		}
	}
}

// declares returns a test of whether a call of the tool can hold a value at a path.
func (t *Tool) declares() func(path string) bool {
	root := schemas.Expand(t.Schema)
	if t.Schema == nil || slices.Contains(t.Open, ".") || t.ownSchema && slices.ContainsFunc(root, schemas.AllowsExtras) {
		return func(string) bool { return true }
	}
	args := schemas.Arguments(t.Schema)
	return func(path string) bool {
		return slices.ContainsFunc(args, func(arg schemas.Argument) bool {
			return arg.Path == path || arg.FreeForm && strings.HasPrefix(path, arg.Path+".")
		})
	}
}
