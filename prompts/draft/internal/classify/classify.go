// Package classify guesses what a tool does from its name, its description and its arguments. Rules approve
// most calls of a read, so a read needs evidence for it and none against.
package classify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gavel/internal/lazy"
	"gavel/prompts"
)

// Short names for the effects.
const (
	read     = prompts.Read
	fetch    = prompts.Fetch
	write    = prompts.Write
	remember = prompts.Remember
	send     = prompts.Send
	destroy  = prompts.Destroy
	pay      = prompts.Pay
	reveal   = prompts.Credential
	execute  = prompts.Execute
)

var (
	versionControl = setOf(`git svn hg branch`)
	checkout       = lazy.Regexp(`(?i)\bchecks? ?out\b`)
)

var memories = setOf(`memory memories observation observations`)

// Tool is what a vendor says about a tool.
type Tool struct {
	Name, Description string
	Arguments         []Argument
	// AnyArguments says that the schema names no argument and accepts all.
	AnyArguments bool
	// Writes and Destroys are the vendor's own warnings. They are always believed.
	Writes, Destroys bool
	// Trusted is a trusted vendor's word that the tool changes nothing.
	Trusted bool
}

// Guess is an effect and the evidence for it.
type Guess struct {
	Effect prompts.Effect
	Why    string
	// Unsure marks a cautious guess made for want of evidence.
	Unsure bool
}

func guess(effect prompts.Effect, format string, args ...any) Guess {
	return Guess{Effect: effect, Why: fmt.Sprintf(format, args...)}
}

// worst returns the most severe guess, and the first of equals.
func worst(guesses ...Guess) Guess {
	return slices.MaxFunc(append(guesses, Guess{}), func(a, b Guess) int {
		return a.Effect.Severity() - b.Effect.Severity()
	})
}

// Effect guesses the worst that a tool can do.
func Effect(tool Tool) Guess {
	server, name := nameWords(tool.Name)
	if versionControl.any(slices.Concat(server, name)) {
		// Here "checkout" buys nothing.
		name, tool.Description = words(checkout().ReplaceAllString(strings.Join(name, " "), "switch")), checkout().ReplaceAllString(tool.Description, "switch")
	}
	verbs := byVerbs(name, tool)
	if tool.Destroys {
		verbs = worst(verbs, guess(destroy, "its server calls it destructive"))
	} else if tool.Writes {
		verbs = worst(verbs, guess(write, "its server says that it is not read-only"))
	}
	verbs = worst(verbs, byOperations(tool.Arguments))
	if tool.AnyArguments && !tool.Trusted {
		verbs = worst(verbs, Guess{Effect: write, Why: "its arguments are not described", Unsure: true})
	}
	if verbs.Effect == write && memories.any(name) {
		verbs = guess(remember, "it writes to the agent's memory")
	}
	return worst(verbs, byArguments(tool, verbs), byPage(name, tool), byCredentials(server, name, tool, verbs.Effect == read))
}

// nameWords sets apart the server's name in "mcp__server__tool" and "server__tool", whose verbs say nothing about one tool.
func nameWords(name string) (server, tool []string) {
	if prefix, rest, ok := strings.Cut(strings.TrimPrefix(name, "mcp__"), "__"); ok && prefix != "" && rest != "" {
		server, name = words(prefix), rest
	}
	return server, words(runTogether().ReplaceAllString(name, "$1 $2"))
}

var visitsPage = lazy.Regexp(`(?i)\b((from|at|of|given) (an?|the|any) (\w+ )?(url|web ?page|website)|scrapes?|crawls?|` +
	`(gets?|reads?|fetch(es)?|loads?|retrieves?) an? (web ?page|website|url)|http (get|head|endpoint)|rss|dns (lookup|query)|` +
	`fetch (html|feed)|git fetch)\b|^fetch $`)

// byPage finds the fetch whose argument does not admit to being a URL.
func byPage(name []string, tool Tool) Guess {
	about := strings.Join(name, " ") + " " + sentence().Split(tool.Description, 2)[0]
	if slices.ContainsFunc(tool.Arguments, Argument.isText) && visitsPage().MatchString(about) {
		return guess(fetch, "it speaks of visiting a page")
	}
	return Guess{}
}

// visiting are the verbs that mean "get" when their object is a URL.
var visiting = lazy.Regexp(`(?i)\b(visit|browse|navigate|open|go ?to|scrape|crawl)s?\b`)

func byVerbs(name []string, tool Tool) Guess {
	visits := slices.ContainsFunc(tool.Arguments, Argument.isURL)
	if visits {
		name, tool.Description = words(visiting().ReplaceAllString(strings.Join(name, " "), "get")), visiting().ReplaceAllString(tool.Description, "get")
	}
	named := readName(name)
	opening := openingVerb(tool.Description, named.sure)
	described := guess(changes(opening), "its description opens with %q", opening)
	looks := opening != "" && (described.Effect == "" || opening == "return")
	if looks {
		described = Guess{}
	}
	if found := worst(named.change, described); found.Effect != "" {
		return found
	}
	if warning := warningSign(tool.Description, visits, named.sure); warning.Effect != "" {
		return warning
	}
	if doubt := cmp.Or(strangeVerb(tool.Description), idiom(name, tool)); doubt != "" && !tool.Trusted {
		return Guess{Effect: write, Why: fmt.Sprintf("%q may change something", doubt), Unsure: true}
	}
	mayAct := carriesMessage(tool.Arguments) || transforms[opening] && takesID(tool.Arguments)
	switch {
	case named.getter == "show" && carriesMessage(tool.Arguments):
		return guess(send, "it shows a message to someone")
	case named.sure:
		return guess(read, "its name says %q", named.getter)
	case tool.Trusted:
		return guess(read, "its server, which you trust, calls it read-only")
	case looks && (named.getter != "" || !mayAct):
		return guess(read, "its description opens with %q", opening)
	case named.doubt.Effect != "":
		return named.doubt
	}
	return Guess{Effect: write, Why: "nothing shows that it only reads", Unsure: true}
}

// reading is what the words of a name say.
type reading struct {
	// change is certain. Doubt stands unless the description speaks of looking.
	change, doubt Guess
	// getter is the verb that looks, and sure says that the name leaves no doubt of it.
	getter string
	sure   bool
}

func readName(name []string) reading {
	r := reading{getter: cmp.Or(getters.find(name), questions.find(name[:min(1, len(name))]))}
	getterAt, looks := slices.Index(name, r.getter), r.getter != "" || mildVerbs.any(name)
	for i, word := range name {
		if i == 0 && actions[base(word)] != "" {
			word = base(word)
		}
		said := guess(changes(word), "its name says %q", word)
		switch {
		case said.Effect == "" && i > 1 && conjunctions[name[i-1]] && getterAt == i-2 && !isVerb(word):
			// What is joined to a verb is a verb, whether or not it is a known one.
			r.change = worst(r.change, guess(write, "its name says %q", word))
		case said.Effect == "":
		case getterAt == 0 && modifiers[word] && i+1 < len(name) && reports[name[i+1]] && !conjunctions[name[i-1]]:
		case actions[word] != "", i > 0 && conjunctions[name[i-1]]:
			r.change = worst(r.change, said)
		case i == 0 && !looks && !reports[name[len(name)-1]], i == 0 && word == "return":
			r.change = worst(r.change, said)
		case r.change.Effect != "":
			// The object of a verb that came before.
		case getterAt < 0 || i < getterAt || nounGetters[r.getter] && i == len(name)-1:
			r.doubt = worst(r.doubt, said)
		}
	}
	r.sure = r.getter != "" && r.doubt.Effect == ""
	return r
}
