package schemas

import (
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Faults returns the innermost causes of a failed validation.
func Faults(err *jsonschema.ValidationError) []*jsonschema.ValidationError {
	if len(err.Causes) == 0 {
		return []*jsonschema.ValidationError{err}
	}
	var all []*jsonschema.ValidationError
	for _, cause := range err.Causes {
		all = append(all, Faults(cause)...)
	}
	return all
}

// Explain words a fault for someone who writes YAML.
func Explain(fault jsonschema.ErrorKind) string {
	switch k := fault.(type) {
	case *kind.Type:
		if k.Got == "number" && slices.Contains(k.Want, "string") {
			return "put the number in quotes"
		}
		return yamlTerms.Replace(fmt.Sprintf("want %s, not %s", strings.Join(k.Want, " or "), k.Got))
	case *kind.Pattern:
		return "must match " + k.Want
	}
	return fault.LocalizedString(message.NewPrinter(language.English))
}

var yamlTerms = strings.NewReplacer("object", "a mapping", "array", "a list", "string", "text", "null", "nothing",
	"number", "a number", "integer", "a whole number", "boolean", "true or false")
