package draft

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gavel/prompts"
	"gavel/prompts/internal/schemas"
)

// Guess is an unconfirmed tool of a policy, as its owner reviews it.
type Guess struct {
	Name, Summary string
	Effect        prompts.Effect
	Roles         map[string]prompts.Role
	// Why is the comment beside the effect.
	Why string
	// Arguments are the paths that can have a role.
	Arguments []string
}

// Guesses lists a policy's unconfirmed tools, in the order of policy.yaml.
func Guesses(policy *prompts.Policy) []Guess {
	file := splitPolicy(policy)
	var guesses []Guess
	for name, tool := range policy.Tools {
		if !tool.Unconfirmed {
			continue
		}
		guess := Guess{Name: name, Summary: summary(tool.Description), Effect: tool.Effect, Roles: map[string]prompts.Role{}}
		maps.Copy(guess.Roles, tool.Roles)
		if at := file.find(name, "effect"); at >= 0 {
			_, guess.Why, _ = strings.Cut(strings.TrimSpace(file.lines[at]), "# ")
		}
		for _, arg := range schemas.Arguments(tool.Schema) {
			guess.Arguments = append(guess.Arguments, arg.Path)
		}
		guesses = append(guesses, guess)
	}
	slices.SortFunc(guesses, func(a, b Guess) int { return file.find(a.Name, "effect") - file.find(b.Name, "effect") })
	return guesses
}

// Confirm returns the policy's files with the tools confirmed, each with the given effect and roles. It changes only
// their lines, and the starter tests if nobody has edited those.
func Confirm(policy *prompts.Policy, tools []Guess) (map[string][]byte, error) {
	file := splitPolicy(policy)
	for _, tool := range tools {
		// The line that goes keeps its place for roles that had none.
		drafted, rolesKey := policy.Tools[tool.Name], "roles"
		if len(drafted.Roles) == 0 && file.find(tool.Name, "roles") < 0 {
			rolesKey = "confirmed"
		}
		if !maps.Equal(tool.Roles, drafted.Roles) {
			file.replace(tool.Name, rolesKey, "roles: "+yamlRoles(tool.Roles))
		}
		file.replace(tool.Name, "effect", "effect: "+string(tool.Effect))
		file.replace(tool.Name, "confirmed", "")
	}
	files := maps.Clone(policy.Files)
	files[prompts.PolicyFile] = []byte(strings.Join(file.lines, ""))
	confirmed, err := prompts.Compile(files)
	if err != nil {
		return nil, fmt.Errorf("with these changes the policy would be faulty, so edit %s yourself:\n%w", prompts.PolicyFile, err)
	}
	for _, want := range tools {
		if got := confirmed.Tools[want.Name]; got == nil || got.Unconfirmed || got.Effect != want.Effect || !maps.Equal(got.Roles, want.Roles) {
			return nil, fmt.Errorf("%s is not laid out as drafted: edit it in %s, and delete its \"confirmed: false\"", want.Name, prompts.PolicyFile)
		}
	}
	if starter, err := starterTests(policy); err != nil || !bytes.Equal(starter, files[starterFile]) {
		return files, err
	}
	files[starterFile], err = starterTests(confirmed)
	return files, err
}

// policyText is policy.yaml, for editing in the layout of a draft: a tool's name after two spaces, its keys after four.
type policyText struct {
	lines []string
	// entries gives the line of each key that stands after two spaces, under "tools".
	entries map[string]int
}

const keyIndent = "    "

func splitPolicy(policy *prompts.Policy) policyText {
	file := policyText{slices.Collect(strings.Lines(string(policy.Files[prompts.PolicyFile]))), map[string]int{}}
	for i := slices.Index(file.lines, "tools:\n") + 1; i < len(file.lines); i++ {
		if key, ok := strings.CutSuffix(strings.TrimPrefix(file.lines[i], "  "), ":\n"); ok && file.entries[key] == 0 {
			file.entries[key] = i
		}
	}
	return file
}

// find returns the line of a tool's key, or -1.
func (p policyText) find(tool, key string) int {
	start, ok := p.entries[yamlKey(tool)]
	for i := start + 1; ok && i < len(p.lines) && (strings.HasPrefix(p.lines[i], keyIndent) || strings.TrimSpace(p.lines[i]) == ""); i++ {
		if strings.HasPrefix(p.lines[i], keyIndent+key+":") {
			return i
		}
	}
	return -1
}

// replace rewrites the line of a tool's key, or removes it if text is empty.
func (p policyText) replace(tool, key, text string) {
	if at := p.find(tool, key); at >= 0 && text == "" {
		p.lines[at] = ""
	} else if at >= 0 {
		p.lines[at] = keyIndent + text + "\n"
	}
}
