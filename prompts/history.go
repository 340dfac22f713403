package prompts

import (
	"reflect"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	celtypes "cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// History is the calls that came before the proposed one. Nothing in it is parsed until a condition asks.
type History struct {
	// Calls is in the order in which they were made.
	Calls []EarlierCall
	// Partial says that some calls may be missing.
	Partial bool
}

// EarlierCall is one call of a History.
type EarlierCall struct {
	Tool string
	Args func() map[string]any
	// Result gives what the tool returned as data, or nil if that is prose or missing.
	Result func() any
}

// historyError says why a History cannot answer. It never quotes a call.
type historyError string

func (e historyError) Error() string { return string(e) }

// result(tool, args) is a macro for resultFunction(historyVariable, tool, args), since a function cannot read
// variables. No condition can spell either name.
const historyVariable, resultFunction = "@history", "@result_of"

var historyType = cel.OpaqueType("history")

func historyOptions() []cel.EnvOption {
	expand := func(f cel.MacroExprFactory, _ ast.Expr, args []ast.Expr) (ast.Expr, *common.Error) {
		if len(args) == 1 {
			args = append(args, f.NewMap())
		}
		return f.NewCall(resultFunction, f.NewIdent(historyVariable), args[0], args[1]), nil
	}
	object := cel.MapType(cel.StringType, cel.DynType)
	return []cel.EnvOption{
		cel.Variable("calls", cel.ListType(object)), cel.Variable(historyVariable, historyType),
		cel.Macros(cel.GlobalMacro("result", 1, expand), cel.GlobalMacro("result", 2, expand)),
		cel.Function(resultFunction, cel.Overload("result_of", []*cel.Type{historyType, cel.StringType, object}, cel.DynType,
			cel.FunctionBinding(func(args ...ref.Val) ref.Val {
				return args[0].Value().(*History).result(args[1].Value().(string), args[2].(traits.Mapper))
			}))),
	}
}

// result returns what the tool last returned for the wanted arguments. If calls with different arguments match, it
// fails: otherwise whoever steers the agent could choose which record a rule reads.
func (h *History) result(tool string, wanted traits.Mapper) ref.Val {
	var last *EarlierCall
	for i := range h.Calls {
		call := &h.Calls[i]
		if call.Tool != tool || !hasArguments(call.Args(), wanted) {
			continue
		}
		if last != nil && !reflect.DeepEqual(last.Args(), call.Args()) {
			return celtypes.WrapErr(historyError("it reads a result, and several different calls match"))
		}
		last = call
	}
	if last == nil || last.Result() == nil {
		return celtypes.WrapErr(historyError("it reads a result, and no matching call has returned data"))
	}
	return celtypes.DefaultTypeAdapter.NativeToValue(last.Result())
}

// hasArguments takes 7 and "7" for the same value, as the tools of one API often do.
func hasArguments(args map[string]any, wanted traits.Mapper) bool {
	for keys := wanted.Iterator(); keys.HasNext() == celtypes.True; {
		key := keys.Next()
		name, _ := key.Value().(string)
		given, ok := args[name]
		if !ok {
			return false
		}
		got, want := celtypes.DefaultTypeAdapter.NativeToValue(given), wanted.Get(key)
		if got.Equal(want) != celtypes.True && got.ConvertToType(cel.StringType).Equal(want.ConvertToType(cel.StringType)) != celtypes.True {
			return false
		}
	}
	return true
}

// list gives the variable "calls". A part of the history would make a count or a sum too low, so it gives none.
func (h *History) list() ref.Val {
	if h.Partial {
		return celtypes.WrapErr(historyError("it reads the earlier calls, and part of the history is missing"))
	}
	calls := make([]ref.Val, len(h.Calls))
	for i, call := range h.Calls {
		calls[i] = lazyCall{celtypes.NewStringInterfaceMap(celtypes.DefaultTypeAdapter, map[string]any{"tool": call.Tool}), call}
	}
	return celtypes.NewRefValList(celtypes.DefaultTypeAdapter, calls)
}

// lazyCall is an item of "calls": a map that parses its args and its result when they are looked up.
type lazyCall struct {
	traits.Mapper
	call EarlierCall
}

func (c lazyCall) Find(key ref.Val) (ref.Val, bool) {
	switch key {
	case celtypes.String("args"):
		return celtypes.DefaultTypeAdapter.NativeToValue(c.call.Args()), true
	case celtypes.String("result"):
		result := c.call.Result()
		return celtypes.DefaultTypeAdapter.NativeToValue(result), result != nil
	}
	return c.Mapper.Find(key)
}

func (c lazyCall) Get(key ref.Val) ref.Val {
	if value, found := c.Find(key); found {
		return value
	}
	return celtypes.NewErr("no such key: %v", key)
}

func (c lazyCall) Contains(key ref.Val) ref.Val {
	_, found := c.Find(key)
	return celtypes.Bool(found)
}

// historyValue carries a History through CEL to resultFunction, which is all that is ever given it.
type historyValue struct {
	celtypes.Null
	history *History
}

func (v historyValue) Type() ref.Type { return historyType }
func (v historyValue) Value() any     { return v.history }

// checkResults refuses result("tool", {"argument": …}) where the policy has no such tool or argument.
func (c *compiler) checkResults(checked *cel.Ast, at Position) {
	for _, node := range ast.MatchDescendants(ast.NavigateAST(checked.NativeRep()), ast.FunctionMatcher(resultFunction)) {
		args := node.AsCall().Args()
		name, literal := args[1].AsLiteral().(celtypes.String)
		tool, declared := c.policy.Tools[string(name)]
		if !declared {
			if literal {
				c.errorf(at, "the condition reads a result of %s, which is none of the policy's tools", name)
			}
			continue
		}
		for _, entry := range args[2].AsMap().Entries() {
			if key, ok := entry.AsMapEntry().Key().AsLiteral().(celtypes.String); ok && !tool.declares()(string(key)) {
				c.errorf(at, "the condition looks for a call of %s by %q, which is none of its arguments", name, key)
			}
		}
	}
}
