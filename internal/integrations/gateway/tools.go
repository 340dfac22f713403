package gateway

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"gavel/prompts"
	"gavel/proposals"
)

// offeredTools gives each definition that the model was shown of each tool, by the name under which it is judged.
func (x *exchange) offeredTools() map[string][]string {
	offered := map[string][]string{}
	var collect func(tools gjson.Result, prefix string)
	collect = func(tools gjson.Result, prefix string) {
		for _, tool := range tools.ForEach {
			kind, definition := tool.Get("type").Str, tool.Raw
			if kind == "namespace" && prefix == "" {
				collect(tool.Get("tools"), tool.Get("name").Str+".")
				continue
			}
			if inner := tool.Get("custom"); inner.IsObject() {
				definition = set(inner.Raw, "type", `"custom"`)
			}
			name := cmp.Or(gjson.Get(definition, "function.name").Str, gjson.Get(definition, "name").Str)
			if prefix != "" {
				name, definition = prefix+name, set(definition, "name", quote(prefix+name))
			}
			offered[name] = append(offered[name], definition)
		}
	}
	collect(x.member("tools"), "")
	collect(x.member("functions"), "")
	for _, item := range append(x.earlierItems(), x.turnItems()...) {
		if strings.Contains(item, `"tools"`) && !gjson.Get(item, "server_label").Exists() { // Responses can define tools on the way.
			collect(gjson.Get(item, "tools"), "")
		}
	}
	return offered
}

// describedTools gives the digests of the tools that have a description. The provider's own have none, and it shows
// the model those of a remote MCP server's tools unseen.
func (x *exchange) describedTools(offered map[string][]string) map[string]string {
	digests := map[string]string{}
	for _, server := range x.member("mcp_servers").ForEach {
		digests[server.Get("name").Str+".*"] = proposals.UnknownDigest
	}
	for name, tools := range offered {
		if slices.ContainsFunc(tools, func(tool string) bool { return strings.Contains(tool, `"description"`) }) {
			digests[name] = x.digestOf(tools)
		}
	}
	return digests
}

// digestOf is unknown for a tool that was not defined, or was defined in two ways.
func (x *exchange) digestOf(offered []string) string {
	var digests []string
	for _, tool := range offered {
		at := address{digestKind, x.from.KeyID, tool}
		digest, _ := x.memory.get(at)
		if digest == nil {
			digest = proposals.UnknownDigest
			if definition, ok := definitionOf(tool); ok {
				digest = definition.Digest()
			}
			x.memory.put(at, "", digest, len(tool))
		}
		digests = append(digests, digest.(string))
	}
	if len(slices.Compact(digests)) != 1 {
		return proposals.UnknownDigest
	}
	return digests[0]
}

func definitionOf(tool string) (prompts.Definition, bool) {
	definitions, err := prompts.ParseTools([]byte(list(tool)))
	if err != nil || len(definitions) != 1 {
		return prompts.Definition{}, false
	}
	return definitions[0], true
}

// toolFile keeps a file of the tools that agents have offered. SDKs rewrite schemas on the way, so a policy's pins
// match only if it is drafted from these.
type toolFile struct {
	path string

	mu    sync.Mutex
	tools map[string]prompts.Definition
}

func (f *toolFile) add(offered map[string][]string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	changed := false
	for name, tools := range offered {
		old, known := f.tools[name]
		if definition, ok := definitionOf(tools[0]); ok && definition.Digest() != old.Digest() && (known || len(f.tools) < prompts.MaxTools) {
			f.tools[name], changed = definition, true
		}
	}
	if !changed {
		return nil
	}
	data, err := prompts.FormatTools(slices.SortedFunc(maps.Values(f.tools), func(a, b prompts.Definition) int { return cmp.Compare(a.Name, b.Name) }))
	if err != nil {
		return err
	}
	return os.WriteFile(f.path, data, 0o600)
}
