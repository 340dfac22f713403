package shell

import (
	"slices"
	"strings"

	"gavel/internal/lazy"
	"gavel/prompts"
)

// reader analyses a program that can be a plain read, and reports whether it is one of those.
func (a *analysis) reader(name string, args []word) bool {
	switch name {
	case "echo", "true", "false", ":", "pwd", "whoami", "id", "uname", "nproc", "uptime", "basename", "dirname", "seq",
		"sleep", "tr", "which", "type":
	case "ls", "stat", "df", "realpath", "readlink":
		a.list(a.parse(args, "*", false).operands...)
	case "cat", "tac", "rev", "nl", "od", "strings", "head", "tail", "cut", "paste", "comm", "cmp", "fold", "expand", "column":
		a.printer(name, args)
	case "md5sum", "sha1sum", "sha256sum", "sha512sum", "shasum", "cksum":
		a.read(a.strict(args, "-a= -b -t --tag").operands...)
	case "wc":
		a.list(a.strict(args, "-c -l -m -w -L --bytes --chars --lines --words").operands...)
	case "du":
		a.list(a.strict(args, "-a -b -c -h -k -m -s -x -d= --max-depth= --exclude= --apparent-size").operands...)
	case "file":
		a.list(a.strict(args, "-b -i -L --brief --mime --mime-type").operands...)
	case "tree":
		// tree takes a value from the next argument even inside a cluster, so a cluster is only checked letter by letter.
		a.list(a.strict(args, "-a -d -f -h -i -s -C -F -L -I -P --dirsfirst --gitignore --noreport --prune").operands...)
	case "base64":
		a.read(a.strict(args, "-d -w= --decode").operands...)
	case "date":
		if p := a.strict(args, "-u -R -I --utc --iso-8601"); len(p.operands) > 0 && !strings.HasPrefix(p.operands[0].text, "+") || len(p.operands) > 1 {
			a.unclear("sets the clock")
		}
	case "sort":
		p := a.strict(args, "-b -c -d -f -g -h -i -n -r -s -u -z -M -V -k= -t= -o= --output= --key= --reverse --unique --numeric-sort")
		a.read(p.operands...)
		a.writeAll(p.values("-o --output"), prompts.Write)
	case "uniq":
		a.filter(a.strict(args, "-c -d -i -u -f= -s= -w= --count").operands)
	case "xxd":
		a.filter(a.wrapped(args, "-l= -s= -c= -g=").operands)
	case "diff":
		a.diff(args)
	case "grep", "egrep", "fgrep":
		a.grep(args)
	case "rg":
		a.ripgrep(args)
	case "find":
		a.find(args)
	case "sed":
		a.sed(args)
	case "awk":
		a.awk(args)
	case "jq":
		a.jq(args)
	case "git":
		a.git(args)
	case "cd":
		a.cd(args)
	case "test", "[":
		a.test(args)
	case "printf":
		a.printf(args)
	default:
		return false
	}
	return true
}

// printer analyses a program that prints files whatever its options.
func (a *analysis) printer(name string, args []word) {
	allowed := options("*")
	switch name {
	case "head", "tail":
		allowed = "* -n= -c="
	case "cut":
		allowed = "* -d= -f= -c= -b="
	case "strings":
		if slices.ContainsFunc(args, func(w word) bool { return strings.HasPrefix(w.text, "@") }) {
			a.unclear("takes its arguments from a file")
		}
	}
	a.read(a.parse(args, allowed, false).operands...)
}

// filter analyses the operands of a program that reads the first and writes the second.
func (a *analysis) filter(operands []word) {
	a.literals(operands)
	if len(operands) > 0 {
		a.read(operands[0])
		a.writeAll(operands[1:], prompts.Write)
	}
}

func (a *analysis) diff(args []word) {
	p := a.strict(args, "-a -b -B -c -i -N -q -r -s -u -w -y -U= -x= --brief --color --unified --recursive --exclude=")
	for _, operand := range p.operands {
		a.search(operand, everyFile)
	}
}

// test allows no operand that the shell could take for a variable's name, since a subscript in one runs commands.
func (a *analysis) test(args []word) {
	for _, arg := range args {
		if arg.unknown || arg.glob && a.mayBeOption(arg) || listed("-v -R -t", arg.text) || strings.Contains(arg.text, "[") {
			a.unclear(unknownSyntax)
		}
	}
}

// printf allows strings alone: -v and %n set variables, and zsh evaluates the arguments of numeric formats.
func (a *analysis) printf(args []word) {
	if len(args) > 0 && args[0].literal() && args[0].text == "--" {
		args = args[1:]
	}
	if len(args) > 0 && (!args[0].literal() || !stringFormat().MatchString(args[0].text)) {
		a.unclear(unknownSyntax)
	}
}

var stringFormat = lazy.Regexp(`^(?:-[^v%\\]|[^-%\\]|\\[nt]|%%|%-?\d*s)(?:[^%\\]|\\[nt]|%%|%-?\d*s)*$`)
