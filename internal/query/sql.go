package query

import (
	"slices"
	"strings"

	"github.com/AfterShip/clickhouse-sql-parser/parser"

	"gavel/internal/lazy"
)

// maxBrackets bounds the nesting of brackets, over which the parser backtracks.
const maxBrackets = 8

// isSelect reports whether the text is one SELECT that calls only pure functions, in whichever dialect it runs.
func isSelect(text string) bool {
	if !isPortable(text) {
		return false
	}
	// The parser wants UNION to say ALL or DISTINCT, and an interval's unit outside its quotes.
	text = bareUnion().ReplaceAllString(quotedInterval().ReplaceAllString(text, "'"), "union all$1")
	statements, err := parser.NewParser(text).ParseStmts()
	if err != nil || len(statements) != 1 {
		return false
	}
	_, selects := statements[0].(*parser.SelectQuery)
	return selects && parser.Walk(statements[0], func(node parser.Expr) bool {
		switch node := node.(type) {
		case *parser.Ident: // Some engines open a file or a URL that is given as a table's name.
			return node.QuoteType != parser.SingleQuote
		case *parser.TableFunctionExpr: // PostgreSQL reads t.f as f(t) where t is a function's result.
			return false
		}
		return true
	})
}

var (
	bareUnion      = lazy.Regexp(`(?i)\bunion(\s+\(*\s*select\b)`)
	quotedInterval = lazy.Regexp(`(?i)\binterval\s+'`)
)

// portableToken matches what all dialects divide alike: a word, a string with no backslash, a plainly quoted name, or
// an operator.
var portableToken = lazy.Regexp("^(?:\\w+|'[^'\\\\]*'|\"[\\pL\\d_ ]+\"|`\\w+(?:[ .-]\\w+)*`|[(),.*+/%<>=!|:-])")

// isPortable reports whether the parser's reading of the text holds for every database. They differ in comments,
// escapes and quoting, in which words end a statement, and in what their functions do.
func isPortable(text string) bool {
	if text = strings.TrimRight(text, "; \t\r\n"); strings.Contains(text, "'''") {
		return false
	}
	var previous, earlier string
	depth := 0
	for text != "" {
		rest := strings.TrimLeft(text, " \t\r\n")
		written := portableToken().FindString(rest)
		token := strings.ToLower(written)
		adjoins := len(rest) == len(text)
		switch {
		case token == "", slices.Contains(changingWords, token):
			return false
		case adjoins && slices.Contains([]string{"--", "/*", "//"}, previous+token):
			return false
		case adjoins && token[0] == '\'' && isWord(previous):
			return false // A prefix, as in q'[…]'.
		case token == "." && previous == ")":
			return false // PostgreSQL reads (x).f as f(x).
		case token == "(":
			if depth++; depth > maxBrackets || isName(previous) && (earlier == "." || !slices.Contains(mayPrecedeBracket, previous)) {
				return false
			}
		case token == ")":
			depth--
		}
		text = rest[len(written):]
		previous, earlier = token, previous
	}
	return true
}

func isWord(token string) bool {
	return token != "" && (token[0] == '_' || 'a' <= token[0] && token[0] <= 'z' || '0' <= token[0] && token[0] <= '9')
}

func isName(token string) bool {
	return isWord(token) || token != "" && strings.Contains("\"`'", token[:1])
}

// changingWords can pass for a name in one dialect and change something in another. SQL Server needs no semicolon
// between statements, so there "SELECT 1 DELETE FROM t" is two.
var changingWords = strings.Fields(`into insert update delete merge drop create alter truncate grant revoke deny exec execute
	nextval shutdown checkpoint reconfigure revert setuser commit rollback`)

// mayPrecedeBracket are SQL's keywords and types that take brackets, and the built-in functions that only compute.
var mayPrecedeBracket = strings.Fields(`select distinct from join on using where and or not in exists any all some as by having union
	intersect except over filter when then else case between like cast
	char varchar decimal numeric
	count sum avg min max median stddev stddev_pop stddev_samp variance var_pop var_samp array_agg string_agg group_concat bool_and bool_or
	row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value nth_value
	coalesce nullif ifnull isnull nvl if iif greatest least
	abs ceil ceiling floor round trunc sign mod power pow sqrt exp ln log log10
	lower upper length len char_length trim ltrim rtrim substr substring left right replace concat concat_ws position instr strpos split_part
	date time datetime timestamp now extract date_trunc date_part datepart date_add date_sub dateadd datediff date_diff date_format
	year quarter month week day hour minute second strftime julianday to_char to_date curdate getdate current_date age
	json_extract json_value`)
