package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers lists the packages from the top down, as docs/development.md does. Each entry covers the folders below it
// that no other entry names. Any other package is a helper, and is held to the layers through those that use it.
var layers = [][]string{
	{"cmd/gavel"},
	{"internal/integrations", "internal/check"},
	{"client"},
	{"internal/server"},
	{"internal/app"},
	{"internal/eval"},
	{"internal/review", "internal/rollout"},
	{"internal/gate"},
	{"workers"},
	{"verdicts/ledger"},
	{"judge"},
	{"prompts"},
	{"verdicts", "proposals"},
}

// layerOf returns a package's place in layers, or -1.
func layerOf(path string) int {
	layer, longest := -1, 0
	for i, folders := range layers {
		for _, folder := range folders {
			if strings.HasPrefix(path+"/", "gavel/"+folder+"/") && len(folder) > longest {
				layer, longest = i, len(folder)
			}
		}
	}
	return layer
}

func TestImportsPointDownward(t *testing.T) {
	t.Parallel()
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}}|{{join .Imports " "}}|{{join .Deps " "}}`, "gavel/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	imports, deps := map[string][]string{}, map[string][]string{}
	for line := range strings.Lines(string(listed)) {
		parts := strings.Split(line, "|")
		path := parts[0]
		imports[path], deps[path] = strings.Fields(parts[1]), strings.Fields(parts[2])
		for _, dep := range deps[path] {
			if layer := layerOf(dep); layer >= 0 && layer < layerOf(path) {
				t.Errorf("%s depends on %s, which is above it", path, dep)
			}
		}
	}
	for _, rule := range []struct {
		among        map[string][]string
		path, banned string
	}{
		{deps, "internal/server", "gavel/internal/eval"},
		{deps, "internal/gate", "gavel/prompts/draft"}, // Guesses about names never decide a call.
		{deps, "judge", "gavel/prompts/draft"},
		{deps, "judge", "github.com/hibiken/asynq"},
		{imports, "internal/gate", "net/http"},
		{imports, "internal/review", "net/http"},
		{imports, "internal/rollout", "net/http"},
	} {
		if used, ok := rule.among["gavel/"+rule.path]; !ok || slices.Contains(used, rule.banned) {
			t.Errorf("%s must exist, and must not use %s", rule.path, rule.banned)
		}
	}
}
