package shell

import (
	"slices"
	"strings"

	"gavel/prompts"
)

const searchOptions = "-a -b -c -F -H -h -i -I -l -n -o -P -q -s -v -w -x -e= -f= -m= -A= -B= -C= " +
	"--regexp= --file= --max-count= --after-context= --before-context= --count --fixed-strings --ignore-case " +
	"--files-with-matches --files-without-match --line-number --only-matching --quiet --invert-match --word-regexp " +
	"--with-filename --no-filename --no-messages --line-buffered --null --text "

func (a *analysis) grep(args []word) {
	p := a.strict(args, searchOptions+"-# -E -G -L -r -R -z -Z --color --colour --context --extended-regexp --perl-regexp "+
		"--recursive --include= --exclude= --exclude-dir= --binary-files=")
	targets := a.searched(p)
	if !p.has("-r -R --recursive") {
		a.read(targets...)
		return
	}
	filters := texts(p.values("--include"))
	// After an --exclude, GNU grep also reads the files that match no option at all.
	if len(filters) == 0 || p.has("--exclude") {
		filters = everyFile
	}
	for _, target := range orHere(targets) {
		a.search(target, filters)
	}
}

func (a *analysis) ripgrep(args []word) {
	p := a.strict(args, searchOptions+"-N -S -U -u -0 -g= -t= -T= -M= -r= -d= --glob= --iglob= --type= --type-not= --context= "+
		"--color= --sort= --max-columns= --max-depth= --replace= --files --hidden --no-ignore --heading --no-heading --column "+
		"--json --multiline --multiline-dotall --pcre2 --smart-case --case-sensitive --count-matches --stats --trim --vimgrep --no-line-number")
	if p.has("--files") {
		a.list(p.operands...)
		return
	}
	filters := slices.DeleteFunc(texts(p.values("-g --glob --iglob")), func(glob string) bool { return strings.HasPrefix(glob, "!") })
	if len(filters) == 0 && p.has("-u --hidden --no-ignore") {
		filters = everyFile
	}
	for _, target := range orHere(a.searched(p)) {
		a.search(target, filters)
	}
}

// searched returns the operands that follow a searcher's pattern.
func (a *analysis) searched(p parsed) []word {
	a.read(p.values("-f --file")...)
	if len(p.operands) > 0 && p.operands[0].literal() && !p.has("-e -f --regexp --file") {
		return p.operands[1:]
	}
	return p.operands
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
			a.unclear("gives a program an option that is not known to be harmless")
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
		if strings.Contains(arg.text, "{}") {
			arg.unknown, arg.found = true, arg.text == "{}"
		}
		argv = append(argv, arg)
	}
	a.command(argv)
	return len(argv) + 1
}
