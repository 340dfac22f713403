package shell

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"gavel/internal/lazy"
	"gavel/prompts"
)

// gitShows checks the files that a git command names as paths, patterns or revision:path.
func (a *analysis) gitShows(operands []word) {
	scope := searchScope{reach: trackedFiles}
	// Outside a repository, or given a path that is, diff compares whole folders, ignored files included.
	leaves := func(w word) bool { return path.IsAbs(w.text) || slices.Contains(strings.Split(w.text, "/"), "..") }
	if slices.ContainsFunc(operands, leaves) || slices.ContainsFunc(a.dirs, a.outsideRepository) {
		scope = everyFile
	}
	var ids []string
	for _, operand := range operands {
		if operand.commit {
			operand = word{text: operand.text}
		}
		a.search(operand, scope)
		name := operand.text[strings.LastIndexAny(operand.text, ":)")+1:]
		if name != operand.text || strings.ContainsAny(name, "*?[") {
			operand.glob = strings.ContainsAny(name, "*?[")
			a.read(operand.with(name))
		}
		for revision := range strings.SplitSeq(operand.text, "..") {
			if match := objectID().FindStringSubmatch(revision); match != nil {
				ids = append(ids, match[1])
			}
		}
	}
	if len(ids) > 0 {
		a.checkGit(ids, "gives git the id of a file, whose name is not known", (*survey).namelessObjects)
	}
}

// objectID finds the id in a revision such as 1a2b3c^ or v1-2-g1a2b3c.
var objectID = lazy.Regexp(`(?:^[.^]*|-g)([[:xdigit:]]{4,})(?:$|[~^:])`)

const (
	// patchOptions make git print files' lines.
	patchOptions = "-p -u -U --patch --unified --word-diff --check"
	// summaryOptions replace the patch that some verbs print by default.
	summaryOptions = "--stat --numstat --shortstat --summary " + noPatchOptions
	// noPatchOptions also cancel a patch option, though not in every order and version.
	noPatchOptions = "-s --no-patch --quiet --name-only --name-status"
)

// gitPatch checks the files whose changes a command would print. Git lists them, given the same arguments.
func (a *analysis) gitPatch(verb string, args []word, p parsed) {
	byDefault := listed("diff show", verb) && !p.has(summaryOptions)
	showsOnlyFiles := verb == "show" && len(p.operands) > 0 && !slices.ContainsFunc(p.operands, mayBeCommit)
	if p.unlisted || showsOnlyFiles || !byDefault && !p.has(patchOptions) {
		return
	}
	end := endOfOptions(args)
	if verb == "diff" && p.spilled == 0 {
		// With no "--" git takes no file's name for a revision, so any pattern stands for paths.
		first := max(0, slices.Index(args, word{text: "--"}))
		args = slices.Concat(args[:first], withoutPatterns(args[first:]))
	}
	changesListing := func(w word) bool {
		name, _, _ := strings.Cut(w.text, "=")
		return listed("--format --pretty --oneline --check", name)
	}
	args = slices.Concat(slices.DeleteFunc(slices.Clone(args[:end]), changesListing), args[end:])
	if p.has(noPatchOptions) {
		args = []word{{unknown: true}}
	}
	// With "dirty", git starts no second git under a submodule's settings.
	a.gitPrints(verb+" --name-status -z -r --format= --ignore-submodules=dirty", args)
}

var revisionPath = lazy.Regexp(`^[\w./~^@-]*:[^/]`)

// mayBeCommit is false for an operand that is sure to be one file or folder of a revision.
func mayBeCommit(w word) bool {
	return !w.literal() || !revisionPath().MatchString(w.text) || strings.Contains(w.text, "..")
}

// gitGrep checks the files that a search would read, whatever its pattern.
func (a *analysis) gitGrep(args []word) {
	p := a.strict("git grep", args)
	targets, paths := a.searched(p), args[endOfOptions(args):]
	a.gitShows(targets)
	if p.unlisted {
		return
	}
	if after := max(0, len(paths)-1); after <= len(targets) && (after < len(p.operands) || p.has(patternOptions)) {
		targets = slices.Concat(targets[:len(targets)-after], withoutPatterns(paths))
	} else {
		// The pattern follows the "--", and so may revisions.
		targets = []word{{unknown: true}}
	}
	if p.has("--cached") {
		targets = slices.Insert(targets, 0, word{text: "--cached"})
	}
	a.gitPrints("grep -l -z --full-name --no-color -e ^", targets)
}

// endOfOptions returns the index of "--", or the number of arguments.
func endOfOptions(args []word) int {
	if i := slices.Index(args, word{text: "--"}); i >= 0 {
		return i
	}
	return len(args)
}

// withoutPatterns puts the whole repository in place of each path that the shell has yet to match.
func withoutPatterns(paths []word) []word {
	paths = slices.Clone(paths)
	for i, w := range paths {
		if w.glob && !strings.ContainsAny(w.text, ":{") && !strings.HasPrefix(w.text, "-") {
			paths[i] = word{text: ":/"}
		}
	}
	return paths
}

// gitPrints checks the files that a git command lists, when the arguments follow it.
func (a *analysis) gitPrints(command string, args []word) {
	a.checkGit(append(strings.Fields(command), texts(args)...), "may print files that git could not list", func(s *survey, dir string, argv []string) []string {
		if slices.ContainsFunc(args, func(w word) bool { return !w.literal() }) {
			return []string{unanswered}
		}
		return s.listedSecrets(dir, argv)
	})
}

// checkGit puts a question about secrets to the project's repository. With no survey, files are judged by name alone.
func (a *analysis) checkGit(args []string, unansweredCause string, find gitQuestion) {
	for _, dir := range a.dirs {
		switch found := a.askGit(dir, args, find); {
		case slices.Contains(found, unanswered):
			a.unclear(unansweredCause)
		case len(found) > 0:
			a.raise(prompts.Credential, readsSecret)
		}
	}
}

// askGit returns the survey's answer for a folder, or nothing unless that is known to be in the project's repository.
func (a *analysis) askGit(dir string, args []string, find gitQuestion) []string {
	if other, seen := a.look(dir + questionMark + repositoryQuestion); !seen || len(other) > 0 {
		return nil
	}
	// The arguments are never read back from a key, since a path on the command line can pass for one.
	key := fmt.Sprintf("%s%sgit %.8x", dir, questionMark, sha256.Sum256([]byte(strings.Join(args, "\x00"))))
	found, seen := a.place.Disk[key]
	switch {
	case seen:
	case a.survey == nil:
		found = []string{unanswered}
	default:
		found = find(a.survey, dir, args)
		a.place.Disk[key] = found
	}
	return found
}

// commitLine matches the commands that print one commit's id, or nothing.
var commitLine = lazy.Regexp(`^git (?:merge-base(?: --fork-point)?(?: [\w@][\w./@~^-]*)+|rev-parse(?: --short)? HEAD)$`)

// commitID gives what such a command prints, if a survey found it to be the same wherever the shell may be.
func (a *analysis) commitID(line string) (id string, known bool) {
	if !commitLine().MatchString(line) {
		return "", false
	}
	for _, dir := range a.dirs {
		found := a.askGit(dir, strings.Fields(line)[1:], (*survey).commitID)
		if len(found) != 1 || found[0] == unanswered || id != "" && id != found[0] {
			return "", false
		}
		id = found[0]
	}
	return id, id != ""
}
