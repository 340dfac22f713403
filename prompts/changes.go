package prompts

import (
	"bytes"
	"maps"
	"slices"

	"github.com/rogpeppe/go-internal/diff"
)

// Diff returns the unified diff between the files of two versions, or "" if they are the same.
func Diff(from, to map[string][]byte) string {
	all := maps.Clone(from)
	maps.Copy(all, to)
	var text bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(all)) {
		text.Write(diff.Diff("a/"+name, from[name], "b/"+name, to[name]))
	}
	return text.String()
}

// Definitions returns the vendors' definitions of the policy's tools.
func (p *Policy) Definitions() []Definition {
	// Compile has read the file, if there is one.
	definitions, _ := ParseTools(p.Files[ToolsFile])
	return definitions
}
