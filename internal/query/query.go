// Package query recognises text in a query language, and proves of SQL and GraphQL that they only read.
package query

import (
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
