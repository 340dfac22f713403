// Package query recognises text in a query language, and proves of SQL and GraphQL that they only read.
package query

import (
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
)

// maxLength bounds the work on one query. A longer one is not proved.
const maxLength = 16 << 10

// OnlyReads reports whether a parser proves that the text changes nothing. False proves nothing.
func OnlyReads(text string) bool {
	return len(text) <= maxLength && (isSelect(text) || isGraphQLQuery(text))
}

// isGraphQLQuery wants the keyword "query" or a bare selection, which the specification holds free of side effects.
func isGraphQLQuery(text string) bool {
	document, err := parser.ParseQuery(&ast.Source{Input: text})
	if err != nil {
		return false
	}
	for _, operation := range document.Operations {
		if operation.Operation != ast.Query {
			return false
		}
	}
	return len(document.Operations) > 0
}

// pureOperators are those of MongoDB's that only select, order and add up.
var pureOperators = strings.Fields(`eq ne gt gte lt lte in nin and or not nor exists type regex options all size elemMatch text search
	oid date match project sort limit skip count group unwind sum avg min max first last push`)

// UnderImpureOperator reports whether a path such as "pipeline.$out" leads into a query that is written as an object,
// through an operator that is not known only to read. An argument itself may be called "$top".
func UnderImpureOperator(path string) bool {
	return slices.ContainsFunc(strings.Split(path, ".")[1:], func(key string) bool {
		operator, is := strings.CutPrefix(key, "$")
		return is && !slices.Contains(pureOperators, operator)
	})
}
