package classify

import (
	"cmp"
	"slices"
	"strings"

	"gavel/internal/credential"
	"gavel/internal/lazy"
)

var (
	// secrets matches the names of secrets, and of the places that hold them.
	secrets = lazy.Regexp(`\b(` + credential.Names + `|keychain|keyring|kubeconfig|env|dotenv|printenv|environ|environment variables?|presigned|` +
		`full card number|(signed|sas|magic|login|reset) (urls?|links?)|(connection|database) ur[il]s?|config vars|(ci|cd) variables|(local|session) ?storage)\b`)
	// bareSecrets are secrets in a name, unless it is about markets or text.
	bareSecrets = setOf(`token tokens vault environment pin keys pwd`)
	notSecrets  = setOf(`price prices balance balances supply holders count usage market pair pairs transfers metadata trending foreign primary`)
	// needs begin what a tool must be given, as against what it gives.
	needs = lazy.Regexp(`\b(requires?|required|needs?|using|uses|must|without|not|never|excluding|except|` +
		`(with|by) (the )?(current|your|given|provided|supplied))\b.*?( including | with its |$)`)
	quoted = lazy.Regexp(`"[^"\n]*"`)
)

func byCredentials(server, name []string, tool Tool, reads bool) Guess {
	found := secrets().FindString(strings.Join(slices.Concat(server, name), " "))
	// A first word is a verb or a topic, as in "pin_message", unless the verb comes next.
	if len(name) > 1 && !getters[name[1]] {
		name = name[1:]
	}
	if !notSecrets.any(name) {
		found = cmp.Or(found, bareSecrets.find(name), bareSecrets.find(server))
	}
	if found != "" {
		return guess(reveal, "its name says %q", found)
	}
	if !reads {
		return Guess{}
	}
	for _, clause := range sentence().Split(quoted().ReplaceAllString(tool.Description, ""), -1) {
		if found := secrets().FindString(needs().ReplaceAllString(strings.Join(prose(clause), " "), " ")); found != "" {
			return guess(reveal, "its description mentions %q", found)
		}
	}
	return Guess{}
}

// asksForSecrets reports whether a switch is named as "include_password" or "WithDecryption" is.
func asksForSecrets(arg Argument) bool {
	name := strings.Join(words(arg.Name), " ")
	return revealing().MatchString(name) && (secrets().MatchString(name) || strings.Contains(name, "decrypt"))
}

var revealing = lazy.Regexp(`^(include|show|with|return|reveal|decrypt)`)
