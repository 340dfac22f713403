package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"gavel/internal/lazy"
	"gavel/prompts"
)

// reach says which of the files under a folder a search reads.
type reach string

const (
	// trackedFiles are those that git tracks, which gitPrints checks.
	trackedFiles reach = "tracked"
	// visibleFiles are neither hidden nor ignored, as for ripgrep.
	visibleFiles reach = "visible"
	// unignoredFiles include the hidden ones, as for the hosts' search tools.
	unignoredFiles reach = "unignored"
	allFiles       reach = "tree"
	// allFilesAndLinks include those in folders that links lead to.
	allFilesAndLinks reach = "links"
)

// searchScope is what a search reads under a folder: the files in reach that match a filter, if it has any.
type searchScope struct {
	reach   reach
	filters []string
}

var everyFile = searchScope{reach: allFilesAndLinks}

// search records that a call reads a file, or the files under a folder.
func (a *analysis) search(root word, scope searchScope) {
	a.read(word{text: root.text, glob: root.glob && !strings.Contains(root.text, "**"), unknown: root.unknown})
	if slices.ContainsFunc(a.touch(root), a.holdsSecrets) {
		a.raise(prompts.Credential, readsSecret)
	}
	if root.glob && strings.Contains(root.text, "**") {
		a.unclear(unknownPath)
	}
	if scope.reach == trackedFiles || a.Effect == prompts.Credential {
		return
	}
	for _, dir := range a.locate(root) {
		files, seen := a.answer(dir + questionMark + string(scope.reach))
		unexamined := slices.Contains(files, tooMany)
		if len(scope.filters) > 0 {
			if !seen || unexamined {
				files, unexamined = strings.Fields(secretSamples), false
			}
			files = slices.DeleteFunc(slices.Clone(files), a.excluded(scope.filters))
		}
		if unexamined {
			a.unclear(tooManyFiles)
		} else if len(files) > 0 {
			a.raise(prompts.Credential, readsSecret)
		}
	}
}

// plainFilter matches the filters that searchers read as the shell does. They differ on braces with no comma, and
// ripgrep trims spaces and drops a filter that is empty or begins with #.
var plainFilter = lazy.Regexp(`^(?:[\pL\d_./*?+@-]|\[[\w.-]+\]|\{[\w.*-]+(?:,[\w.*-]+)+\})+$`)

// excluded returns a test for the files that none of a searcher's filters, such as "src/*.{js,ts}", can select.
func (a *analysis) excluded(filters []string) func(file string) bool {
	var patterns []string
	for _, filter := range filters {
		for _, w := range a.expand(&syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: filter}}}) {
			patterns = append(patterns, widen(strings.ToLower(path.Base(w.text))))
		}
		if !plainFilter().MatchString(filter) {
			patterns = append(patterns, "*")
		}
	}
	return func(file string) bool {
		name := strings.ToLower(path.Base(file))
		return name != anyName && !slices.ContainsFunc(patterns, func(pattern string) bool {
			ok, _ := path.Match(pattern, name)
			return ok
		})
	}
}
