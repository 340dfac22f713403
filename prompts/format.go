package prompts

import (
	"bytes"
	_ "embed" // for the schemas
	"encoding/json/v2"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"gavel/prompts/internal/schemas"
)

// The JSON Schemas of policy.yaml and of a file of tests. Editors complete from them, and Compile checks against them.
var (
	//go:embed policy.schema.json
	PolicySchema []byte
	//go:embed tests.schema.json
	TestsSchema []byte
)

var policyFormat, testsFormat = format(PolicySchema), format(TestsSchema)

func format(text []byte) func() *jsonschema.Schema {
	return sync.OnceValue(func() *jsonschema.Schema {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		compiler := jsonschema.NewCompiler()
		if err := errors.Join(err, compiler.AddResource(schemas.URL, value)); err != nil {
			panic(err)
		}
		return compiler.MustCompile(schemas.URL)
	})
}

// decode reports where the document breaks its format, and fills target with the rest, so that later checks can
// report their problems in the same run.
func (d *document) decode(format *jsonschema.Schema, target any) {
	if d.value == nil {
		d.value = map[string]any{}
	}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](format.Validate(d.value)); ok {
		for _, fault := range schemas.Faults(invalid) {
			d.report(format, fault)
		}
	}
	data, err := json.Marshal(d.value, json.Deterministic(true))
	if err == nil {
		err = json.Unmarshal(data, target)
	}
	if err != nil {
		d.problems.errorf(start(d.file), "%v", err)
	}
}

func (d *document) report(format *jsonschema.Schema, fault *jsonschema.ValidationError) {
	path := fault.InstanceLocation
	subject := "the file"
	if len(path) > 0 {
		subject = strings.Join(path, ".")
	}
	switch k := fault.ErrorKind.(type) {
	case *kind.AdditionalProperties:
		for _, key := range k.Properties {
			d.problems.errorf(d.locate(append(slices.Clone(path), key)), "unknown key %q: %s takes %s", key, subject, keysAt(format, path))
		}
	case *kind.Required:
		d.problems.errorf(d.locate(path), "%s lacks %s", subject, strings.Join(k.Missing, " and "))
	case *kind.MinItems, *kind.MinProperties: // The formats ask for no more than one.
		d.problems.errorf(d.locate(path), "%s is empty, which could mean all or none: fill it in, or remove it", subject)
		d.value = without(d.value, path)
	default:
		advice := ""
		if wrong, ok := k.(*kind.Type); ok && wrong.Got == "object" && slices.Contains(wrong.Want, "string") {
			advice = ": quote text that holds a colon"
		}
		d.problems.errorf(d.locate(path), "%s: %s%s", subject, schemas.Explain(k), advice)
		d.value = without(d.value, path)
	}
}

func keysAt(format *jsonschema.Schema, path []string) string {
	applied := schemas.Expand(format)
	for _, key := range path {
		applied = schemas.Expand(append(schemas.OfProperty(applied, key), schemas.OfItem(applied, 0)...)...)
	}
	return strings.Join(slices.Sorted(maps.Keys(schemas.Properties(applied))), ", ")
}

// without returns value with null in place of what lies at path.
func without(value any, path []string) any {
	if len(path) == 0 {
		return nil
	}
	switch v := value.(type) {
	case map[string]any:
		v[path[0]] = without(v[path[0]], path[1:])
	case []any:
		i, _ := strconv.Atoi(path[0])
		v[i] = without(v[i], path[1:])
	}
	return value
}
