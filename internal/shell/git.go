package shell

import (
	"path"
	"slices"
	"strings"

	"gavel/prompts"
)

func (a *analysis) git(args []word) {
	global := a.wrapped(args, "-C= -P --no-pager --no-optional-locks --version")
	a.literals(global.operands[:min(1, len(global.operands))])
	if len(global.operands) == 0 {
		return
	}
	if moves := global.values("-C"); len(moves) > 0 {
		// The shell matches patterns before git moves.
		if slices.ContainsFunc(args, func(w word) bool { return w.glob }) {
			a.unclear(unknownPath)
		}
		defer func(dirs []string) { a.dirs = dirs }(a.dirs)
		a.dirs = a.locate(moves[0])
	}
	if len(global.values("-C")) > 1 || slices.ContainsFunc(a.dirs, a.foreign) {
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
	if other, seen := a.look(dir + questionMark + repositoryQuestion); seen {
		return len(other) > 0 && other[0] != noRepository
	}
	return path.Clean(dir) != path.Clean(a.place.Project) || strings.Contains(dir, "..")
}

func (a *analysis) outsideRepository(dir string) bool {
	other, _ := a.look(dir + questionMark + repositoryQuestion)
	return slices.Contains(other, noRepository)
}

func (a *analysis) gitReader(verb string, args []word) bool {
	program, first := "git "+verb, word{}
	if len(args) > 0 {
		first = args[0]
	}
	switch verb {
	case "log", "show", "diff", "diff-tree":
		p := a.strict(program, args)
		a.gitShows(p.operands)
		a.gitPatch(verb, args, p)
	case "rev-list", "blame", "cat-file":
		a.gitShows(a.strict(program, args).operands)
	case "grep":
		a.gitGrep(args)
	case "status", "ls-files", "ls-tree", "rev-parse", "merge-base", "describe", "shortlog", "check-ignore", "cherry", "show-ref", "for-each-ref":
		a.strict(program, args)
	case "branch", "tag":
		p := a.parse(args, harmless[program], false)
		// With a name and no --list, these create or change something.
		return !p.unlisted && (len(p.operands) == 0 || p.has("-l --list"))
	case "remote":
		p := a.parse(args, harmless[program], false)
		return !p.unlisted && (len(p.operands) == 0 || first == word{text: "get-url"})
	case "config":
		// Options end at the first operand, and a second operand is a value to set.
		p := a.parse(args, harmless[program], true)
		gets := len(p.operands) == 2 && first == word{text: "get"} && !strings.HasPrefix(p.operands[1].text, "-")
		names := len(p.operands) == 1 && (strings.Contains(p.operands[0].text, ".") || p.operands[0].text == "list" || p.has("--get-regexp"))
		return !p.unlisted && !slices.ContainsFunc(args, func(w word) bool { return !w.literal() }) && (len(p.operands) == 0 || gets || names)
	case "reflog", "stash":
		if first == (word{text: "show"}) || first == (word{text: "list"}) {
			verb, args = verb+" "+first.text, args[1:]
		} else if verb == "stash" {
			return false
		}
		// An operand of reflog may be a verb, and "stash show -u" prints untracked files.
		p := a.parse(args, "-# -p -n= --all --date= --name-only --oneline --stat", false)
		if p.unlisted || slices.ContainsFunc(p.operands, func(w word) bool { return !w.literal() || w.text != "HEAD" && !strings.HasPrefix(w.text, "stash@") }) {
			return false
		}
		a.gitPatch(verb, args, p)
	case "worktree":
		return len(args) == 1 && first == word{text: "list"}
	default:
		return false
	}
	return true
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
	case verb == "config" && (len(a.parse(args, "*", true).operands) > 1 && p.operands[0].text != "get" || p.has("-e --edit")):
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
