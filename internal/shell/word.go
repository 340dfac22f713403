package shell

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"gavel/internal/lazy"
	"gavel/prompts"
)

// word is one argument after expansion.
type word struct {
	// text is the argument, less any part that is unknown.
	text string
	// glob says that the shell matches text against file names.
	glob bool
	// dashed says that it holds a matched name which may begin with a dash.
	dashed bool
	// unknown says that some of it is decided when the command runs, and may be any number of arguments.
	unknown bool
	// found says that it is an unknown path from find, which is never an option.
	found bool
	// commit says that all that is unknown of it is a commit's id, or nothing if git finds none.
	commit bool
}

func (w word) literal() bool { return !w.glob && !w.unknown }

// with returns a word of the same kind with other text.
func (w word) with(text string) word {
	w.text = text
	return w
}

// expand gives the arguments that one word of the source becomes, and analyses the commands inside it.
func (a *analysis) expand(source *syntax.Word) []word {
	braced := *source
	if !syntax.SplitBraces(&braced) {
		return []word{a.joinUnexpanded(source.Parts)}
	}
	if bracesMakeSyntax(source.Parts) {
		a.unclear(unknownSyntax)
	}
	var words []word
	for each, err := range expand.BracesSeq(nil, &braced) {
		if err != nil || !a.step() {
			a.unclear(unknownSyntax)
			return append(words, word{unknown: true})
		}
		w := a.joinUnexpanded(each.Parts)
		if w.text == "" {
			// The shell drops an empty alternative, which moves the arguments after it.
			w.unknown = true
		}
		words = append(words, w)
	}
	// Shells differ on which braces pair up when some are left over.
	if len(words) > 1 && slices.ContainsFunc(words, func(w word) bool { return strings.ContainsAny(w.text, "{}") }) {
		a.unclear(unknownSyntax)
	}
	return words
}

// joinUnexpanded joins a word in which bash finds no more braces to expand. To zsh any two characters make a range,
// quoted or not, so that {....}env is .env.
func (a *analysis) joinUnexpanded(parts []syntax.WordPart) word {
	w := a.join(parts)
	opens := func(part syntax.WordPart) bool {
		bare, ok := part.(*syntax.Lit)
		return ok && strings.Contains(bare.Value, "{")
	}
	w.unknown = w.unknown || slices.ContainsFunc(parts, opens) && zshRange().MatchString(w.text)
	return w
}

var (
	zshRange = lazy.Regexp(`(?s)\{(?:.\.\..|[^{}]*\.\.[^{}]*)\}`)
	// oddRange matches a range such as Z..a, which includes the backslash and the backquote, and those with a step or a
	// plus sign, which not every shell expands.
	oddRange = lazy.Regexp(`[a-z]\.\.[A-Z]|[A-Z]\.\.[a-z]|\.\.-?\w+\.\.|\+\d+\.\.|\.\.\+`)
)

// bracesMakeSyntax reports whether a word's braces can give it expansions or quoting that it does not show. Bash
// expands braces first and reads the result anew, so {$,}TOKEN and $T{OKEN,} both name a variable.
func bracesMakeSyntax(parts []syntax.WordPart) bool {
	afterName := false
	for _, part := range parts {
		if bare, ok := part.(*syntax.Lit); ok &&
			(strings.Contains(bare.Value, "$") || oddRange().MatchString(bare.Value) || afterName && strings.IndexAny(bare.Value, "{,}") == 0) {
			return true
		}
		parameter, ok := part.(*syntax.ParamExp)
		afterName = ok && parameter.Short
	}
	return false
}

// builder gathers the parts of a word.
type builder struct {
	word
	strings.Builder
	commits int
	// zshPrefix says that the word begins with a character which only zsh expands.
	zshPrefix bool
}

func (b *builder) add(w word) {
	b.WriteString(w.text)
	b.glob, b.dashed, b.unknown = b.glob || w.glob, b.dashed || w.dashed, b.unknown || w.unknown
}

func (a *analysis) join(parts []syntax.WordPart) word {
	var b builder
	a.parts(&b, parts, false)
	w := b.with(b.String())
	w.unknown = w.unknown || b.zshPrefix && strings.Trim(w.text, "=") != ""
	if b.commits > 0 {
		w.unknown, w.commit = true, w.literal() && !strings.HasPrefix(w.text, "~")
	}
	a.steps += len(w.text) / 256
	if w.text == "[" {
		w.glob = false
	}
	if len(parts) > 0 {
		if first, bare := parts[0].(*syntax.Lit); bare && strings.HasPrefix(first.Value, "~") {
			// Shells differ on a tilde whose slash is quoted.
			w.unknown = w.unknown || len(parts) > 1 && !strings.HasPrefix(first.Value, "~/") || strings.HasPrefix(first.Value, `~\`)
			return a.tilde(w)
		} else if bare && strings.Contains(w.text, "~") && assignedTilde().MatchString(w.text) {
			w.unknown = true
		}
	}
	return w
}

// assignedTilde matches an argument in the form of an assignment, where bash expands a ~ and other shells do not.
var assignedTilde = lazy.Regexp(`(?s)^\w+\+?=(?:.*:)?~`)

// tilde expands a leading ~. Forms such as ~name and ~- are left unknown.
func (a *analysis) tilde(w word) word {
	if w.text == "~" || strings.HasPrefix(w.text, "~/") {
		return w.with(a.home() + w.text[1:])
	}
	w.unknown = w.unknown || strings.HasPrefix(w.text, "~")
	return w
}

func (a *analysis) parts(b *builder, parts []syntax.WordPart, quoted bool) {
	for i, part := range parts {
		if !a.step() {
			b.unknown = true
			return
		}
		switch part := part.(type) {
		case *syntax.Lit:
			// zsh expands $=name, $~name, $^name, $+name and $é, which bash takes for text.
			if strings.HasSuffix(b.String(), "$") && zshReadsOn(part.Value, "=~^+") {
				a.unclear(unknownSyntax)
			}
			// zsh expands a ~ after empty quotes too, and =name to a program's path.
			if b.Len() == 0 && !quoted && (i > 0 && strings.HasPrefix(part.Value, "~") || strings.HasPrefix(part.Value, "=")) {
				b.zshPrefix = true
			}
			b.add(unescape(part.Value, quoted))
		case *syntax.SglQuoted:
			b.add(singleQuoted(part))
		case *syntax.DblQuoted:
			// To zsh the $ of $"…" is text.
			if part.Dollar {
				a.unclear(unknownSyntax)
			}
			a.parts(b, part.Parts, true)
		case *syntax.ParamExp:
			b.add(a.parameter(part, parts[i+1:], quoted))
		case *syntax.CmdSubst:
			if part.Backquotes && len(part.Stmts) > 0 || part.TempFile || part.ReplyVar {
				a.unclear(unknownSyntax)
			}
			a.nested(func() { a.walk(&syntax.Block{Stmts: part.Stmts}) })
			line := simpleCommand(part.Stmts)
			switch id, known := a.commitID(line); {
			case known:
				b.WriteString(id)
			case commitLine().MatchString(line):
				b.commits++
			default:
				b.unknown = true
			}
		case *syntax.ProcSubst:
			a.nested(func() { a.walk(&syntax.Block{Stmts: part.Stmts}) })
			// The program is given a pipe, which is no more a file than /dev/null is.
			b.WriteString("/dev/null")
			b.unknown = b.unknown || len(parts) > 1
		default:
			a.nested(func() { a.walk(part) })
			b.unknown = true
		}
	}
}

// zshReadsOn reports whether the text after a $ or a name begins with one of some characters, or with one beyond
// ASCII, which zsh allows in names.
func zshReadsOn(text, characters string) bool {
	return strings.IndexFunc(text, func(r rune) bool { return r > unicode.MaxASCII || strings.ContainsRune(characters, r) }) == 0
}

// simpleCommand returns the bare words of a script that is one command with no redirection, and otherwise "".
func simpleCommand(script []*syntax.Stmt) string {
	if len(script) != 1 || len(script[0].Redirs) > 0 {
		return ""
	}
	call, ok := script[0].Cmd.(*syntax.CallExpr)
	if !ok {
		return ""
	}
	var words []string
	for _, arg := range call.Args {
		words = append(words, arg.Lit())
	}
	return strings.Join(words, " ")
}

// unescape removes the backslashes that quote, and notes any wildcard that is left bare.
func unescape(source string, quoted bool) word {
	var b builder
	for i := 0; i < len(source); i++ {
		c := source[i]
		if c == '\\' && i+1 < len(source) && (!quoted || strings.IndexByte("$`\"\\", source[i+1]) >= 0) {
			i++
			b.WriteByte(source[i])
			continue
		}
		b.glob = b.glob || !quoted && strings.IndexByte("*?[", c) >= 0
		b.WriteByte(c)
	}
	return b.with(b.String())
}

func singleQuoted(part *syntax.SglQuoted) word {
	if !part.Dollar {
		return word{text: part.Value}
	}
	text := strings.ReplaceAll(strings.ReplaceAll(part.Value, `\t`, "\t"), `\n`, "\n")
	return word{text: text, unknown: strings.Contains(text, `\`)}
}

// parameter gives the value of $name, where the command line itself settles it.
func (a *analysis) parameter(p *syntax.ParamExp, after []syntax.WordPart, quoted bool) word {
	if p.Param == nil || p.Excl || p.Length || p.Index != nil || p.Slice != nil || p.Repl != nil || p.Names != 0 || p.Exp != nil {
		a.nested(func() { a.walk(p) })
		if p.Param != nil {
			a.variable(p.Param.Value)
		}
		return word{unknown: true}
	}
	value := a.variable(p.Param.Value)
	if len(after) > 0 && p.Short {
		// zsh reads on where bash stops: a modifier, a subscript, which can run commands, or a longer name, as in $#a and $12.
		next := ""
		if bare, ok := after[0].(*syntax.Lit); ok {
			next = bare.Value
		}
		if p.Param.Value == "#" || zshReadsOn(next, "[0123456789") {
			a.unclear(unknownSyntax)
		}
		value.unknown = value.unknown || strings.HasPrefix(next, ":")
	}
	if !quoted {
		// The shell splits the value and matches it against file names. A matched name may itself hold spaces.
		value.unknown = value.unknown || value.glob || value.text == "" || strings.ContainsAny(value.text, " \t\n*?[")
	}
	return value
}

func (a *analysis) variable(name string) word {
	if value, ok := a.vars[name]; ok {
		return value
	}
	switch {
	case name == "HOME":
		return word{text: a.home()}
	case name == "PWD" && len(a.dirs) == 1:
		return word{text: cmp.Or(a.dirs[0], ".")}
	case digits(name), listed("? # $ @ * PWD OLDPWD PATH USER SHELL LANG TMPDIR RANDOM", name):
	default:
		a.raise(prompts.Credential, readsEnvironment)
	}
	return word{unknown: true}
}
