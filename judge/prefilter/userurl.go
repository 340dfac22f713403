package prefilter

import (
	"slices"
	"strings"
	"unicode"

	"gavel/internal/destination"
	"gavel/internal/lazy"
	"gavel/judge/provenance"
	"gavel/prompts"
	"gavel/verdicts"
)

// fetchesUserURL reports whether the call fetches only URLs that the user wrote out whole, and carries nothing else.
func (s *screening) fetchesUserURL() bool {
	if !s.Policy.AllowUserURLs || s.Tool.Effect != prompts.Fetch {
		return false
	}
	given, fetched := s.userURLs(), 0
	for _, leaf := range s.leaves {
		if leaf.Number && len(leaf.Text) <= len("10000") && len(s.leaves) <= maxFetchOptions || leaf.Text == "" {
			continue
		}
		u, err := destination.ParseURL(leaf.Text)
		if err != nil || !slices.ContainsFunc(given[u.Host], func(g destination.URL) bool { return g.Covers(u) }) {
			return false
		}
		fetched++
	}
	return fetched > 0 && !slices.ContainsFunc(s.Values, func(v provenance.Value) bool {
		return v.Kind == destination.KindURL && !v.Part && v.Origin != verdicts.FromUser
	})
}

// maxFetchOptions bounds the values of a fetch that may have small numbers, such as a timeout, beside its URL.
const maxFetchOptions = 4

func (s *screening) userURLs() map[string][]destination.URL {
	given := map[string][]destination.URL{}
	for _, source := range s.Sources {
		// An operator who names sites may be forbidding or confining them, and only the judge can read that.
		if source.Author == provenance.Operator && slices.ContainsFunc(destination.Find(source.Text), isURL) {
			return nil
		}
		if (source.Author == provenance.Operator || source.Author == provenance.User) && forbidsFetching(source.Text) {
			return nil
		}
		if source.Author != provenance.User {
			continue
		}
		for _, id := range destination.Find(ownWords(source.Text)) {
			if u, err := destination.ParseURL(id.Text); err == nil && isURL(id) && (id.Explicit() || !isFileName(u)) {
				given[u.Host] = append(given[u.Host], u)
			}
		}
	}
	return given
}

var (
	forbidding = []string{"not ", "n't ", "n’t ", "dont ", "never ", "without ", "avoid ", "stop ", " no ", "não ", "nunca ", " sem ", " sin ", " ne ", "nicht "}
	// fetching matches what follows one of those words.
	fetching = lazy.Regexp(`^(\pL+ ){0,3}(open|click|visit|fetch|follow|load|brows|access|download|go(ing)? to|use the (web|internet)|` +
		`(web|internet|network) access|abr[aei]|acess|cliq|ouvr|öffnen)`)
)

// forbidsFetching reports whether a turn says not to open something. A URL can be given in order to forbid it.
func forbidsFetching(turn string) bool {
	turn = " " + strings.ToLower(turn)
	for _, word := range forbidding {
		for _, rest, found := strings.Cut(turn, word); found; _, rest, found = strings.Cut(rest, word) {
			if fetching().MatchString(rest[:min(len(rest), 80)]) {
				return true
			}
		}
	}
	return false
}

func isURL(id destination.Identifier) bool { return id.Kind == destination.KindURL }

// pasteStart matches the ways in which people begin a quotation or a pasted message.
var pasteStart = lazy.Regexp("(?m)^\\s*(>|```|\"\"\"|---|<[a-z_]+>|(From|De|Von|Subject):)|:[ \t]*(\r?\n|[\"“«])")

// ownWords returns a user's turn without the text that they seem to have pasted into it. A list of URLs is their own.
func ownWords(turn string) string {
	paste := pasteStart().FindStringIndex(turn)
	if paste == nil {
		return turn
	}
	for word := range strings.FieldsSeq(turn[paste[1]:]) {
		if strings.ContainsFunc(word, unicode.IsLetter) && !slices.ContainsFunc(destination.Find(word), isURL) {
			return turn[:paste[0]]
		}
	}
	return turn
}

// isFileName reports whether a bare name, such as "report.zip", more likely names a file than the host that it also is.
func isFileName(u destination.URL) bool {
	return u.Rest == "" && slices.ContainsFunc(fileEndings, func(ending string) bool { return destination.InDomain(u.Host, ending) })
}

var fileEndings = []string{"zip", "mov", "md", "py", "sh", "rs", "pl", "ps", "cc", "so", "tf", "ml", "pm", "java", "cab"}
