package prompts

import (
	"errors"
	"reflect"
	"strings"
	"sync"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/ext"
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

func (f *Facts) variables() map[string]any {
	return map[string]any{
		"tool": f.Tool, "effect": string(f.Effect), "args": f.Args,
		"actor.user": f.User, "actor.scopes": f.Scopes, "actor.attributes": f.Attributes,
		"tainted": f.Tainted, "facts": f.Established, "values": f.Values, "destinations": f.Destinations,
		"links": f.Links, "classes": f.Classes, "now": f.Now,
	}
}

var environment = sync.OnceValues(func() (*cel.Env, error) {
	texts, object := cel.ListType(cel.StringType), cel.MapType(cel.StringType, cel.DynType)
	values := cel.ListType(cel.ObjectType(valueType))
	return cel.NewEnv(
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.ExtendedValidations(), ext.Strings(), ext.Sets(),
		ext.NativeTypes(reflect.TypeFor[Value](), ext.ParseStructTags(true)),
		cel.Variable("tool", cel.StringType), cel.Variable("effect", cel.StringType), cel.Variable("args", object),
		cel.Variable("actor.user", cel.StringType), cel.Variable("actor.scopes", texts), cel.Variable("actor.attributes", object),
		cel.Variable("tainted", cel.BoolType), cel.Variable("facts", texts), cel.Variable("values", values),
		cel.Variable("destinations", values), cel.Variable("links", values),
		cel.Variable("classes", texts), cel.Variable("now", cel.TimestampType),
	)
})

// Condition is a compiled CEL expression.
type Condition struct {
	text    string
	program cel.Program
}

func (c *Condition) String() string { return c.text }

// Holds evaluates the condition. A nil one always holds. The error can quote the call, so it must not be recorded.
func (c *Condition) Holds(facts *Facts) (bool, error) {
	if c == nil {
		return true, nil
	}
	result, _, err := c.program.Eval(facts.variables())
	if err != nil {
		return false, err
	}
	holds, ok := result.Value().(bool)
	if !ok {
		return false, errors.New("the condition is neither true nor false")
	}
	return holds, nil
}

// condition compiles the "when" of entry i of a list, which applies to the given tools.
func (c *compiler) condition(text string, tools map[string]*Tool, list string, i int) *Condition {
	if text == "" {
		return nil
	}
	at := c.yaml.at(list, i, "when")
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
	if result := checked.OutputType(); result != cel.BoolType && result != cel.DynType {
		c.errorf(at, "the condition gives %s, and must give true or false", result)
	}
	program, err := env.Program(checked, cel.CostLimit(maxCost), cel.EvalOptions(cel.OptOptimize))
	if err != nil {
		c.errorf(at, "in the condition: %v", err)
		return nil
	}
	if neverHolds(env, checked) {
		c.warnf(at, "dead condition: it is never true")
	}
	c.checkArguments(checked, tools, at)
	c.checkWords(checked, at)
	return &Condition{text, program}
}
