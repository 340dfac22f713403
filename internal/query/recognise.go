package query

import (
	"strings"

	"gavel/internal/lazy"
)

// verbs open a statement of SQL, Cypher, SPARQL or GraphQL, or one of Redis's commands.
const verbs = `select|with|insert|update|delete|merge|upsert|replace|drop|create|alter|truncate|rename|grant|revoke|call|exec|execute|do|copy|load|` +
	`attach|detach|vacuum|pragma|set|begin|declare|explain|lock|refresh|reindex|kill|shutdown|use|match|optional|unwind|foreach|remove|` +
	`prefix|clear|mutation|subscription|query|del|flushall|flushdb|eval`

var (
	// opening matches the start of a statement: at the start of the text or after a semicolon, and past any comments.
	opening = lazy.Regexp(`(?is)(?:^|;)(?:[\s(]|/\*.*?\*/|/\*!\d*|(?:--|#|//)[^\n]*\n)*(` + verbs + `)\b`)
	// grammar matches what follows a verb in a statement and seldom in a search: symbols, or the clause that it needs.
	grammar = lazy.Regexp(`(?is)[(){}=*;$]|^\s+(?:table|database|schema|index|view|user|role|function|procedure|trigger|graph|all|into)\s+\S|` +
		`\s(?:into|set|where|values)\s|\sfrom\s+\S+(?:\s+\w+)?\s*$|\sfrom\s.*\s(?:join|limit|order by|group by|using)\s|\son\s.*\s(?:to|from)\s`)
	// methodChain matches MongoDB's and Gremlin's queries.
	methodChain = lazy.Regexp(`^\s*(?:db|g)(?:\.\w+|\[[^\]]*\])+\s*\(`)

	languageName = lazy.Regexp(`(?i)sql|cypher|graphql|sparql|gremlin`)
	databaseName = lazy.Regexp(`(?i:database|postgres|mongo|redis|neo4j|snowflake|bigquery|clickhouse|warehouse|duckdb)|(?:^|[^A-Za-z])db|D[Bb]`)
	queryName    = lazy.Regexp(`(?i)(?:^q|query|queries|statements?|stmt|command|pipeline)$`)
)

// Suspect reports whether an argument may be run as a query, by its tool's name and its own or by its text. It is a
// guess, and serves only to ask for proof.
func Suspect(tool, argument, text string) bool {
	named := queryName().MatchString(argument) && (languageName().MatchString(tool) || databaseName().MatchString(tool))
	return named || languageName().MatchString(argument) || looksLikeStatement(text)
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
	return strings.Count(text, ";") >= maxOpenings || methodChain().MatchString(text)
}

// maxOpenings bounds the statements that are looked at. A text with room for more is suspect.
const maxOpenings = 8
