package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"gavel/prompts"
)

// command analyses one program with its arguments.
func (a *analysis) command(argv []word) {
	if len(argv) == 0 || a.declaredCommand(argv) {
		return
	}
	dir, name := path.Split(argv[0].text)
	args := argv[1:]
	if !argv[0].literal() || dir != "" && dir != "/bin/" && dir != "/usr/bin/" {
		a.unclear(unknownProgram)
	}
	a.nested(func() {
		if !a.asksVersion(name, args) && !a.wrapper(name, args) && !a.reader(name, args) && !a.changer(name, args) {
			a.unclear(unknownProgram)
			a.mention(args)
		}
	})
	// The server may know the command as a declared one, and then needs to know where its arguments lead.
	if a.survey != nil && a.Effect != prompts.Read {
		for _, arg := range args[:min(len(args), maxDeclaredArguments)] {
			a.resolve(arg)
		}
	}
}

// versioned are programs that print their version and load none of the working directory's code for it, as yarn,
// pnpm, mvn and gradle do.
const versioned = "awk bash bun cc clang cmake curl deno docker find g++ gcc gh java javac make node npm perl php pip pip3 psql " +
	"python python3 ruby ruff sqlite3 tsc uv wget zsh"

// asksVersion reports whether a command only asks a program for its version.
func (a *analysis) asksVersion(name string, args []word) bool {
	if len(args) != 1 || !args[0].literal() {
		return false
	}
	line := name + " " + args[0].text
	if slices.Contains([]string{"go version", "cargo --version", "rustc --version"}, line) {
		// A file in the working directory chooses the toolchain.
		return a.onlyIn(nil)
	}
	_, hasTable := harmless[name]
	return args[0].text == "--version" && (hasTable || listed(versioned, name)) ||
		slices.Contains([]string{"node -v", "npm -v", "ruby -v", "php -v", "python -V", "python3 -V", "java -version", "git version"}, line)
}

const unknownProgram = "runs a program that is not known to be a plain reader"

// wrapper analyses a program that runs another, and reports whether it is one.
func (a *analysis) wrapper(name string, args []word) bool {
	switch name {
	case "sh", "dash", "bash", "zsh":
		a.subshell(name, args)
	case "env":
		a.env(args)
	case "command":
		if p := a.wrapped(args, "-v -V -p"); !p.has("-v -V") {
			a.command(p.operands)
		}
	case "nice":
		a.command(a.wrapped(args, "-n= -#").operands)
	case "stdbuf":
		a.command(a.wrapped(args, "-i= -o= -e=").operands)
	case "time":
		a.command(a.wrapped(args, "-p -v").operands)
	case "timeout":
		if rest := a.wrapped(args, "-k= -s= --foreground --preserve-status").operands; len(rest) > 0 {
			a.literals(rest[:1])
			a.command(rest[1:])
		}
	case "xargs":
		a.xargs(args)
	case "source", ".":
		a.source(args)
	case "eval":
		a.unclear(unknownSyntax)
		a.script(strings.Join(texts(args), " "), syntax.LangBash)
	case "sudo", "doas", "exec", "nohup", "setsid", "builtin", "busybox", "watch":
		a.unclear(unknownProgram)
		a.command(a.parse(args, "* -u= -g= -n=", true).operands)
	default:
		return false
	}
	return true
}

// wrapped parses a wrapper's own options. The operands are the command that it runs.
func (a *analysis) wrapped(args []word, allowed options) parsed {
	p := a.parse(args, allowed, true)
	if p.unlisted {
		a.unclear(unknownProgram)
		a.mention(args)
	}
	for _, values := range p.given {
		a.literals(values)
	}
	return p
}

// literals requires that words be exactly as written.
func (a *analysis) literals(words []word) {
	if slices.ContainsFunc(words, func(w word) bool { return !w.literal() }) {
		a.unclear("has an argument that is known only when it runs")
	}
}

func (a *analysis) subshell(name string, args []word) {
	p := a.wrapped(args, "-c -l -e -u")
	if !p.has("-c") || len(p.operands) == 0 || strings.HasPrefix(p.operands[0].text, "+") {
		a.unclear("runs a script that is not on the command line")
		a.mention(args)
		return
	}
	a.literals(p.operands[:1])
	// The new shell does not inherit loop variables: the same names are the environment's there.
	outer := a.vars
	a.vars = map[string]word{}
	a.script(p.operands[0].text, syntax.LangBash)
	if name == "sh" || name == "dash" {
		// sh is bash on some systems and dash on others, and the two can split one line differently.
		a.script(p.operands[0].text, syntax.LangPOSIX)
	}
	a.vars = outer
}

// source runs a file and does not change it. A start-up file is there to be run, whatever else it holds.
func (a *analysis) source(args []word) {
	a.unclear("runs a script that is not on the command line")
	if len(args) == 0 {
		return
	}
	if slices.ContainsFunc(a.touch(args[0]), func(file string) bool { return a.secret(file) && !listed(startupFiles, path.Base(file)) }) {
		a.raise(prompts.Credential, readsSecret)
	}
	a.mention(args[1:])
}

func (a *analysis) env(args []word) {
	rest := a.wrapped(args, "-0").operands
	for len(rest) > 0 && strings.Contains(rest[0].text, "=") {
		name, value, _ := strings.Cut(rest[0].text, "=")
		a.setting(name, rest[0].with(value))
		rest = rest[1:]
	}
	if len(rest) == 0 {
		a.raise(prompts.Credential, readsEnvironment)
	}
	a.command(rest)
}

func (a *analysis) xargs(args []word) {
	p := a.wrapped(args, "-0 -r -t -n= -L= -P= -d= -I= --null --no-run-if-empty")
	if len(p.operands) == 0 {
		return
	}
	argv := slices.Clone(p.operands)
	if markers := p.values("-I"); len(markers) > 0 {
		for i, arg := range argv {
			argv[i].unknown = arg.unknown || len(markers) > 1 || strings.Contains(arg.text, markers[0].text)
		}
	}
	a.command(append(argv, word{unknown: true}))
}

func texts(words []word) []string {
	all := make([]string, len(words))
	for i, w := range words {
		all[i] = w.text
	}
	return all
}
