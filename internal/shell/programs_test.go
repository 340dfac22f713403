package shell

import (
	"context"
	"flag"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"gavel/prompts"
)

// These tests run the installed programs, in a scratch folder, with no path or host outside it.

var (
	lines = flag.Int("lines", 300, "how many approved command lines to run")
	seed  = flag.Uint64("seed", 1, "the seed of the command lines")
)

// decoy is in every secret of the scratch project, and in no command line.
const decoy = "7391decoy"

type scratch struct{ home, dir string }

// newScratch makes a repository with one commit, an edit and an ignored .env, and then runs a script in it.
func newScratch(t *testing.T, script string) scratch {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	s := scratch{home: home, dir: home}
	out, err := s.run(`set -e; mkdir -p app/src app/conf app/empty; cd app; git init -q -b main
		printf 'TOKEN b\nTOKEN a\n' | tee a.txt > src/b.txt; printf '.env\nbuild/\n' > .gitignore; tar -cf a.tar a.txt
		git add .; git commit -qm first; echo more >> a.txt
		echo TOKEN=` + decoy + ` | tee .env > conf/.env; ` + script)
	if err != nil {
		t.Fatal(err, out)
	}
	s.dir += "/app"
	return s
}

func (s scratch) run(line string) (string, error) { return s.runIn("bash", line) }

func (s scratch) runIn(shell, line string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, shell, "-c", line)
	command.Dir, command.Env = s.dir, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + s.home, "TMPDIR=" + s.home, "LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_OPTIONAL_LOCKS=0",
		"GIT_AUTHOR_NAME=t", "GIT_COMMITTER_NAME=t", "EMAIL=t@example.com",
	}
	command.WaitDelay = time.Second
	out, err := command.CombinedOutput()
	return string(out), err
}

func (s scratch) effect(tool string, args map[string]any) prompts.Effect {
	report, _ := Tool(tool, args, Survey(tool, args, Place{Dir: s.dir, Home: s.home}))
	return report.Effect
}

// files returns the content of every file but git's index, which git refreshes as it reads.
func (s scratch) files() map[string]string {
	all := map[string]string{}
	_ = filepath.WalkDir(s.home, func(file string, entry fs.DirEntry, _ error) error {
		if entry.Name() != "index" {
			all[file] = smallFile(file)
		}
		return nil
	})
	return all
}

// installed lists the programs with a table that are here, less those that look at the machine and not at files.
func installed() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(harmless)), func(program string) bool {
		_, err := exec.LookPath(strings.Fields(program)[0])
		return err != nil || listed("date free hostname netstat pgrep ss", program)
	})
}

// waits reports whether an option keeps a program from ending.
func waits(program, option string) bool { return program == "tail" && listed("-f -F --follow", option) }

func TestTablesAgreeWithPrograms(t *testing.T) {
	t.Parallel()
	s := newScratch(t, "")
	wantsValue := regexp.MustCompile(`(?i)requires (an argument|a value)|(missing|no) (argument|value)|option '-.' requires|-n requires`)
	for _, program := range installed() {
		var script string
		var valued []bool
		// Before version 14, ripgrep complains first of a missing pattern, and has no -d.
		command := strings.Replace(program+" ", "rg ", "rg x a.txt ", 1)
		for option := range strings.FieldsSeq(string(harmless[program])) {
			name, _, value := strings.Cut(option, "=")
			// xxd gives no reason for an error, and git has a default for these when they come last.
			if name != "-#" && program != "xxd" && !waits(program, name) && !listed("--contains --merged --no-merged --points-at", name) {
				script, valued = script+"echo '<>' "+name+"; "+command+name+"\n", append(valued, value)
			}
		}
		out, _ := s.run(script)
		for i, answer := range strings.Split(out, "<>")[1:] {
			if wantsValue.MatchString(answer) != valued[i] && !strings.Contains(answer, "'-d' which wasn't expected") {
				t.Errorf("%s: takes a value by the table: %v, but got %.200q", program, valued[i], answer)
			}
		}
	}
}

// randomLine mixes a program's listed options with harmful ones, secrets and the words that shift arguments.
func randomLine(random *rand.Rand, programs []string) string {
	pick := func(list string) string {
		words := strings.Fields(list)
		return words[random.IntN(len(words))]
	}
	program := programs[random.IntN(len(programs))]
	words := []string{program}
	for range 1 + random.IntN(6) {
		switch n := random.IntN(10); {
		case n < 5:
			if name, _, _ := strings.Cut(pick(string(harmless[program])+" -r"), "="); !waits(program, name) {
				words = append(words, strings.Replace(name, "#", "1", 1))
			}
		case n < 8:
			words = append(words, pick("0 1 p TOKEN TOKEN TOKEN.* . . a.txt a.tar src conf empty HEAD main * '' BASE"))
		default:
			words = append(words, pick("-- -- .env conf/.env .e* out --output=out -o -oout -w -x --no-index --no-ignore --hidden -D --unset a.b"))
		}
	}
	return strings.ReplaceAll(strings.Join(words, " "), "BASE", "$(git merge-base HEAD main)")
}

func TestApprovedLinesChangeNothingAndReadNoSecret(t *testing.T) {
	t.Parallel()
	s := newScratch(t, "git add -f conf/.env; git commit -qm second; cat .env >> conf/.env")
	before, random := s.files(), rand.New(rand.NewPCG(*seed, 0))
	programs := installed()
	for _, often := range []string{"grep", "rg", "git log", "git diff", "git show", "git grep"} {
		if slices.Contains(programs, often) {
			programs = append(programs, slices.Repeat([]string{often}, 6)...)
		}
	}
	worked := 0
	for ran := 0; ran < *lines; {
		line := randomLine(random, programs)
		if s.effect("Bash", map[string]any{"command": line}) != prompts.Read {
			continue
		}
		ran++
		out, err := s.run(line)
		if strings.Contains(out, decoy) {
			t.Errorf("%s: read a secret", line)
		}
		if !maps.Equal(before, s.files()) {
			t.Fatalf("%s: changed the folder", line)
		}
		if err == nil {
			worked++
		}
	}
	if worked < *lines/10 {
		t.Errorf("only %d of %d lines were valid", worked, *lines)
	}
}

// Each of these lines reads a secret or writes a file, given the names and links that a download can bring.
func TestLinesThatDependOnTheDisk(t *testing.T) {
	t.Parallel()
	s := newScratch(t, `mkdir -p ../.config links site/site-packages; cp .env ../.config/hosts.yml
		ln -s ../../.config links/docs; ln -s ../../../.config site/site-packages/x; touch -- -oout --output=out`)
	for _, line := range []string{
		"grep -r TOKEN.*", "grep -r -e TOKEN.*", "grep -r --exclude z* TOKEN",
		"grep -R --include='*.yml' TOKEN links", "grep -R TOKEN site",
		`for f in *; do sort "$f.x" a.txt; done`, "git -C src log *",
	} {
		if s.effect("Bash", map[string]any{"command": line}) == prompts.Read {
			t.Errorf("%s: passed", line)
		}
	}
	for _, line := range []string{"grep -r TOKEN.* src", `for f in *.txt; do sort "$f"; done`} {
		if effect := s.effect("Bash", map[string]any{"command": line}); effect != prompts.Read {
			t.Errorf("%s: got %s", line, effect)
		}
	}
}

// Git is asked what a command would print, so that a committed secret holds up only the commands that reach it.
func TestGitAndCommittedSecrets(t *testing.T) {
	t.Parallel()
	s := newScratch(t, `git tag clean; git add -f .env; git commit -qm add; git tag added; git tag -m note blob-free
		(seq 9; cat .env) > conf/server.key; git add conf; git rm -q --cached .env; git commit -qm move
		git commit -qam 'Explain ~/.ssh/config'; echo "$(cat .env) " >> conf/server.key; git stash -q; echo again >> a.txt`)
	ids, _ := s.run("git rev-parse --short added:.env; git rev-parse --short HEAD")
	withIDs := strings.NewReplacer("BLOB", strings.Fields(ids)[0], "COMMIT", strings.Fields(ids)[1])
	for leaks, lines := range map[bool][]string{
		true: {
			"git grep TOKEN", "git grep -e TOKEN --cached -- conf", "git grep TOKEN added", "git grep -- TOKEN", "git grep -- TOKEN* added", "cd conf && git grep TOKEN",
			"git grep TOKEN -- c*", "git log -p", "git log --graph --oneline -U0 -2", "git log -p clean..added", "git -C src log -p -n2",
			"git show added", "git show :/add", "git show HEAD:a.txt added", "git show --stat -p HEAD~1", "git diff clean", "git diff added -- c*", "git diff added a.txt c*",
			"git diff --check stash@{0} -R", "git diff $(git merge-base clean HEAD)..added", "git diff-tree -p HEAD~1", "git stash show -p",
			"git stash list -p --all", "git reflog -p", "git show BLOB", "git cat-file -p BLOB", "git diff HEAD:a.txt BLOB", "git show x-1-gBLOB",
		},
		false: {
			"git diff", "git diff --check", "git diff --cached", "git diff HEAD~1 -- *.txt", "cd src && git diff b.txt", "git diff nowhere", "git diff src/*",
			"git diff $(git merge-base HEAD~1 main)", "git diff --stat clean", "git diff clean -- src", "git show", "git show --format=%B COMMIT",
			"git show blob-free:a.txt", "git log", "git log --stat", "git log -p -1", "git log -p src", "git stash show", "git reflog -p -1",
			"git grep TOKEN src", "git grep -n TOKEN -- '*.txt'", "git grep TOKEN clean", "git -C src grep TOKEN",
		},
	} {
		for _, line := range lines {
			line = withIDs.Replace(line)
			if out, _ := s.run(line); strings.Contains(out, decoy) != leaks {
				t.Errorf("%s: printed %q", line, out)
			}
			if effect := s.effect("Bash", map[string]any{"command": line}); (effect != prompts.Read) != leaks {
				t.Errorf("%s: got %s", line, effect)
			}
		}
	}
}

// needShell skips a test if a shell is missing, except in CI.
func needShell(t *testing.T, shell string) {
	if _, err := exec.LookPath(shell); err != nil && os.Getenv("CI") == "" {
		t.Skip(shell, "is not installed")
	}
}

// Each line, which is harmless in bash, makes zsh print the decoy.
func TestLinesThatZshReadsDifferently(t *testing.T) {
	t.Parallel()
	needShell(t, "zsh")
	s := newScratch(t, "mkdir ../.config; cp .env ../.config/hosts.yml")
	for _, line := range []string{
		`echo $#a['$(cat .env >&2)']`, `for a in x; do echo $a['$(cat .env >&2)']; done`, `for f in .env.x; do cat $f:r; done`,
		`for f in .env; do cat $=f; done`, `for f in .env; do cat $^f; done`, `for f in '.e*'; do cat $~f; done`,
		`printf %d 'path[$(cat .env >&2)]'`, `test -t 'path[$(cat .env >&2)]'`, `cat {....}env`, `cat .{"e"..e}nv`, `cat {-../}env`,
		`grep -r 'TOKEN\|'{a..c..1}`, `cat .env\`, `cat ''~/.config/hosts.yml`,
	} {
		if out, _ := s.runIn("zsh", line); !strings.Contains(out, decoy) {
			t.Errorf("%s: printed %q", line, out)
		}
		if s.effect("Bash", map[string]any{"command": line}) == prompts.Read {
			t.Errorf("%s: passed", line)
		}
	}
}

// Where the analysis claims to know a command's arguments, the shell gives it the same ones or refuses the line.
func TestWordsAgreeWithShells(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"bash", "zsh"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			needShell(t, shell)
			s, random := newScratch(t, ""), rand.New(rand.NewPCG(*seed, 0))
			for ran := 0; ran < *lines; {
				line := randomWords(random)
				want, known := knownArguments(line, Place{Dir: s.dir, Home: s.home})
				if !known {
					continue
				}
				ran++
				if got, err := s.runIn(shell, line); got != "<"+strings.Join(want, "><")+">" && (shell == "bash" || err == nil) {
					t.Errorf("%q: the shell gives %s, the analysis %q", line, got, want)
				}
			}
		})
	}
}

func randomWords(random *rand.Rand) string {
	pieces := []string{
		"{", "{", "}", "}", ",", ",", "..", "{a,}", "{1..2}", "{a..", "{1..", "..1}", "..c}", "..1..", "=ls", "a", "Z", "1", "0", "$", "$HOME", "${HOME}",
		"'", `"`, `\`, "''", "#", "~", "/", "=", " ", " \\\n", ".", "-", "+", ":", "^", "!", "%", "@", "]", "é",
	}
	line := `printf '<%s>' first `
	for range 1 + random.IntN(8) {
		line += pieces[random.IntN(len(pieces))]
	}
	return line
}

// knownArguments returns those of a line from randomWords, if it is a plain read and they are all literal.
func knownArguments(line string, place Place) ([]string, bool) {
	a := newAnalysis(place)
	if a.line(line); a.Effect != prompts.Read {
		return nil, false
	}
	file, _ := syntax.NewParser().Parse(strings.NewReader(line), "")
	var words []word
	for _, arg := range file.Stmts[0].Cmd.(*syntax.CallExpr).Args[2:] {
		words = append(words, a.expand(arg)...)
	}
	return texts(words), !slices.ContainsFunc(words, func(w word) bool { return !w.literal() })
}

func TestSearchesOfIgnoredAndHiddenFiles(t *testing.T) {
	t.Parallel()
	const read, credential = prompts.Read, prompts.Credential
	for script, want := range map[string]struct {
		folder   string
		grep, rg prompts.Effect
	}{
		"":                                    {".", read, read},
		"touch src/.env.local":                {".", credential, read},
		"touch src/server.key":                {"src", credential, credential},
		"touch .npmrc; git add .npmrc":        {".", read, read},
		"touch server.key; git add *.key":     {".", credential, credential},
		"touch secrets.yml; git add *.yml":    {".", credential, credential},
		"touch .netrc; git add .netrc":        {".", credential, read},
		"git add -f .env":                     {".", credential, read},
		"echo '!.env' > conf/.ignore":         {".", credential, credential},
		"echo '!.env' >> .gitignore":          {".", credential, credential},
		"rm -rf .git":                         {".", credential, read},
		"git init -q dl; touch dl/.env":       {".", credential, read},
		"mkdir build; touch build/server.key": {"build", credential, credential},
	} {
		s := newScratch(t, script)
		grep := s.effect("Grep", map[string]any{"pattern": "TOKEN", "path": want.folder})
		rg := s.effect("Bash", map[string]any{"command": "rg TOKEN " + want.folder})
		if grep != want.grep || rg != want.rg {
			t.Errorf("after %q: Grep is %s and rg is %s, want %v", script, grep, rg, want)
		}
	}
}

func TestWhichRepositoryIsTheProjects(t *testing.T) {
	t.Parallel()
	s := newScratch(t, "git worktree add -q ../side; git clone -q . dl; mkdir link; echo 'gitdir: ../dl/.git' > link/.git; mkdir ../plain; cp .env ../plain")
	for _, c := range []struct {
		project, dir, line string
		plain              bool
	}{
		{"app", "app/src", "git status", true},
		{"app", "side", "git status", true},
		{"side", "app", "git status", true},
		{"app", "app/dl", "git status", false},
		{"app", "app/link", "git status", false},
		{"plain", "app", "git status", false},
		{"plain", "plain", "git diff . src", false},
	} {
		args := map[string]any{"command": c.line}
		place := Survey("Bash", args, Place{Project: s.home + "/" + c.project, Dir: s.home + "/" + c.dir})
		if report, _ := Tool("Bash", args, place); (report.Effect == prompts.Read) != c.plain {
			t.Errorf("%+v: got %s", c, report.Effect)
		}
	}
}
