package draft

import (
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gavel/internal/lazy"
	"gavel/internal/termtext"
	"gavel/prompts"
)

// yamlRoles writes roles as a mapping on one line.
func yamlRoles(roles map[string]prompts.Role) string {
	var pairs []string
	for _, path := range slices.Sorted(maps.Keys(roles)) {
		pairs = append(pairs, fmt.Sprintf("%s: %s", yamlKey(path), roles[path]))
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}

// summary returns the opening of a description, for a comment.
func summary(description string) string {
	first := termtext.Line(description)
	if end := sentenceEnd().FindStringIndex(first); end != nil {
		first = first[:end[0]+1]
	}
	if letters := []rune(first); len(letters) > 110 {
		return string(letters[:110]) + "…"
	}
	return first
}

var (
	sentenceEnd = lazy.Regexp(`\. \p{Lu}`)
	plainKey    = lazy.Regexp(`^[A-Za-z_][\w.-]*$`)
	notInName   = lazy.Regexp(`^[^A-Za-z0-9]+|[^A-Za-z0-9._-]+`)
)

// yamlKey writes text so that YAML reads it back as that text.
func yamlKey(text string) string {
	if plainKey().MatchString(text) && !slices.Contains([]string{"true", "false", "null"}, strings.ToLower(text)) {
		return text
	}
	quoted, _ := jsontext.AppendQuote(nil, text)
	return string(quoted)
}

// policyName makes a valid name of a folder's.
func policyName(folder string) string {
	name := strings.Trim(notInName().ReplaceAllString(folder, "-"), "-")
	return cmp.Or(name[:min(len(name), 64)], "policy")
}
