package shell

import "strings"

// options lists what a program may be given, separated by spaces. "-x" and "--long" take no value, or only one joined
// with "="; "-x=" and "--long=" need one. "-#" stands for a number, and "*" for any other option without a value.
// Abbreviated long options are not listed, and so are never accepted.
type options string

// parsed is a program's arguments, sorted as getopt would.
type parsed struct {
	given    map[string][]word
	operands []word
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
				p.given[name] = append(p.given[name], args[i])
				// A value that turns into several words spills over into the operands.
				if !args[i].literal() {
					p.operands = append(p.operands, args[i])
					p.unlisted = p.unlisted || !anything && a.mayBeOption(args[i])
				}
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

// option records one long option or cluster of short ones, and says whether the next argument is its value.
func (p *parsed) option(arg word, allowed string, anything bool) (name string, needsValue bool) {
	if strings.HasPrefix(arg.text, "--") {
		name, value, joined := strings.Cut(arg.text, "=")
		valued := listed(allowed, name+"=")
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
		if listed(allowed, name+"=") {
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
		return !w.found
	}
	if !w.glob || strings.IndexAny(w.text, "*?[") != 0 {
		return false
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

// strict parses the arguments of a program that some options turn into a writer or a launcher.
func (a *analysis) strict(args []word, allowed options) parsed {
	p := a.parse(args, allowed, false)
	if p.unlisted {
		a.unclear("gives a program an option that is not known to be harmless")
		a.mention(args)
	}
	return p
}
