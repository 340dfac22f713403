package shell

import (
	"slices"
	"strings"

	"gavel/prompts"
)

func (a *analysis) grep(args []word) {
	p := a.strict("grep", args)
	targets := a.searched(p)
	if !p.has("-r -R --recursive") {
		a.read(targets...)
		return
	}
	scope := searchScope{filters: texts(p.values("--include")), reach: allFiles}
	// After an --exclude, GNU grep also reads the files that match no option at all.
	if p.has("--exclude") {
		scope.filters = nil
	}
	if p.has("-R") {
		scope.reach = allFilesAndLinks
	}
	for _, target := range withDefault(p, targets) {
		a.search(target, scope)
	}
}

func (a *analysis) ripgrep(args []word) {
	p := a.strict("rg", args)
	if p.has("--files") {
		a.list(p.operands...)
		return
	}
	scope := searchScope{reach: visibleFiles}
	scope.filters = slices.DeleteFunc(texts(p.values("-g --glob --iglob")), func(glob string) bool { return strings.HasPrefix(glob, "!") })
	switch {
	case len(scope.filters) > 0 || p.has("-u --no-ignore"):
		// A filter overrides the ignore files.
		scope.reach = allFiles
	case p.has("--hidden -t --type"):
		// A type selects its hidden files too, and .env is a shell script.
		scope.reach = unignoredFiles
	}
	for _, target := range withDefault(p, a.searched(p)) {
		a.search(target, scope)
	}
}

const patternOptions = "-e -f --regexp --file"

// searched returns the operands that may follow a searcher's pattern.
func (a *analysis) searched(p parsed) []word {
	a.read(p.values("-f --file")...)
	if len(p.operands) > 0 && p.operands[0].literal() && !p.has(patternOptions) {
		return p.operands[1:]
	}
	return p.operands
}

// withDefault adds the working directory to a search's targets, unless it is sure to have one. A word such as TOKEN.*
// may match files, or match none and be only the pattern.
func withDefault(p parsed, targets []word) []word {
	if certain := len(p.operands) - p.spilled; certain > 1 || certain == 1 && p.has(patternOptions) {
		return targets
	}
	return append(targets, word{text: "."})
}

func orHere(targets []word) []word {
	if len(targets) == 0 {
		return []word{{text: "."}}
	}
	return targets
}

const (
	findFlags = "( ) ! , -a -o -and -or -not -H -L -P -E -depth -empty -executable -readable -writable -false -true " +
		"-ls -mount -xdev -print -print0 -prune -quit"
	findTests = "-name -iname -path -ipath -wholename -regex -iregex -regextype -lname -type -xtype -size -perm -user -group " +
		"-maxdepth -mindepth -mtime -mmin -ctime -cmin -atime -amin -newer -newermt -links -printf"
)

func (a *analysis) find(args []word) {
	var roots []word
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if a.mayBeOption(arg) {
			a.unclear("has an argument that is known only when it runs")
		}
		switch {
		case listed(findFlags, arg.text):
		case listed(findTests, arg.text):
			if i++; i < len(args) {
				a.literals(args[i : i+1])
			}
		case listed("-exec -execdir -ok -okdir", arg.text):
			i += a.findExec(args[i:])
		case arg.text == "-delete":
			a.writeAll(orHere(roots), prompts.Destroy)
			a.mention(args)
		case strings.HasPrefix(arg.text, "-"):
			a.unclear(unknownOption)
			a.mention(args)
			return
		default:
			roots = append(roots, arg)
		}
	}
	a.list(roots...)
}

// findExec analyses the command after -exec, and returns how many arguments it took.
func (a *analysis) findExec(args []word) int {
	if args[0].text != "-exec" {
		a.unclear(unknownProgram)
	}
	a.literals(args)
	var argv []word
	for i, arg := range args[1:] {
		if arg.text == ";" || arg.text == "+" && args[i].text == "{}" {
			break
		}
		// BSD's find ends the command at any argument that begins as these do.
		if strings.HasPrefix(arg.text, ";") || strings.HasPrefix(arg.text, "+") && args[i].text == "{}" {
			a.unclear(unknownOption)
		}
		if strings.Contains(arg.text, "{}") {
			arg.unknown, arg.found = true, arg.text == "{}"
		}
		argv = append(argv, arg)
	}
	a.command(argv)
	return len(argv) + 1
}
