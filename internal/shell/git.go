package shell

import (
	"path"
	"slices"
	"strings"

	"gavel/prompts"
)

// gitHistory holds the options of log, show and diff. It leaves out --output, --ext-diff and --no-index.
// Only options that must have a value are marked so, since a wrong mark would hide the argument that follows.
const gitHistory = "-# -b -i -p -s -u -w -z -M -R -U -0 -1 -2 -3 -5 -n= -S= -G= --all --abbrev --abbrev-commit --after= --author= --before= --branches " +
	"--cached --check --color --date= --decorate --diff-filter= --exit-code --find-renames --first-parent --follow --format --graph " +
	"--grep= --ignore-all-space --left-right --max-count= --merge-base --merges --name-only --name-status --no-color --no-ext-diff " +
	"--no-merges --no-patch --numstat --oneline --patch --pretty --quiet --reverse --shortstat --since= --skip= --staged --stat " +
	"--summary --tags --unified --until= --word-diff --count"

func (a *analysis) git(args []word) {
	global := a.wrapped(args, "-C= -P --no-pager --no-optional-locks --version")
	a.literals(global.operands[:min(1, len(global.operands))])
	if len(global.operands) == 0 {
		return
	}
	dirs := a.dirs
	if moves := global.values("-C"); len(moves) > 0 {
		dirs = a.locate(moves[0])
	}
	if len(global.values("-C")) > 1 || slices.ContainsFunc(dirs, a.foreign) {
		a.unclear("runs git in another repository, under that one's settings")
	}
	verb, args := global.operands[0].text, global.operands[1:]
	if !a.gitReader(verb, args) {
		a.gitChanger(verb, args)
	}
}

// foreign reports whether git may find another repository than the project's in a folder. One that came with a
// download can name, in its settings, programs for git to run.
func (a *analysis) foreign(dir string) bool {
	if other, seen := a.look(dir + repositorySuffix); seen {
		return len(other) > 0
	}
	return path.Clean(dir) != path.Clean(a.place.Dir) || strings.Contains(dir, "..")
}

func (a *analysis) gitReader(verb string, args []word) bool {
	switch verb {
	case "log", "show", "diff", "rev-list":
		a.gitShows(a.strict(args, gitHistory).operands)
	case "blame":
		a.gitShows(a.strict(args, "-e -s -w -L= --date= --porcelain --line-porcelain").operands)
	case "grep":
		p := a.strict(args, "-c -i -l -n -v -w -E -F -I -P -e= -A= -B= -C= --cached --count --line-number --ignore-case")
		a.gitShows(a.searched(p))
	case "status":
		a.strict(args, "-b -s -z -u -a -l -n -o --branch --ignored --porcelain --short --untracked-files")
	case "ls-files", "ls-tree":
		a.strict(args, "-c -d -l -m -o -r -s -t -z --cached --deleted --exclude-standard --modified --name-only --others --stage")
	case "rev-parse", "merge-base", "describe", "shortlog", "check-ignore":
		a.strict(args, "-e -n -q -s -v --abbrev --abbrev-ref --all --always --dirty --git-dir --is-ancestor --is-inside-work-tree "+
			"--short --show-prefix --show-toplevel --tags --verify")
	case "branch", "tag", "remote":
		p := a.parse(args, "-a -l -r -v --all --list --remotes --show-current --sort= --verbose", false)
		// With a name and no --list, these create or change something.
		return !p.unlisted && (len(p.operands) == 0 || verb != "remote" && p.has("-l --list"))
	case "reflog":
		return len(args) == 0
	case "stash", "worktree":
		return len(args) == 1 && args[0] == word{text: "list"}
	default:
		return false
	}
	return true
}

// gitShows checks the files that git would print, named as paths, patterns or revision:path.
func (a *analysis) gitShows(operands []word) {
	var filters []string
	// Given a path outside the repository, diff compares whole folders, ignored files included.
	if slices.ContainsFunc(operands, func(w word) bool { return path.IsAbs(w.text) || slices.Contains(strings.Split(w.text, "/"), "..") }) {
		filters = everyFile
	}
	for _, operand := range operands {
		a.search(operand, filters)
		name := operand.text[strings.LastIndexAny(operand.text, ":)")+1:]
		if name != operand.text || strings.ContainsAny(name, "*?[") {
			operand.glob = strings.ContainsAny(name, "*?[")
			a.read(operand.with(name))
		}
	}
}

// gitChanger reports the worst that the other verbs do. Most run the repository's hooks, and so count as executing.
func (a *analysis) gitChanger(verb string, args []word) {
	p := a.parse(args, "* -m= --message=", false)
	switch {
	case verb == "push":
		a.raise(prompts.Send, sendsData)
	case listed("fetch ls-remote", verb):
		a.raise(prompts.Fetch, usesNetwork)
	case listed("clean rm restore", verb), verb == "reset" && p.has("--hard"):
		a.raise(prompts.Destroy, "discards work")
	case listed("add branch tag mv remote", verb):
		a.raise(prompts.Write, "changes the repository")
	case strings.HasPrefix(verb, "credential"):
		a.raise(prompts.Credential, readsSecret)
	case verb == "config" && (len(p.operands) > 1 && p.operands[0].text != "get" || p.has("-e --edit")):
		a.Protected = true
		fallthrough
	default:
		a.unclear(unknownProgram)
	}
	if p.has("--upload-pack --receive-pack --exec") {
		a.unclear(unknownProgram)
	}
	a.mention(p.operands)
}
