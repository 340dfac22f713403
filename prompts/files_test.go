package prompts_test

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gavel/prompts"
	"gavel/prompts/draft"
)

func TestBuiltinsHaveNoProblems(t *testing.T) {
	t.Parallel()
	for _, name := range prompts.Builtins() {
		policy, err := prompts.Builtin(name)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if problems, err := prompts.Lint(policy.Files, time.Now(), nil); err != nil || len(problems) > 0 {
			t.Errorf("%s: %v %v", name, problems, err)
		}
		if policy.Name != name || len(policy.Tests) == 0 {
			t.Errorf("%s is named %q and has %d tests", name, policy.Name, len(policy.Tests))
		}
	}
}

func TestVersionFollowsTheTextAlone(t *testing.T) {
	t.Parallel()
	files := drafted(t, `[{"name": "get_time"}]`)
	version := compile(t, files).Version

	dir := t.TempDir()
	saved := map[string][]byte{}
	for name, text := range files {
		saved[name] = append([]byte("\uFEFF"), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))...)
	}
	must(t, prompts.WriteFiles(dir, saved))
	must(t, os.WriteFile(filepath.Join(dir, "README.md"), []byte("Ours."), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "tests", "._starter.yaml"), []byte{0, 5}, 0o600))
	loaded, err := prompts.Load(dir)
	must(t, err)
	if loaded.Version != version {
		t.Errorf("saved on Windows, %s became %s", version, loaded.Version)
	}
	for name := range files {
		changed := maps.Clone(files)
		changed[name] = append([]byte("\n"), files[name]...)
		if compile(t, changed).Version == version {
			t.Errorf("the version does not cover %s", name)
		}
	}
}

func TestFilesStayInTheirFolder(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"../policy.yaml", "/policy.yaml", "tests/../../x.yaml", `tests/..\x.yaml`, "tests/run.sh"} {
		if err := prompts.WriteFiles(filepath.Join(t.TempDir(), "policy"), map[string][]byte{name: nil}); err == nil {
			t.Errorf("%s was written", name)
		}
	}
}

func TestLoadNamesTheCause(t *testing.T) {
	t.Parallel()
	for path, want := range map[string]string{"nowhere": "unknown policy", "files.go": "is a file", "internal": "the file is missing"} {
		if _, err := prompts.Load(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func compile(t testing.TB, files map[string][]byte) *prompts.Policy {
	t.Helper()
	policy, err := prompts.Compile(files)
	must(t, err)
	return policy
}

func drafted(t testing.TB, list string) map[string][]byte {
	t.Helper()
	files, err := draft.Files("p", []byte(list))
	must(t, err)
	return files
}

func yaml(text string) map[string][]byte {
	return map[string][]byte{prompts.PolicyFile: []byte("name: p\n" + text)}
}
