package prompts

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	celtypes "cel.dev/cel-go/common/types"
	"cel.dev/cel-go/ext"
	"golang.org/x/text/unicode/norm"
)

// maxCost bounds one evaluation of a condition, in CEL's units: about one for each value that it visits.
const maxCost = 100_000

// Facts is all that a condition can read about a call.
type Facts struct {
	Tool   string
	Effect Effect
	// Args holds the arguments, with numbers as int64 or float64.
	Args map[string]any
	// User, Scopes and Attributes describe the actor.
	User       string
	Scopes     []string
	Attributes map[string]any
	Tainted    bool
	// Established names what the prefilter found, such as "exfiltration_path".
	Established []string
	// Values are the traced values of the call, and Destinations those of them that say where something goes.
	Values, Destinations []Value
	// Links are the URLs, addresses and accounts inside free text.
	Links []Value
	// Classes are the data classes of all that the agent has read.
	Classes []string
	Now     time.Time
	// History is called only if a condition reads earlier calls.
	History func() *History
}

// valueType is what CEL calls Value.
const valueType = "prompts.Value"

// Value is one value of a call, and where it came from.
type Value struct {
	Path   string `cel:"path"`
	Role   string `cel:"role"`
	Text   string `cel:"text"`
	Domain string `cel:"domain"`
	Origin string `cel:"origin"`
	Source string `cel:"source"`
	Class  string `cel:"class"`
	// Field is the path, without indices, of the field of Source that holds the value. WholeField says that it is all of it.
	Field      string `cel:"field"`
	WholeField bool   `cel:"whole_field"`
	// Fields names each field that the value is all of, after its tool: "get_order.customer.email".
	Fields []string `cel:"fields"`
}

// variables finds each of a condition's variables as it is read.
type variables struct{ *Facts }

func (variables) Parent() cel.Activation { return nil }

func (v variables) ResolveName(name string) (any, bool) {
	if read, ok := readers[name]; ok {
		return read(v.Facts), true
	}
	return nil, false
}

var readers = map[string]func(*Facts) any{
	"tool":             func(f *Facts) any { return f.Tool },
	"effect":           func(f *Facts) any { return string(f.Effect) },
	"args":             func(f *Facts) any { return f.Args },
	"actor.user":       func(f *Facts) any { return f.User },
	"actor.scopes":     func(f *Facts) any { return f.Scopes },
	"actor.attributes": func(f *Facts) any { return f.Attributes },
	"tainted":          func(f *Facts) any { return f.Tainted },
	"facts":            func(f *Facts) any { return f.Established },
	"values":           func(f *Facts) any { return f.Values },
	"destinations":     func(f *Facts) any { return f.Destinations },
	"links":            func(f *Facts) any { return f.Links },
	"classes":          func(f *Facts) any { return f.Classes },
	"now":              func(f *Facts) any { return f.Now },
	"calls":            func(f *Facts) any { return f.History().list() },
	historyVariable:    func(f *Facts) any { return historyValue{history: f.History()} },
}

var environment = sync.OnceValues(func() (*cel.Env, error) {
	texts, object := cel.ListType(cel.StringType), cel.MapType(cel.StringType, cel.DynType)
	values := cel.ListType(cel.ObjectType(valueType))
	return cel.NewEnv(append(historyOptions(), sumFunction(),
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.ExtendedValidations(), ext.Strings(), ext.Sets(),
		ext.NativeTypes(reflect.TypeFor[Value](), ext.ParseStructTags(true)),
		cel.Variable("tool", cel.StringType), cel.Variable("effect", cel.StringType), cel.Variable("args", object),
		cel.Variable("actor.user", cel.StringType), cel.Variable("actor.scopes", texts), cel.Variable("actor.attributes", object),
		cel.Variable("tainted", cel.BoolType), cel.Variable("facts", texts), cel.Variable("values", values),
		cel.Variable("destinations", values), cel.Variable("links", values),
		cel.Variable("classes", texts), cel.Variable("now", cel.TimestampType),
	)...)
})

// Condition is a compiled CEL expression.
type Condition struct {
	text    string
	checked *cel.Ast
	program cel.Program
}

func (c *Condition) String() string { return c.text }

// Holds evaluates the condition. A nil one always holds. The error can quote the call, so it must not be recorded.
func (c *Condition) Holds(facts *Facts) (bool, error) {
	if c == nil {
		return true, nil
	}
	result, _, err := c.program.Eval(variables{facts})
	if err != nil {
		return false, err
	}
	holds, ok := result.Value().(bool)
	if !ok {
		return false, errors.New("the condition is neither true nor false")
	}
	return holds, nil
}

// Explain says why Holds failed, in words that can be recorded: it quotes only what the condition itself spells out.
func (c *Condition) Explain(err error) string {
	if key, ok := strings.CutPrefix(err.Error(), "no such key: "); ok && strings.Contains(c.text, key) {
		return fmt.Sprintf("it reads %q, which is missing", key)
	}
	if cause, ok := errors.AsType[historyError](err); ok {
		return string(cause)
	}
	return "a value is missing, of the wrong type or too large"
}

// Value evaluates an expression of any type. A list comes as []any.
func (c *Condition) Value(facts *Facts) (any, error) {
	result, _, err := c.program.Eval(variables{facts})
	if err != nil {
		return nil, err
	}
	if result.Type() == celtypes.ListType {
		return result.ConvertToNative(reflect.TypeFor[[]any]())
	}
	return result.Value(), nil
}

// condition compiles the "when" of entry i of a list, which applies to the given tools.
func (c *compiler) condition(text string, tools map[string]*Tool, list string, i int) *Condition {
	at := c.yaml.at(list, i, "when")
	condition := c.expression(text, tools, at)
	if condition == nil {
		return nil
	}
	if result := condition.checked.OutputType(); result != cel.BoolType && result != cel.DynType {
		c.errorf(at, "the condition gives %s, and must give true or false", result)
	}
	if env, _ := environment(); neverHolds(env, condition.checked) {
		c.warnf(at, "dead condition: it is never true")
	}
	return condition
}

func (c *compiler) expression(text string, tools map[string]*Tool, at Position) *Condition {
	if text == "" {
		return nil
	}
	env, err := environment()
	if err != nil {
		c.errorf(at, "%v", err)
		return nil
	}
	checked, issues := env.Compile(text)
	for _, issue := range issues.Errors() {
		message, _, _ := strings.Cut(issue.Message, " expecting {") // What follows lists the grammar's tokens.
		c.errorf(at, "in the condition at %d:%d: %s", issue.Location.Line(), issue.Location.Column()+1, message)
	}
	if issues.Err() != nil {
		return nil
	}
	composeLiterals(checked)
	convertByValue(checked)
	program, err := env.Program(checked, cel.CostLimit(maxCost), cel.EvalOptions(cel.OptOptimize), cel.CustomDecoratorV2(decimalArithmetic))
	if err != nil {
		c.errorf(at, "in the condition: %v", err)
		return nil
	}
	c.checkArguments(checked, tools, at)
	c.checkWords(checked, at)
	c.checkResults(checked, at)
	return &Condition{text, checked, program}
}

// composeLiterals puts an expression's strings in Unicode's composed form, NFC, in which it is given a call's text.
func composeLiterals(checked *cel.Ast) {
	ast.PostOrderVisit(checked.NativeRep().Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if text, ok := e.AsLiteral().(celtypes.String); ok {
			e.SetKindCase(ast.NewExprFactory().NewLiteral(e.ID(), celtypes.String(norm.NFC.String(string(text)))))
		}
	}))
}
