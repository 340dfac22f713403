package shell

import (
	"slices"
	"strings"

	"gavel/internal/lazy"
	"gavel/prompts"
)

const unknownScript = "runs a script that may write, execute or read other files"

// printingSed matches the sed scripts that only select, print and substitute. The commands and flags that touch files
// or run programs (r, w, e) are not among them.
var printingSed = lazy.Regexp(func() string {
	// A bracket may not hold the delimiter, where versions of sed disagree on whether it ends the pattern.
	regex := func(d string) string {
		return `(?:[^` + d + `\\\[\n]|\\[^\n]|\[\^?(?:[^` + d + `\]\[^\n]|\[:[a-z]+:\])+\])*`
	}
	substitute := func(d string) string {
		return `s` + d + regex(d) + d + `(?:[^` + d + `\\\n]|\\[^\n])*` + d + `[gpI\d]*`
	}
	address := `(?:\+?\d+|\$|/` + regex("/") + `/)`
	command := ` *(?:` + address + `(?:, *` + address + `)?)? *!?(?:[pdq=]|` + substitute("/") + `|` + substitute(`\|`) + `|` + substitute("#") + `) *`
	return `^` + command + `(?:;` + command + `)*;?$`
}())

func (a *analysis) sed(args []word) {
	p := a.strict("sed", args)
	scripts, files := p.values("-e --expression"), p.operands
	if len(scripts) == 0 && len(files) > 0 {
		scripts, files = files[:1], files[1:]
	} else if len(files) > 0 && slices.Index(args, files[0]) < slices.IndexFunc(args, func(w word) bool { return strings.HasPrefix(w.text, "-e") || strings.HasPrefix(w.text, "--e") }) {
		// BSD sed takes the first operand for the script even when -e follows it.
		a.unclear(unknownScript)
	}
	for _, script := range scripts {
		if !script.literal() || !printingSed().MatchString(script.text) {
			a.unclear(unknownScript)
			a.mention(scripts)
			break
		}
	}
	a.readOperands(parsed{operands: files, late: p.late})
	if p.has("-i --in-place") {
		a.raise(prompts.Write, "edits a file in place")
		a.writeAll(files, prompts.Write)
	}
}

// awkReachesOut matches every way in which an awk program reaches beyond its input and output.
var awkReachesOut = lazy.Regexp(`(?s)system|getline|extension|ARG[CV]|ENVIRON|SYMTAB|PROCINFO|[@|]|\\\n|print.*>`)

func (a *analysis) awk(args []word) {
	p := a.wrapped(args, "-F= -v=")
	if len(p.operands) == 0 {
		return
	}
	program := p.operands[0]
	if !program.literal() || awkReachesOut().MatchString(strings.ReplaceAll(program.text, " || ", " ")) {
		a.unclear(unknownScript)
		a.mention(args)
	}
	if strings.Contains(program.text, "ENVIRON") {
		a.raise(prompts.Credential, readsEnvironment)
	}
	a.read(p.operands[1:]...)
}

var (
	jqEnvironment = lazy.Regexp(`(?:^|[^.\w]|\d\.|\.\.)env\b|ENV`)
	jqModules     = lazy.Regexp(`\b(?:import|include|modulemeta)\b`)
)

func (a *analysis) jq(args []word) {
	p := a.strict("jq", args)
	if len(p.operands) == 0 {
		return
	}
	program := p.operands[0]
	if !program.literal() || jqModules().MatchString(program.text) {
		a.unclear(unknownScript)
	}
	if jqEnvironment().MatchString(program.text) {
		a.raise(prompts.Credential, readsEnvironment)
	}
	a.read(p.operands[1:]...)
}
