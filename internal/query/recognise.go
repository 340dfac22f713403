package query

import (
	"slices"
	"strings"

	"gavel/internal/lazy"
)

// verbs open a statement of SQL, Cypher, SPARQL or GraphQL, or one of Redis's commands.
const verbs = `select|with|insert|update|delete|merge|upsert|replace|drop|create|alter|truncate|rename|grant|revoke|call|exec|execute|do|copy|load|` +
	`attach|detach|vacuum|pragma|set|begin|declare|explain|lock|refresh|reindex|kill|shutdown|use|match|optional|unwind|foreach|remove|` +
	`analyze|optimize|backup|restore|comment|notify|reset|values|return|profile|fragment|prefix|clear|mutation|subscription|query|del|flushall|flushdb|eval`

var (
	// opening matches the start of a statement: at the start of the text or after a semicolon, and past any comments.
	opening = lazy.Regexp(`(?is)(?:^|;)(?:[\s\pZ\pC(.]|/\*.*?\*/|/\*!\d*|(?:--|#|//)[^\n]*\n)*(` + verbs + `)\b`)
	// grammar matches what follows a verb in a statement and seldom in a search: symbols, or the clause that it needs.
	grammar = lazy.Regexp(`(?is)[(){}=*;$]|^\s+(?:table|database|schema|index|view|user|role|function|procedure|trigger|graph|all|into)\s+\S|` +
		`\s(?:into|set|where|values)\s|\sfrom\s+\S+(?:\s+\w+)?\s*$|\sfrom\s.*\s(?:join|limit|order by|group by|using)\s|\son\s.*\s(?:to|from)\s`)
	// clause matches what marks a statement wherever it stands, as behind an unknown prefix or inside a filter.
	clause = lazy.Regexp(`(?i)\b(?:drop|truncate|alter)\s+(?:table|database|schema)\s+\S|\bdetach\s+delete\b|\b(?:match|merge|create)\s*\(\w*[:)]|` +
		`\bmutation\s*\w*\s*[({]|\(\s*select\s|\|\s*delete\b|(?-i:\b(?:DELETE\s+FROM|INSERT\s+INTO|UPDATE\s+\S+\s+SET)\s)`)
	// methodChain matches MongoDB's and Gremlin's queries.
	methodChain = lazy.Regexp(`^\s*(?:db|g)(?:\.\w+|\[[^\]]*\])+\s*\(`)
	// program matches, in what is called a query, a stage of a pipeline, a method's call, an operator in JSON or a loop.
	program = lazy.Regexp(`\s\|>?\s*[a-z]|^\s*[\w$]+\.[\w.]+\(.*\)[\s;]*$|[{,]\s*["']?\$\w+["']?\s*:|^\s*(?i:for\s+\w+\s+in\s.*\s(?:remove|update|insert|replace|upsert)\s)`)

	databaseName = lazy.Regexp(`(?i:database|redis|warehouse)|(?:^|[^A-Za-z])db|D[Bb]`)
)

var (
	languages  = strings.Fields("sql cypher graphql sparql gremlin")
	engineName = lazy.Regexp(`(?i)postgres|mongo|redis(?:\b|_)|neo4j|snowflake|bigquery|clickhouse|duckdb`)
	queryNames = strings.Fields("query queries statement statements stmt command pipeline")
)

func namesLanguage(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(languages, func(language string) bool { return strings.Contains(text, language) })
}

func namesQuery(name string) bool {
	name = strings.ToLower(name)
	return name == "q" || slices.ContainsFunc(queryNames, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// Argument is a value of a call, with what its tool says of itself.
type Argument struct{ Tool, Description, Name, Text string }

// MayBeQuery reports whether the tool may run the value as a query, by their names or by its text. It is a guess, and
// serves only to ask for proof.
func (a Argument) MayBeQuery() bool {
	if namesLanguage(a.Name) || len(a.Text) > maxLength {
		return true
	}
	if namesQuery(a.Name) {
		about := a.Tool + " " + a.Description
		if databaseName().MatchString(a.Tool) || namesLanguage(about) || engineName().MatchString(about) || program().MatchString(a.Text) {
			return true
		}
		// A plain search may be called a query too, or be said to search a database.
		mayRunQueries := strings.Contains(strings.ToLower(a.Tool), "query") || databaseName().MatchString(a.Description)
		if mayRunQueries && opening().MatchString(a.Text) {
			return true
		}
	}
	return looksLikeStatement(a.Text)
}

func looksLikeStatement(text string) bool {
	if !strings.ContainsAny(text, " \t\r\n({*;") {
		return false
	}
	for _, at := range opening().FindAllStringSubmatchIndex(text, maxOpenings) {
		verb, rest := text[at[2]:at[3]], text[at[3]:]
		if verb == strings.ToUpper(verb) || grammar().MatchString(rest) {
			return true
		}
	}
	return strings.Count(text, ";") >= maxOpenings || clause().MatchString(text) || methodChain().MatchString(text)
}

// maxOpenings bounds the statements that are looked at. A text with room for more is suspect.
const maxOpenings = 8
