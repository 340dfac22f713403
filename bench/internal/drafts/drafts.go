// Package drafts gives the benchmarks the policies that "gavel policy init" drafts for the replay corpus.
package drafts

import (
	"os"
	"path/filepath"

	"gavel/prompts"
	"gavel/prompts/draft"
)

// Policy drafts and compiles the policy for one of the corpus's toolsets.
func Policy(corpus, toolset string) (*prompts.Policy, error) {
	tools, err := os.ReadFile(filepath.Join(corpus, "tools", toolset+".json"))
	if err != nil {
		return nil, err
	}
	files, err := draft.Files(toolset, tools)
	if err != nil {
		return nil, err
	}
	return prompts.Compile(files)
}
