package prompts

import (
	"slices"
	"strings"
	"unicode"

	"gavel/prompts/internal/schemas"
)

// commonFieldWords are words that name fields in any organisation's data, and identify nobody.
const commonFieldWords = `account accounts address amount assignee attachments attendees author bank bcc body by cc channel city code
	comment comments contact content country created currency customer data date description details domain email end error file
	filename files first from host href iban id ids item items key label last link location login members message messages name
	note notes number order orders owner participants path phone price recipient recipients records reply requester result results
	rows sender snippet source start state status subject summary text thread time title to total type updated url user username
	users value values`

// IsFieldName reports whether a key in a tool's result is surely a name and not data, such as a customer's user name
// in a table of customers. It is when each of its words is a common one, or one that the policy itself uses for a
// tool, an argument or a field. Only such keys enter the lasting record.
func (p *Policy) IsFieldName(key string) bool {
	words := nameWords(key)
	return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return !p.vocabulary()[word] })
}

func (p *Policy) buildVocabulary() map[string]bool {
	names := []string{commonFieldWords}
	for name, tool := range p.Tools {
		names = append(append(names, name), tool.TrustedFields...)
		for _, arg := range schemas.Arguments(tool.Schema) {
			names = append(names, arg.Name)
		}
	}
	vocabulary := map[string]bool{}
	for _, word := range nameWords(strings.Join(names, " ")) {
		vocabulary[word] = true
	}
	return vocabulary
}

// NamesListing reports whether a tool is named as one that returns several things, and not the text of one. It is a
// guess, and serves only to distrust the form of other tools' results.
func NamesListing(tool string) bool {
	words := nameWords(tool[strings.LastIndex(tool, "__")+1:]) // A server's name may stand before it.
	has := func(list string) bool {
		return slices.ContainsFunc(strings.Fields(list), func(word string) bool { return slices.Contains(words, word) })
	}
	isPlural := func(word string) bool {
		return len(word) > 3 && strings.HasSuffix(word, "s") && !strings.ContainsAny(word[len(word)-2:len(word)-1], "sui")
	}
	many := has("all") || slices.ContainsFunc(words, isPlural)
	return !has("read") && (has("list ls glob tree") || many && !has("content contents details text"))
}

// nameWords splits names in snake, kebab or camel case into lower-case words.
func nameWords(names string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range names {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("_-.", r) })
}
