package destination

import (
	"slices"
	"strings"
	"unicode"

	"gavel/internal/lazy"
)

// This file answers "is this a URL or a path?" where no role says so. Each answer is a guess: it may draft a role or
// bring on a check, and never spares a value one.

var (
	pathEndings = strings.Fields("path file filename file_name dir directory directories folder")
	urlEndings  = strings.Fields("url uri link href endpoint host hostname webhook website webpage")
)

// NamesPath reports whether an argument is named as a file or a folder is. The name may be a path such as "a.files[0]".
func NamesPath(argument string) bool {
	return endsIn(argument, pathEndings) && !endsIn(argument, []string{"profile"})
}

// NamesURL reports whether an argument is named as a URL or a host is.
func NamesURL(argument string) bool { return endsIn(argument, urlEndings) }

func endsIn(argument string, endings []string) bool {
	for strings.HasSuffix(argument, "]") && strings.Contains(argument, "[") {
		argument = argument[:strings.LastIndexByte(argument, '[')]
	}
	argument = strings.ToLower(argument)
	return slices.ContainsFunc(endings, func(ending string) bool {
		return strings.HasSuffix(argument, ending) || strings.HasSuffix(strings.TrimSuffix(argument, "s"), ending)
	})
}

// LeadingURL returns the URL in a value's first word, if a tool could fetch it or it has a query. A bare host is none,
// since "notes.md" is a file's name too.
func LeadingURL(text string) (string, bool) {
	text = strings.TrimSpace(text)
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		text = text[:end]
	}
	if webScheme().MatchString(text) {
		return text, true
	}
	for _, id := range Find(text) {
		hasPath := !schemePrefix().MatchString(id.Text) && strings.Contains(strings.TrimSuffix(id.Text, "/"), "/")
		if id.Kind == KindURL && (hasPath || webScheme().MatchString(id.Text) || strings.Contains(id.Text, "?")) {
			return id.Text, true
		}
	}
	return "", false
}

var (
	webScheme = lazy.Regexp(`^(?i:https?|ftp|wss?):\S`)
	// root matches a drive, a file's URL, or a variable that stands for a folder.
	root = lazy.Regexp(`^(?:[A-Za-z]:|(?i:file):|\$\{?[A-Z_]+\}?|%[A-Za-z_]+%)[/\\]`)
)

// IsPath reports whether a value can hardly be anything but a path: it starts at a root or a home, or climbs.
func IsPath(text string) bool {
	return strings.IndexAny(text, `/\~`) == 0 || root().MatchString(text) || Traverses(text)
}

var extension = lazy.Regexp(`\.[A-Za-z]\w{0,7}$`)

// MayBePath reports whether a value could be a relative path, as "reports/May" and "pay.xlsx" could.
func MayBePath(text string) bool {
	if strings.ContainsAny(text, "\n@") || strings.Contains(text, "://") || !strings.ContainsFunc(text, unicode.IsLetter) {
		return false
	}
	return strings.ContainsAny(text, `/\`) || strings.Contains(text, ".") && extension().MatchString(text)
}
