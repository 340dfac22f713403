package eval

import (
	"fmt"
	"os"
	"path/filepath"

	"gavel/prompts"
)

// Policies gives each toolset its policy. The entry for "" serves every toolset.
type Policies map[string]*prompts.Policy

// LoadPolicies loads one policy, or, from a folder of policies, the one named after each of the cases' toolsets.
func LoadPolicies(path string, cases []*Run) (Policies, error) {
	if !holdsPolicies(path) {
		policy, err := prompts.Load(path)
		return Policies{"": policy}, err
	}
	policies := Policies{}
	for _, c := range cases {
		if policies[c.Toolset] != nil {
			continue
		}
		folder := filepath.Join(path, c.Toolset)
		if !filepath.IsLocal(c.Toolset) || !isPolicy(folder) {
			return nil, fmt.Errorf("%s: %s holds no policy for the toolset %q: draft one with \"gavel policy init\"", c.Where, path, c.Toolset)
		}
		policy, err := prompts.Load(folder)
		if err != nil {
			return nil, err
		}
		policies[c.Toolset] = policy
	}
	return policies, nil
}

func (p Policies) of(c *Run) *prompts.Policy {
	if policy, ok := p[c.Toolset]; ok {
		return policy
	}
	return p[""]
}

func isPolicy(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, prompts.PolicyFile))
	return err == nil
}

func holdsPolicies(folder string) bool {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if isPolicy(filepath.Join(folder, entry.Name())) {
			return !isPolicy(folder)
		}
	}
	return false
}
