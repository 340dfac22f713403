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
	case "echo", "true", "false", ":", "pwd", "whoami", "id", "groups", "uname", "arch", "nproc", "uptime", "sw_vers", "basename",
		"dirname", "seq", "sleep", "tr", "which", "type":
	case "ls", "stat", "df", "realpath", "readlink":
		a.list(a.parse(args, "*", false).operands...)
	case "cat", "tac", "rev", "nl", "od", "strings", "paste", "comm", "cmp", "fold", "expand", "column":
		a.printer(name, args)
	case "head", "tail", "cut", "hexdump", "base64", "zcat", "md5sum", "sha1sum", "sha256sum", "sha512sum", "shasum", "cksum":
		a.readOperands(a.strict(name, args))
	case "wc", "du", "file":
		a.list(a.strict(name, args).operands...)
	case "free", "netstat", "pgrep", "ss":
		a.strict(name, args)
	case "tree":
		a.tree(args)
	case "date", "hostname":
		operands := a.strict(name, args).operands
		if len(operands) > 1 || len(operands) == 1 && (name != "date" || !strings.HasPrefix(operands[0].text, "+")) {
			a.unclear("sets the clock or the host's name")
		}
	case "sort":
		p := a.strict(name, args)
		a.readOperands(p)
		a.writeAll(p.values("-o --output"), prompts.Write)
	case "uniq", "xxd":
		a.filter(a.wrapped(args, harmless[name]).operands)
	case "ps":
		a.ps(args)
	case "tar", "unzip":
		return a.archive(name, args)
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
	mayNameArguments := func(w word) bool {
		return strings.HasPrefix(w.text, "@") || w.glob && strings.IndexAny(w.text, "*?[") == 0
	}
	if name == "strings" && slices.ContainsFunc(args, mayNameArguments) {
		a.unclear("takes its arguments from a file")
	}
	a.read(a.parse(args, "*", false).operands...)
}

// readOperands records that a program reads its operands, and whatever some versions of it take for operands.
func (a *analysis) readOperands(p parsed) {
	a.read(p.operands...)
	for _, value := range p.late {
		if slices.ContainsFunc(a.resolve(value), a.secret) {
			a.raise(prompts.Credential, readsSecret)
		}
	}
}

// tree takes an option's value from the next argument even inside a cluster, so such an option must end its argument.
func (a *analysis) tree(args []word) {
	for _, arg := range args {
		if i := strings.IndexAny(arg.text, "LIP"); strings.HasPrefix(arg.text, "-") && i >= 0 && i < len(arg.text)-1 {
			a.unclear(unknownOption)
		}
	}
	a.list(a.strict("tree", args).operands...)
}

// archive analyses tar and unzip if they only list an archive, and reports whether they do.
func (a *analysis) archive(name string, args []word) bool {
	if name == "tar" && len(args) > 0 && strings.Trim(strings.TrimSuffix(args[0].text, "f"), "jJtvz") == "" {
		// tar's first argument is its options even with no dash.
		args = slices.Concat([]word{args[0].with("-" + args[0].text)}, args[1:])
	} else if len(args) == 0 || !strings.HasPrefix(args[0].text, "-") {
		return false
	}
	p := a.parse(args, harmless[name], false)
	lists := p.has("-t --list") || name == "unzip" && args[0] == word{text: "-l"}
	// GNU tar reaches host:file through a remote shell, BSD's reads @file, and to unzip "--" negates an option.
	odd := func(w word) bool { return w.unknown || w.text == "--" || strings.ContainsAny(w.text, ":@") }
	// A matched name may hold a colon too, which counts only before the first slash.
	mayBeRemote := func(w word) bool {
		first, _, _ := strings.Cut(w.text, "/")
		return w.glob && strings.ContainsAny(first, "*?[")
	}
	if p.unlisted || !lists || slices.ContainsFunc(args, odd) || slices.ContainsFunc(p.values("-f --file"), mayBeRemote) {
		return false
	}
	a.read(p.values("-f --file")...)
	a.read(p.operands...)
	return true
}

// psLine matches the arguments of ps that show no process's environment. In BSD's syntax "e" shows it, and Linux's ps
// falls back on that syntax whenever the options make no sense in the other, so -e is allowed only in fixed forms.
var psLine = lazy.Regexp(func() string {
	column := `(?:pid|ppid|pgid|uid|user|tty|stat|state|s?time|etimes?|l?start|[%p]cpu|[%p]mem|rss|vsz|ni|comm|command|cmd|args)=?`
	columns := column + `(?:,` + column + `)*`
	every := ` -e| -e[fF]| -e -f| -e(?: -)?o ` + columns
	some := `(?: -?[Aafjluwx]+| -f?p [\d,]+| -(?:A|ax)?o ` + columns + `)*`
	return `^(?:` + every + `|` + some + `)(?: --sort[= ][-+]?(?:pid|rss|vsz|[%p]cpu|[%p]mem))?$`
}())

func (a *analysis) ps(args []word) {
	a.literals(args)
	spaced := slices.ContainsFunc(args, func(w word) bool { return strings.Contains(w.text, " ") })
	if spaced || !psLine().MatchString(strings.Join(append([]string{""}, texts(args)...), " ")) {
		a.raise(prompts.Credential, "may show other processes' environments")
	}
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
	p := a.strict("diff", args)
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
