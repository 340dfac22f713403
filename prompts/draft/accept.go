package draft

import (
	"fmt"
	"maps"
	"slices"

	"gavel/prompts"
)

// Accept returns a policy's files with the pinned definitions replaced by those in newer tool lists: of the named
// tools, or of all that changed. The notes say what else an owner should look at.
func (d *Draft) Accept(policy *prompts.Policy, names ...string) (files map[string][]byte, notes []string, err error) {
	for _, name := range names {
		if !slices.ContainsFunc(d.Tools, func(t Tool) bool { return t.Name == name }) {
			return nil, nil, fmt.Errorf("the list has no tool %q that can be read", name)
		}
	}
	pinned, files := policy.Definitions(), maps.Clone(policy.Files)
	changed := false
	for _, offered := range d.Tools {
		tool, declared := policy.Tools[offered.Name]
		if len(names) > 0 && !slices.Contains(names, offered.Name) || declared && tool.Pin == offered.Digest() {
			continue
		}
		if !declared {
			notes = append(notes, fmt.Sprintf("%s counts as unknown until %s has an entry for it. It looks like %s.", offered.Name, prompts.PolicyFile, offered.Effect))
		} else if tool.Effect == prompts.Read && offered.Effect != prompts.Read {
			notes = append(notes, fmt.Sprintf("%s is a read in %s, and now looks like %s: %s.", offered.Name, prompts.PolicyFile, offered.Effect, offered.Why))
		}
		if i := slices.IndexFunc(pinned, func(d prompts.Definition) bool { return d.Name == offered.Name }); i >= 0 {
			pinned[i] = offered.Definition
		} else {
			pinned = append(pinned, offered.Definition)
		}
		changed = true
	}
	if changed {
		files[prompts.ToolsFile], err = prompts.FormatTools(pinned)
	}
	return files, notes, err
}
