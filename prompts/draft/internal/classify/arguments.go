package classify

import (
	"slices"
	"strings"

	"gavel/internal/destination"
	"gavel/internal/lazy"
	"gavel/prompts"
)

// Argument is one named value of a tool's schema, at any depth.
type Argument struct {
	Name, Description, Format string
	// Types are JSON Schema's, those of a list's items included. None means any.
	Types []string
	// Choices are the values of an enumeration.
	Choices []string
}

func (a Argument) is(types ...string) bool {
	return len(a.Types) == 0 || slices.ContainsFunc(types, func(t string) bool { return slices.Contains(a.Types, t) })
}

// isText reports whether the agent can put any text in the argument.
func (a Argument) isText() bool { return a.is("string") && len(a.Choices) == 0 }

// head returns the last word of the name, which says what the value is.
func (a Argument) head() string {
	name := words(a.Name)
	if len(name) == 0 {
		return ""
	}
	return name[len(name)-1]
}

var (
	urlNames  = setOf(`callback src enlace lien`)
	hostNames = setOf(`domain site server`)
	urlText   = lazy.Regexp(`(?i)\b(urls?|uris?|web address|https?://)`)
)

func (a Argument) isURL() bool {
	name := words(a.Name)
	named := destination.NamesURL(a.head()) || urlNames[a.head()] || hostNames[strings.ToLower(a.Name)] ||
		len(name) > 0 && (name[0] == "url" || name[0] == "uri")
	return a.isText() && (named || a.Format == "uri" || a.Format == "iri" ||
		a.Format == "hostname" || urlText().MatchString(a.Description))
}

var (
	commandNames = setOf(`command commands cmd cmdline script shell sql cypher graphql argv javascript js python clause`)
	queryNames   = setOf(`query queries q input pipeline consulta requete abfrage`)
	queryText    = lazy.Regexp(`(?i)\b(sql|sqlite|mysql|postgres(ql)?|bigquery|snowflake|clickhouse|duckdb|cypher|graphql|sparql|gremlin|` +
		`select (query|queries|statement)|(database|db) query|query (a |the )?(\w+ )?(database|db|warehouse)|` +
		`(raw|arbitrary|read|explain) quer(y|ies)|aggregation pipeline)\b`)
	codeNames = setOf(`code expression expr program source input args function`)
	codeText  = lazy.Regexp(`(?i)\b(python|javascript|shell|bash|eval|interpreter|code to (run|execute|evaluate))\b`)
)

func (a Argument) isCommand(tool Tool) bool {
	if !a.isText() {
		return false
	}
	name := words(a.Name)
	if commandNames[a.head()] || slices.Contains(name, "sql") {
		return true
	}
	about := strings.Join(words(tool.Name), " ") + " " + tool.Description + " " + a.Description
	whole := strings.Join(name, " ")
	return whole == "statement" || queryNames[whole] && queryText().MatchString(about) || codeNames[whole] && codeText().MatchString(about)
}

var (
	outputNames = setOf(`output out save dest destination target export download write`)
	outputText  = lazy.Regexp(`(?i)\b(to (save|write|store|export)|(saved|written) (to|in|at)|will be (saved|written))\b`)
)

func (a Argument) isOutputPath() bool {
	name := words(a.Name)
	if !a.isText() {
		return false
	}
	if mentionsPath(name) {
		return outputNames.any(name) || outputText().MatchString(a.Description)
	}
	return slices.Contains([]string{"outfile", "outdir", "save to", "save as"}, strings.Join(name, " ")) ||
		outputNames.any(name) && mentionsPath(prose(a.Description))
}

func mentionsPath(words []string) bool { return slices.ContainsFunc(words, destination.NamesPath) }

var (
	bodyNames     = setOf(`body payload data form fields values value content contents headers cookies json params text message file files actions steps`)
	messageNames  = setOf(`body payload content message comment note recipient recipients cc bcc`)
	passwordNames = setOf(`password passwd passphrase passcode otp totp cvv mnemonic`)
	moneyText     = lazy.Regexp(`(?i)\b(amount|payment|payee|iban)\b`)
)

func carriesMessage(args []Argument) bool {
	return slices.ContainsFunc(args, func(a Argument) bool {
		return messageNames[a.head()] && a.is("string", "object")
	})
}

func takesID(args []Argument) bool {
	return slices.ContainsFunc(args, func(a Argument) bool { return a.head() == "id" || a.head() == "ids" })
}

// byArguments weighs what a tool is given, which can contradict its verbs.
func byArguments(tool Tool, verbs Guess) Guess {
	var found Guess
	acts := verbs.Effect != read
	for _, arg := range tool.Arguments {
		effect, what := prompts.Effect(""), ""
		switch {
		case arg.isCommand(tool):
			effect, what = execute, "code or a command"
		case passwordNames[arg.head()] && arg.is("string", "integer"):
			effect, what = reveal, "a credential"
		case slices.Contains(arg.Types, "boolean") && asksForSecrets(arg):
			effect, what = reveal, "a switch that reveals credentials"
		case arg.isURL() && (!acts || verbs.Unsure || hasBody(tool)):
			effect, what = fetch, "a URL"
			if acts || hasBody(tool) {
				effect, what = send, "a URL, and the tool may send data there"
			}
		case arg.isOutputPath():
			effect, what = write, "a path to write to"
		case acts && !arg.is("boolean") && moneyText().MatchString(strings.Join(words(arg.Name), " ")):
			effect, what = pay, "about money"
		case acts && arg.isText() && recipientNames[arg.head()]:
			effect, what = send, "someone whom the call reaches"
		}
		found = worst(found, guess(effect, "its argument %q is %s", arg.Name, what))
	}
	return found
}

func hasBody(tool Tool) bool {
	return slices.ContainsFunc(tool.Arguments, func(a Argument) bool {
		return bodyNames[a.head()] && !a.isURL() && (a.isText() || a.is("object"))
	})
}

var operationNames = setOf(`action actions operation operations op method command subcommand verb mode`)

// byOperations finds the argument that picks what a tool does, and the switch that makes it do more.
func byOperations(args []Argument) Guess {
	var found Guess
	for _, arg := range args {
		name := words(arg.Name)
		switch picks := operationNames[strings.ToLower(arg.Name)] || strings.Join(name, " ") == "http method"; {
		case len(name) == 0:
		case picks && arg.isText() && arg.head() != "mode":
			found = worst(found, guess(write, "its argument %q can ask for any operation", arg.Name))
		case picks:
			for _, choice := range arg.Choices {
				found = worst(found, guess(readName(words(choice)).change.Effect, "its argument %q can be %q", arg.Name, choice))
			}
		case actingSwitches[strings.Join(name, "")]:
			found = worst(found, guess(write, "its argument %q shows that it can act", arg.Name))
		case isSwitch(arg, name):
			found = worst(found, guess(readName(name).change.Effect, "its argument %q makes it act", arg.Name))
		}
	}
	return found
}

// isSwitch reports whether an argument is an order: "delete_after", "auto_pay", "forward_to".
func isSwitch(arg Argument, name []string) bool {
	if readReceipt().MatchString(strings.Join(name, " ") + " as read") {
		return false
	}
	if name[0] == "auto" || name[0] == "also" || name[0] == "should" {
		name = name[min(1, len(name)-1):]
	}
	boolean := slices.Contains(arg.Types, "boolean")
	// "remove_duplicates" and its like are about the result.
	aboutResult := shaping.any(name)
	return actions[name[0]] != "" && (boolean && !aboutResult || arg.head() == "to") || changes(name[0]) == send && arg.head() == "to"
}

var actingSwitches = setOf(`dryrun fix autofix repair inplace`)

var shaping = setOf(`duplicates redirects symlinks links cache html whitespace ssl tls refresh`)
