package shell

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"gavel/internal/lazy"
	"gavel/prompts"
)

// line analyses the command line that a host hands to the user's shell.
func (a *analysis) line(text string) {
	if hasDrive(a.place.Dir) {
		a.unclear("runs on Windows, where the shell may not be one that Gavel reads")
	}
	a.script(text, syntax.LangBash)
}

func (a *analysis) script(text string, lang syntax.LangVariant) {
	// Each parse is paid for by size, so that a script inside a loop cannot multiply the work.
	a.steps += len(text) / 256
	if len(text) > maxLine {
		a.steps += maxSteps
	}
	if !a.step() {
		return
	}
	file, err := syntax.NewParser(syntax.Variant(lang), syntax.KeepComments(true)).Parse(strings.NewReader(text), "")
	if err != nil {
		a.unclear("cannot be parsed")
		return
	}
	if ambiguous(text) {
		a.unclear("holds characters that shells read in different ways")
	}
	a.walk(file)
}

// ambiguous finds control characters, line continuations inside a word and a last backslash, on which parsers disagree.
func ambiguous(text string) bool {
	return strings.HasSuffix(text, `\`) || strings.Count(text, "\\\n") != strings.Count(text, " \\\n") ||
		strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' })
}

// walk visits every command under a node. Syntax that is not listed here is never a plain read.
func (a *analysis) walk(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if node == nil || !a.step() {
			return false
		}
		switch node := node.(type) {
		case *syntax.File, *syntax.Stmt, *syntax.BinaryCmd, *syntax.Block, *syntax.Subshell, *syntax.IfClause,
			*syntax.TimeClause, *syntax.TestClause, *syntax.ParenTest:
			return true
		case *syntax.Comment:
			if strings.ContainsAny(node.Text, "\\`$;|&<>") {
				a.unclear("has a comment that some shells would run")
			}
		case *syntax.UnaryTest:
			return a.testOperator(node.Op.String())
		case *syntax.BinaryTest:
			return a.testOperator(node.Op.String())
		case *syntax.CallExpr:
			a.call(node)
		case *syntax.Redirect:
			a.redirect(node)
		case *syntax.ForClause:
			a.nested(func() { a.loop(node) })
		case *syntax.Word:
			a.expand(node)
		case *syntax.DeclClause:
			if !slices.ContainsFunc(node.Args, func(arg *syntax.Assign) bool { return !arg.Naked }) {
				a.raise(prompts.Credential, readsEnvironment)
			}
			a.unclear(setsVariable)
			return true
		case *syntax.Assign:
			a.assign(node, true)
		default:
			a.unclear(unknownSyntax)
			return true
		}
		return false
	})
}

const (
	readsEnvironment = "reads the environment"
	setsVariable     = "sets a variable, which can change what programs do"
	unknownSyntax    = "uses shell syntax whose effect is known only when it runs"
)

// testOperator checks one operator of [[ ]]. Those that evaluate arithmetic or a variable's name can run commands.
func (a *analysis) testOperator(op string) bool {
	if !listed("! && || = == != -e -f -d -r -w -x -s -L -h -z -n", op) {
		a.unclear(unknownSyntax)
	}
	return true
}

func (a *analysis) call(call *syntax.CallExpr) {
	var args []word
	for _, arg := range call.Args {
		args = append(args, a.expand(arg)...)
	}
	for _, assign := range call.Assigns {
		a.assign(assign, len(args) == 0)
	}
	a.command(args)
}

// assign handles NAME=value. A lasting one is never part of a plain read, so its value only sharpens the report.
func (a *analysis) assign(assign *syntax.Assign, lasting bool) {
	var value word
	if assign.Value != nil {
		value = a.join(assign.Value.Parts)
	}
	if assign.Array != nil {
		a.walk(assign.Array)
	}
	if assign.Name == nil || assign.Index != nil || assign.Append {
		a.unclear(setsVariable)
		return
	}
	if lasting {
		a.vars[assign.Name.Value] = value
		a.unclear(setsVariable)
	}
	a.setting(assign.Name.Value, value)
}

// setting checks a variable that is set for one command.
func (a *analysis) setting(name string, value word) {
	switch {
	case listed("LC_ALL LC_COLLATE LC_CTYPE LANG TZ NO_COLOR COLUMNS", name) && value.literal() && !strings.ContainsAny(value.text, "/[$"):
	case listed("PAGER GIT_PAGER", name) && value.literal() && (value.text == "cat" || value.text == ""):
	default:
		a.unclear(setsVariable)
	}
}

// loop analyses the body of a for loop once for each item.
func (a *analysis) loop(clause *syntax.ForClause) {
	a.loops++
	defer func() { a.loops-- }()
	body := &syntax.Block{Stmts: clause.Do}
	items, ok := clause.Loop.(*syntax.WordIter)
	if !ok || items.Name == nil || len(items.Items) == 0 || clause.Select {
		a.unclear(unknownSyntax)
		a.walk(body)
		return
	}
	name := items.Name.Value
	if len(name) > 1 && !listed("file dir name item pkg mod ext term word pat pattern", name) {
		// Shells and programs give a meaning to too many names, in both cases, to list those instead.
		a.unclear(setsVariable)
	}
	if _, shadows := a.vars[name]; shadows {
		a.unclear(setsVariable)
	}
	for _, item := range items.Items {
		for _, value := range a.expand(item) {
			// Joined to other text, the pattern would no longer show that a name it matches begins with a dash.
			if value.glob && a.mayBeOption(value) {
				value.dashed = true
			}
			a.vars[name] = value
			a.walk(body)
		}
	}
	delete(a.vars, name)
}

func (a *analysis) redirect(r *syntax.Redirect) {
	// On Linux, writing to /dev/stdout opens afresh whatever file is behind it. So the output streams may never be
	// pointed at an input.
	if r.N != nil && (!listed("1 2", r.N.Value) || r.Op == syntax.RdrIn) {
		a.unclear(unknownSyntax)
	}
	for _, target := range a.expand(r.Word) {
		switch r.Op {
		case syntax.WordHdoc:
		case syntax.Hdoc, syntax.DashHdoc:
			a.hereDocument(r, target)
		case syntax.RdrIn:
			a.read(target)
		case syntax.DplIn, syntax.DplOut:
			if !target.literal() || !listed("1 2", target.text) {
				a.write(target, prompts.Write)
			}
		default:
			a.write(target, prompts.Write)
		}
	}
}

var plainDelimiter = lazy.Regexp(`^\w+$`)

// hereDocument allows only documents that end on the same line for every shell, since what one takes for text another
// would run. Bash also ends one in the middle of an expansion, and inside $(…) at a line such as "EOF)".
func (a *analysis) hereDocument(r *syntax.Redirect, delimiter word) {
	var body []syntax.WordPart
	if r.Hdoc != nil {
		body = r.Hdoc.Parts
	}
	a.join(body)
	spansLines := func(part syntax.WordPart) bool {
		_, text := part.(*syntax.Lit)
		return !text && part.Pos().Line() != part.End().Line()
	}
	if a.depth > 0 || !plainDelimiter().MatchString(delimiter.text) || slices.ContainsFunc(body, spansLines) {
		a.unclear("has a here-document that shells may end in different places")
	}
}

// cd adds the directories that the shell may now be in.
func (a *analysis) cd(args []word) {
	if len(args) == 0 {
		args = []word{{text: a.home()}}
	}
	target := args[0]
	// After a link, "link/.." is one folder by name and another on disk.
	doublesBack := strings.Count(target.text, "..") != strings.Count(path.Clean(target.text), "..")
	if len(args) > 1 || !target.literal() || doublesBack || strings.IndexAny(target.text, "-+") == 0 || a.loops > 0 || len(a.dirs) > maxDirs {
		a.unclear("changes to a directory that is known only when it runs")
		return
	}
	a.list(target)
	for _, dir := range a.locate(target) {
		if dir = path.Clean(dir); !slices.Contains(a.dirs, dir) {
			a.dirs = append(a.dirs, dir)
		}
	}
}

// listed reports whether a list of words, separated by single spaces, holds an item. Lists are kept as constant
// strings so that they cost a short-lived process nothing to set up.
func listed(list, item string) bool {
	for entry := range strings.SplitSeq(list, " ") {
		if entry == item {
			return item != ""
		}
	}
	return false
}

func digits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
