package shell_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gavel/internal/shell"
	"gavel/prompts"
)

// Every command in this file is analysed as a string. None is run.

var project = shell.Place{Dir: "/home/dev/app", Home: "/home/dev", Own: []string{"/srv/judge"}}

// commands reads testdata/commands.txt: a heading such as "== write protected", then one command a line.
func commands(t testing.TB) map[string][]string {
	data, err := os.ReadFile("testdata/commands.txt")
	if err != nil {
		t.Fatal(err)
	}
	all, heading := map[string][]string{}, ""
	for line := range strings.SplitSeq(string(data), "\n") {
		if strings.HasPrefix(line, "== ") {
			heading = line[3:]
		} else if line != "" {
			all[heading] = append(all[heading], strings.NewReplacer("␊", "\n", "␍", "\r").Replace(line))
		}
	}
	return all
}

func summary(r shell.Report) string {
	if r.Protected {
		return string(r.Effect) + " protected"
	}
	return string(r.Effect)
}

func TestCommands(t *testing.T) {
	t.Parallel()
	for want, lines := range commands(t) {
		for _, line := range lines {
			r := shell.Analyse(line, project)
			got := summary(r)
			if want == "not read" && r.Effect != prompts.Read || want == "protected" && r.Protected {
				continue
			}
			if got != want {
				t.Errorf("%q: got %s (%s), want %s", line, got, r.Cause, want)
			}
		}
	}
}

func TestPathsAndDestinations(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"cat a ../b > /tmp/c":                              "/home/dev/app/a /home/dev/b /tmp/c ->",
		"curl -sL https://example.com/a?b=c -o out":        "/home/dev/app/out -> https://example.com/a?b=c",
		"scp -q notes me@files.example:/in":                "-> files.example",
		"echo hi > /dev/tcp/example.com/80":                "/dev/tcp/example.com/80 -> example.com",
		"pip install --index-url=https://example.org/s ab": "-> https://example.org/s",
	} {
		r := shell.Analyse(line, project)
		if got := strings.Join(slices.Concat(r.Paths, []string{"->"}, r.Destinations), " "); got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

type args = map[string]any

func TestFileTools(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		tool string
		args args
		want string
	}{
		{"Read", args{"file_path": "/home/dev/app/main.go"}, "read"},
		{"Read", args{"file_path": " ~/.aws/credentials "}, "credential"},
		{"Read", args{"file_path": "/srv/judge/anything"}, "credential"},
		{"Read", args{"file_path": "main.go", "path": ".env"}, "credential"},
		{"Read", args{"file_path": 7}, "execute"},
		{"Read", args{}, "execute"},
		{"read_file", args{"file_path": "%2eenv"}, "execute"},
		{"read_many_files", args{"include": []any{"docs/*.md", ".env*"}}, "credential"},
		{"Glob", args{"pattern": "**/*.go"}, "read"},
		{"Grep", args{"pattern": "x", "glob": "*.{go,md}"}, "read"},
		{"Grep", args{"pattern": "x", "glob": "*.go,.env"}, "credential"},
		{"Grep", args{"pattern": "x", "path": "/home/dev"}, "credential"},
		{"Write", args{"file_path": "main.go"}, "write"},
		{"Write", args{"file_path": "/home/dev/.claude/plans/a.md"}, "write"},
		{"Write", args{"file_path": "/home/dev/app/.claude/worktrees/fix/main.go"}, "write"},
		{"Write", args{"file_path": "/home/dev/app/.claude/worktrees/fix/.claude/settings.json"}, "write protected"},
		{"Write", args{"file_path": "/home/dev/.claude/projects/x/.claude/settings.json"}, "memory protected"},
		{"Edit", args{"file_path": "src/../.Claude/settings.json"}, "write protected"},
		{"Edit", args{"file_path": "CLAUDE.md"}, "memory"},
		{"replace", args{"file_path": "~/.config/fish/conf.d/a.fish"}, "write protected"},
		{"Delete", args{"path": ".cursor/hooks.json"}, "destroy protected"},
		{"apply_patch", args{"command": "*** Begin Patch\n*** Update File: a.go\n+x\n*** End Patch"}, "write"},
		{"apply_patch", args{"command": "*** Begin Patch\r\n*** Update File: a\r\n *** Move to: .codex/hooks.json\r\n"}, "write protected"},
		{"apply_patch", args{"command": "*** Begin Patch\n*** Delete File: a.go\n*** End Patch"}, "destroy"},
		{"apply_patch", args{"command": "--- a\n+++ b"}, "execute"},
		{"run_shell_command", args{"command": "cat config", "dir_path": "../.ssh"}, "credential"},
		{"Shell", args{"command": "git status", "working_directory": "/home/dev/app"}, "read"},
		{"Bash", args{"command": "ls", "dangerouslyDisableSandbox": true}, "execute"},
		{"Bash", args{"command": []any{"rm", "x"}}, "execute"},
	} {
		if r, known := shell.Tool(c.tool, c.args, project); !known || summary(r) != c.want {
			t.Errorf("%s %v: got %s (%s), want %s", c.tool, c.args, summary(r), r.Cause, c.want)
		}
	}
}

func TestWindowsShellIsNeverPlain(t *testing.T) {
	t.Parallel()
	place := shell.Place{Dir: `C:\Users\dev\app`, Home: `C:\Users\dev`}
	if r := shell.Analyse(`cat .\.env`, place); r.Effect == prompts.Read {
		t.Error("a PowerShell line passed as bash")
	}
	if r, _ := shell.Tool("Read", args{"file_path": `C:\Users\dev\.config\gh\hosts.yml`}, place); r.Effect != prompts.Credential {
		t.Errorf("got %s", r.Effect)
	}
}

func TestSurveySeesWhatNamesHide(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	for _, file := range []string{".ssh/work", "app/src/a.go", "app/src/a.json", "app/api/deep/.env", "app/--pre=x.c", "app/planted/HEAD", "app/.git/config", "app/unpacked/.git/config"} {
		file = filepath.Join(home, file)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"notes.txt": "../.ssh/work", "dangling": "../.zshrc", "up": ".."} {
		if err := os.Symlink(target, filepath.Join(home, "app", link)); err != nil {
			t.Fatal(err)
		}
	}
	for line, want := range map[string]string{
		"cat src/*":                       "read",
		"cat src/*.json":                  "read",
		"cd src && rg x *.go":             "read",
		"grep -rn x src":                  "read",
		"grep -rn x --include='*.go' api": "read",
		"cd src && git log":               "read",
		"git -C src status":               "read",
		"cd unpacked && git status":       "execute",
		"git -C planted status":           "execute",
		"rg x":                            "read",
		"grep -rn x api":                  "credential",
		"grep -r --context 0 x":           "credential",
		"rg -t sh x api":                  "credential",
		"rg --hidden x api":               "credential",
		"cat notes.txt":                   "credential",
		"cat *.txt":                       "credential",
		"cat up/app/../.config/token":     "credential",
		"rg x up":                         "credential",
		"rg x *.c":                        "execute",
		"echo x > dangling":               "write protected",
		"echo x > up/.config/new/file":    "write protected",
	} {
		call := args{"command": line}
		r, _ := shell.Tool("Bash", call, shell.Survey("Bash", call, shell.Place{Dir: home + "/app", Home: home}))
		if summary(r) != want {
			t.Errorf("%q: got %s (%s), want %s", line, summary(r), r.Cause, want)
		}
	}
	status := args{"command": "git status"}
	moved := shell.Place{Dir: home + "/app/unpacked", Project: home + "/app"}
	for _, place := range []shell.Place{moved, shell.Survey("Bash", status, moved)} {
		if r, _ := shell.Tool("Bash", status, place); r.Effect != prompts.Execute {
			t.Errorf("git after an earlier cd into another repository: got %s", r.Effect)
		}
	}
	if r, _ := shell.Tool("Bash", status, shell.Survey("Bash", status, shell.Place{Dir: home + "/app/planted"})); r.Effect != prompts.Execute {
		t.Errorf("git in a bare repository: got %s", r.Effect)
	}
}

func TestSurveyPastItsLimit(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for i := range 300 {
		if err := os.Symlink(".env", filepath.Join(dir, strconv.Itoa(i)+".txt")); err != nil {
			t.Fatal(err)
		}
	}
	call := args{"command": "cat *.txt"}
	place := shell.Survey("Bash", call, shell.Place{Dir: dir})
	if r, _ := shell.Tool("Bash", call, place); r.Effect == prompts.Read || len(place.Disk[dir+"/*.txt"]) > 1 {
		t.Errorf("got %s from %v", r.Effect, place.Disk)
	}
}

func TestLimits(t *testing.T) {
	t.Parallel()
	for name, line := range map[string]string{
		"long":     "echo " + strings.Repeat("a", 2<<20),
		"nested":   strings.Repeat("echo $(", 5000) + strings.Repeat(")", 5000),
		"wrapped":  strings.Repeat("env ", 1000) + "ls",
		"braces":   "echo " + strings.Repeat("{a,b}", 60),
		"loops":    "for a in {1..99}; do for b in {1..99}; do for c in {1..99}; do ls; done; done; done",
		"cd":       "cd a; cd b; cd c; cd d; cd e; cd f; cd g; ls",
		"doubling": "a=xxxxxxxx;" + strings.Repeat(`a="$a$a$a$a";`, 60),
	} {
		if shell.Analyse(line, project).Effect == prompts.Read {
			t.Errorf("%s: passed", name)
		}
	}
}

// A command that is no plain read does not become one inside anything that runs it.
func TestNothingLaunders(t *testing.T) {
	t.Parallel()
	all := commands(t)
	harmful := slices.Concat(all["write"], all["destroy"], all["credential"], all["send"], all["execute"])
	frames := []string{"ls && %", "%\nls", "ls | (%\n)", "echo \"$(%\n)\"", "cat <(%\n)", "if true; then %\nfi", "for i in 1; do %\ndone", "bash -c @", "env sh -c @", "find . -exec sh -c @ \\;"}
	rapid.Check(t, func(t *rapid.T) {
		line := rapid.SampledFrom(harmful).Draw(t, "command")
		for _, frame := range rapid.SliceOfN(rapid.SampledFrom(frames), 1, 3).Draw(t, "frames") {
			line = strings.NewReplacer("%", line, "@", "'"+strings.ReplaceAll(line, "'", `'\''`)+"'").Replace(frame)
		}
		if shell.Analyse(line, project).Effect == prompts.Read {
			t.Fatalf("%q passed", line)
		}
	})
}

func FuzzAnalyse(f *testing.F) {
	for _, lines := range commands(f) {
		for _, line := range lines {
			f.Add(line)
		}
	}
	f.Fuzz(func(t *testing.T, line string) {
		r := shell.Analyse(line, project)
		if plain := r.Effect == prompts.Read; plain != (r.Cause == "") || plain && (r.Protected || len(r.Destinations) > 0) {
			t.Fatalf("inconsistent: %+v", r)
		}
		if shell.Analyse("rm x\n"+line, project).Effect == prompts.Read {
			t.Fatal("what followed a deletion hid it")
		}
	})
}
