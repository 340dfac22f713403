package prompts

import (
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	celtypes "cel.dev/cel-go/common/types"
)

// neverHolds evaluates a condition with every variable unknown.
func neverHolds(env *cel.Env, checked *cel.Ast) bool {
	program, err := env.Program(checked, cel.CostLimit(maxCost), cel.EvalOptions(cel.OptPartialEval))
	if err != nil {
		return false
	}
	result, _, _ := program.Eval(env.UnknownVars())
	return result == celtypes.False
}

// checkArguments refuses args.name where none of the tools has such an argument.
func (c *compiler) checkArguments(checked *cel.Ast, tools map[string]*Tool, at Position) {
	for _, node := range ast.MatchDescendants(ast.NavigateAST(checked.NativeRep()), ast.KindMatcher(ast.SelectKind)) {
		selection := node.AsSelect()
		if operand := selection.Operand(); operand.Kind() != ast.IdentKind || operand.AsIdent() != "args" {
			continue
		}
		declared := len(tools) == 0
		for _, tool := range tools {
			declared = declared || tool.declares()(selection.FieldName())
		}
		if !declared {
			c.errorf(at, "the condition reads args.%s, which none of its tools has", selection.FieldName())
		}
	}
}

// checkWords finds a misspelt word in a test such as `"privat" in classes`, which could never hold.
func (c *compiler) checkWords(checked *cel.Ast, at Position) {
	classes := strings.Fields("public internal private secret")
	known := map[string][]string{
		"facts": c.facts, "classes": classes, ".class": classes,
		".origin": strings.Fields("user trusted untrusted model"),
		".role":   strings.Fields("destination amount resource path command content"),
	}
	for _, effect := range Effects {
		known["effect"] = append(known["effect"], string(effect))
	}
	for _, node := range ast.MatchDescendants(ast.NavigateAST(checked.NativeRep()), ast.KindMatcher(ast.CallKind)) {
		call := node.AsCall()
		if !slices.Contains([]string{operators.In, operators.Equals, operators.NotEquals}, call.FunctionName()) {
			continue
		}
		for i, side := range call.Args() {
			word, _ := side.AsLiteral().(celtypes.String)
			words := known[subjectOf(checked, call.Args()[1-i])]
			if word != "" && len(words) > 0 && !slices.Contains(words, string(word)) {
				c.warnf(at, "dead test: %q is none of %s", string(word), strings.Join(words, ", "))
			}
		}
	}
}

// subjectOf names a variable, or a field of a Value as ".field".
func subjectOf(checked *cel.Ast, e ast.Expr) string {
	if e.Kind() == ast.SelectKind && checked.NativeRep().GetType(e.AsSelect().Operand().ID()).TypeName() == valueType {
		return "." + e.AsSelect().FieldName()
	}
	return e.AsIdent()
}
