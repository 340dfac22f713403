package shell

import "strings"

// options lists what a program may be given, separated by spaces. "-x" and "--long" take no value, or only one joined
// with "="; "-x=" and "--long=" need one, and with "=-" it may begin with a dash. "-#" stands for a number, and "*" for
// any other option without a value. Abbreviated long options are not listed, and so are never accepted.
type options string

// parsed is a program's arguments, sorted as getopt would.
type parsed struct {
	given    map[string][]word
	operands []word
	// late holds the values of options that follow an operand. BSD's programs take those for operands too.
	late []word
	// spilled counts the operands that are an option's value too, and so may be no operand at all.
	spilled int
	// unlisted says that some argument is, or may become, an option that is not on the list.
	unlisted bool
}

// values returns the values of the named options.
func (p parsed) values(names string) []word {
	var values []word
	for name := range strings.SplitSeq(names, " ") {
		values = append(values, p.given[name]...)
	}
	return values
}

func (p parsed) has(names string) bool { return len(p.values(names)) > 0 }

// parse sorts arguments into options and operands. With inOrder, options end at the first operand, as a wrapper's do.
func (a *analysis) parse(args []word, allowed options, inOrder bool) parsed {
	p := parsed{given: map[string][]word{}}
	anything := listed(string(allowed), "*")
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case arg.literal() && arg.text == "--":
			p.operands = append(p.operands, args[i+1:]...)
			return p
		case !arg.unknown && len(arg.text) > 1 && arg.text[0] == '-':
			name, needsValue := p.option(arg, string(allowed), anything)
			if needsValue && i+1 < len(args) {
				i++
				a.value(&p, name, args[i], allowed)
			}
		case inOrder:
			p.operands = append(p.operands, args[i:]...)
			return p
		default:
			p.operands = append(p.operands, arg)
			p.unlisted = p.unlisted || !anything && a.mayBeOption(arg)
		}
	}
	return p
}

// value records an option's value that is an argument of its own.
func (a *analysis) value(p *parsed, name string, value word, allowed options) {
	p.given[name] = append(p.given[name], value)
	if len(p.operands) > 0 {
		p.late = append(p.late, value)
	}
	// A program may not pair its arguments as we do: git takes some options out first, so that the values after them
	// shift. A value that could be an option, or vanish, is therefore never harmless.
	looksLikeOption := len(value.text) > 1 && value.text[0] == '-' && !digits(value.text[1:]) && !listed(string(allowed), name+"=-")
	if (looksLikeOption || value.commit || a.mayBeOption(value)) && !listed(string(allowed), "*") {
		p.unlisted = true
	}
	// A value that turns into several words spills over into the operands.
	if !value.literal() {
		p.operands = append(p.operands, value)
		p.spilled++
	}
}

func takesValue(allowed, name string) bool {
	return listed(allowed, name+"=") || listed(allowed, name+"=-")
}

// option records one long option or cluster of short ones, and says whether the next argument is its value.
func (p *parsed) option(arg word, allowed string, anything bool) (name string, needsValue bool) {
	if strings.HasPrefix(arg.text, "--") {
		name, value, joined := strings.Cut(arg.text, "=")
		valued := takesValue(allowed, name)
		if valued && !joined {
			return name, true
		}
		p.given[name] = append(p.given[name], arg.with(value))
		p.unlisted = p.unlisted || !valued && !listed(allowed, name) && !anything
		return name, false
	}
	if digits(arg.text[1:]) && listed(allowed, "-#") {
		return "", false
	}
	for i := 1; i < len(arg.text); i++ {
		name = "-" + arg.text[i:i+1]
		if takesValue(allowed, name) {
			if i == len(arg.text)-1 {
				return name, true
			}
			p.given[name] = append(p.given[name], arg.with(arg.text[i+1:]))
			p.unlisted = p.unlisted || arg.glob && !anything
			break
		}
		p.given[name] = []word{{}}
		if !anything && (name == "-#" || !listed(allowed, name)) {
			p.unlisted = true
			break
		}
	}
	return name, false
}

// mayBeOption reports whether an operand can begin with a dash when it runs, as * does beside a file named --output=x.
func (a *analysis) mayBeOption(w word) bool {
	if w.unknown {
		return !w.found && (!w.commit || strings.HasPrefix(w.text, "-"))
	}
	if !w.glob || strings.IndexAny(w.text, "*?[-") != 0 {
		return false
	}
	if w.dashed || w.text[0] == '-' {
		return true
	}
	for _, pattern := range a.locate(w) {
		matches, seen := a.look(pattern)
		for _, match := range matches {
			seen = seen && !strings.Contains(match, "/-")
		}
		if !seen {
			return true
		}
	}
	return false
}

const unknownOption = "gives a program an option that is not known to be harmless"

// strict parses the arguments of a program that has an entry in harmless.
func (a *analysis) strict(program string, args []word) parsed {
	p := a.parse(args, harmless[program], false)
	if p.unlisted {
		a.unclear(unknownOption)
		a.mention(args)
	}
	return p
}
