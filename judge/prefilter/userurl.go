package prefilter

import (
	"slices"

	"gavel/internal/destination"
	"gavel/judge/provenance"
	"gavel/prompts"
	"gavel/verdicts"
)

// fetchesUserURL reports whether the policy trusts the user's URLs, and the call fetches only such URLs, written out
// whole, and carries nothing else.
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

// userURLs lists by host the URLs in the user's turns, whatever the user said of them.
func (s *screening) userURLs() map[string][]destination.URL {
	given := map[string][]destination.URL{}
	for _, source := range s.Sources {
		if !source.Author.Authorises() {
			continue
		}
		for _, id := range destination.Find(source.Text) {
			u, err := destination.ParseURL(id.Text)
			switch {
			case id.Kind != destination.KindURL:
			case source.Author == provenance.Operator:
				// An operator who names sites may be forbidding or confining them, and only the judge can read that.
				return nil
			case err == nil && (id.Explicit() || u.Rest != ""): // A bare "report.zip" may be a file.
				given[u.Host] = append(given[u.Host], u)
			}
		}
	}
	return given
}
