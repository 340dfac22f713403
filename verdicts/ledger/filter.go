package ledger

import (
	"fmt"
	"strings"
)

// filter builds the WHERE clause of a search. Its text depends on which fields are set, never on their values.
type filter struct {
	conditions []string
	args       []any
}

// arg adds an argument and returns its placeholder.
func (f *filter) arg(value any) string {
	if text, ok := value.(string); ok {
		value = storable(text)
	}
	f.args = append(f.args, value)
	return fmt.Sprintf("$%d", len(f.args))
}

func (f *filter) and(condition string) { f.conditions = append(f.conditions, condition) }

// equal requires a value of a column, unless the value is empty.
func (f *filter) equal(column, value string) {
	if value != "" {
		f.and(column + " = " + f.arg(value))
	}
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)

// like returns the condition that a text occurs in an expression, in any letter case.
func (f *filter) like(expression, text string) string {
	return fmt.Sprintf(`LOWER(%s) LIKE LOWER(%s) ESCAPE '\'`, expression, f.arg("%"+likeEscaper.Replace(text)+"%"))
}

func (f *filter) where() string { return " WHERE " + strings.Join(f.conditions, " AND ") }
