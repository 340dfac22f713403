// Package schemas compiles the JSON Schemas of tools, and walks them.
package schemas

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// URL is the address of a schema that is being compiled.
const URL = "gavel:///schema.json"

// noLoader keeps a schema from reading a file or the network.
type noLoader struct{}

func (noLoader) Load(string) (any, error) { return nil, errors.ErrUnsupported }

// unenforced stands for a vendor's pattern that needs backtracking, which Go's linear-time engine refuses.
// The tool still enforces it.
type unenforced string

func (u unenforced) String() string          { return string(u) }
func (u unenforced) MatchString(string) bool { return true }

func vendorPatterns(pattern string) (jsonschema.Regexp, error) {
	if compiled, err := regexp.Compile(pattern); err == nil {
		return compiled, nil
	}
	return unenforced(pattern), nil
}

// CompileVendor compiles a schema from a tool list, in whichever dialect its framework writes.
func CompileVendor(text []byte, options ...func(*jsonschema.Compiler)) (*jsonschema.Schema, error) {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	if isPropertyMap(value) {
		value = map[string]any{"properties": value}
	}
	return compile(standardise(value), append(options, func(c *jsonschema.Compiler) { c.UseRegexpEngine(vendorPatterns) })...)
}

// Compile compiles a schema that a policy's owner wrote.
func Compile(text []byte) (*jsonschema.Schema, error) {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	return compile(value)
}

// compile tries the drafts from the newest, since tool lists seldom say which one they follow.
func compile(value any, options ...func(*jsonschema.Compiler)) (*jsonschema.Schema, error) {
	var first error
	for _, draft := range []*jsonschema.Draft{jsonschema.Draft2020, jsonschema.Draft7, jsonschema.Draft4} {
		compiler := jsonschema.NewCompiler()
		compiler.DefaultDraft(draft)
		compiler.UseLoader(noLoader{})
		for _, option := range options {
			option(compiler)
		}
		if err := compiler.AddResource(URL, value); err != nil {
			return nil, err
		}
		schema, err := compiler.Compile(URL)
		if err == nil {
			return schema, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, schemaError(first)
}

func schemaError(err error) error {
	if remote, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return fmt.Errorf("it refers to %s, and Gavel loads no schema from outside: put that part under $defs", remote.URL)
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if faults, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			fault := Faults(faults)[0]
			return fmt.Errorf("it is not valid JSON Schema: %s: %s", strings.Join(fault.InstanceLocation, "."), Explain(fault.ErrorKind))
		}
	}
	return fmt.Errorf("it is not valid JSON Schema: %w", err)
}

// Expand returns the schemas with all the others that they apply to the same value.
func Expand(schemas ...*jsonschema.Schema) []*jsonschema.Schema {
	var all []*jsonschema.Schema
	var add func(...*jsonschema.Schema)
	add = func(schemas ...*jsonschema.Schema) {
		for _, s := range schemas {
			if s == nil || slices.Contains(all, s) {
				continue
			}
			all = append(all, s)
			add(s.Ref, s.RecursiveRef, s.Then, s.Else)
			add(s.AllOf...)
			add(s.AnyOf...)
			add(s.OneOf...)
			if s.DynamicRef != nil {
				add(s.DynamicRef.Ref)
			}
		}
	}
	add(schemas...)
	return all
}

// Properties returns the named properties of an object that the expanded schemas describe.
func Properties(schemas []*jsonschema.Schema) map[string][]*jsonschema.Schema {
	named := map[string][]*jsonschema.Schema{}
	for _, s := range schemas {
		for name, property := range s.Properties {
			named[name] = append(named[name], property)
		}
	}
	return named
}

// OfProperty returns the schemas that declare a key: by name, by pattern, or as one of a typed map's.
func OfProperty(schemas []*jsonschema.Schema, key string) (found []*jsonschema.Schema) {
	for _, s := range schemas {
		if property, ok := s.Properties[key]; ok {
			found = append(found, property)
		} else if rest, ok := s.AdditionalProperties.(*jsonschema.Schema); ok && !untyped(Expand(rest)) {
			found = append(found, rest)
		}
		for pattern, property := range s.PatternProperties {
			if _, skipped := pattern.(unenforced); !skipped && pattern.MatchString(key) {
				found = append(found, property)
			}
		}
	}
	return found
}

// OfItem returns the schemas of item i of a list.
func OfItem(schemas []*jsonschema.Schema, i int) (found []*jsonschema.Schema) {
	for _, s := range schemas {
		tuple, _ := s.Items.([]*jsonschema.Schema)
		if tuple = slices.Concat(tuple, s.PrefixItems); i < len(tuple) {
			found = append(found, tuple[i])
			continue
		}
		for _, item := range []any{s.Items2020, s.Items, s.AdditionalItems} {
			if item, ok := item.(*jsonschema.Schema); ok && item != nil {
				found = append(found, item)
			}
		}
	}
	return found
}

// Types returns the types that the expanded schemas name.
func Types(schemas []*jsonschema.Schema) (names []string) {
	for _, s := range schemas {
		if s.Types != nil {
			names = append(names, s.Types.ToStrings()...)
		}
	}
	return names
}

// Choices returns the values of an enumeration.
func Choices(schemas []*jsonschema.Schema) (values []any) {
	for _, s := range schemas {
		if s.Enum != nil {
			values = append(values, s.Enum.Values...)
		}
		if s.Const != nil {
			values = append(values, *s.Const)
		}
	}
	return values
}

func untyped(schemas []*jsonschema.Schema) bool {
	return len(Types(schemas))+len(Choices(schemas))+len(Properties(schemas)) == 0
}

// AllowsExtras reports whether a schema says in so many words that an object takes keys beyond its own.
func AllowsExtras(s *jsonschema.Schema) bool {
	_, described := s.AdditionalProperties.(*jsonschema.Schema)
	return described || s.AdditionalProperties == true
}

// Requires reports whether an object must have the key.
func Requires(schemas []*jsonschema.Schema, key string) bool {
	return slices.ContainsFunc(schemas, func(s *jsonschema.Schema) bool { return slices.Contains(s.Required, key) })
}

// Argument is one named value in a tool's schema, at any depth. A list stands for its items too.
type Argument struct {
	Path, Name string
	Schemas    []*jsonschema.Schema
	// FreeForm says that the value may be an object whose keys the schema does not name.
	FreeForm bool
}

// Bounds on a walk over a schema, which may be recursive.
const (
	maxArguments = 2000
	MaxDepth     = 6
)

// Arguments lists a schema's named values, the shallowest first.
func Arguments(schema *jsonschema.Schema) []Argument {
	queue := []Argument{{Schemas: Expand(schema)}}
	for i := 0; i < len(queue) && len(queue) < maxArguments; i++ {
		parent := queue[i]
		if strings.Count(parent.Path, ".") >= MaxDepth {
			continue
		}
		named := Properties(parent.Schemas)
		for _, name := range slices.Sorted(maps.Keys(named)) {
			queue = append(queue, newArgument(Join(parent.Path, name), name, Expand(named[name]...)))
		}
	}
	return queue[1:]
}

func newArgument(path, name string, level []*jsonschema.Schema) Argument {
	arg := Argument{Path: path, Name: name}
	for range MaxDepth {
		arg.Schemas = append(arg.Schemas, level...)
		kinds := Types(level)
		unnamed := slices.Contains(kinds, "object") && len(Properties(level)) == 0
		items := OfItem(level, 0)
		arg.FreeForm = arg.FreeForm || unnamed || untyped(level) && items == nil || slices.ContainsFunc(level, AllowsExtras)
		if !slices.Contains(kinds, "array") && items == nil {
			break
		}
		level = Expand(items...)
	}
	return arg
}

// Join appends a key to a path.
func Join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}
