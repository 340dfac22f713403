package shell

import (
	"os"
	"path"
	"slices"
	"strings"
)

const (
	// maxTree bounds the names read under one folder. A search of more goes to the judge.
	maxTree = 100_000
	// smallTree is the size up to which reading a folder is quicker than asking git about it.
	smallTree = 300
	// anyName stands for all the files of a folder, so that no filter leaves them out.
	anyName = "*"
	// sharedSettings are tools' settings that may hold a token in one person's copy, but that projects commit on purpose.
	sharedSettings = ".npmrc .envrc .mcp.json mcp.json settings.json config.toml"
)

// secretsUnder lists the secrets that a search of some folders would read.
func (s *survey) secretsUnder(dirs []string, r reach) []string {
	if r == allFiles || r == allFilesAndLinks {
		return s.walk(dirs, r, maxTree)
	}
	if len(s.walk(dirs, r, smallTree)) == 0 {
		return nil
	}
	var found []string
	for _, dir := range dirs {
		for _, file := range s.unignoredSecrets(dir) {
			// These searchers follow no links.
			if _, err := os.Readlink(strings.TrimSuffix(file, "/"+anyName)); err == nil {
				continue
			}
			hidden := strings.Contains(strings.TrimPrefix(file, dir), "/.")
			if r != visibleFiles || !hidden || negates(path.Dir(file), ".gitignore .ignore .rgignore") {
				found = append(found, file)
			}
		}
	}
	return found
}

// walk lists the secrets under some folders, or says that they hold more names than the budget. It skips the folders
// of version control and of installed packages, whose test keys are nobody's, unless links in them would be followed.
func (s *survey) walk(dirs []string, r reach, budget int) []string {
	var found []string
	s.budget, dirs = budget, slices.Clone(dirs)
	entered := map[string]bool{}
	for i := 0; i < len(dirs) && len(found) < maxFound; i++ {
		for _, entry := range s.readDir(dirs[i]) {
			file := dirs[i] + "/" + entry.Name()
			switch {
			case entry.IsDir() && entry.Name() == ".git", r != allFilesAndLinks && listed("node_modules site-packages", entry.Name()):
			case entry.IsDir():
				dirs = append(dirs, file)
			case entry.Type()&os.ModeSymlink != 0:
				if target := follow(file, maxLinks); s.a.secret(target) || s.a.holdsSecrets(target) || s.isSecret(file) {
					if info, err := os.Stat(target); err == nil && info.IsDir() {
						file += "/" + anyName
					}
					found = append(found, file)
				} else if r == allFilesAndLinks && !entered[target] {
					entered[target], dirs = true, append(dirs, target)
				}
			case s.isSecret(file):
				found = append(found, file)
			}
		}
	}
	if s.budget < 0 {
		return []string{tooMany}
	}
	return found
}

// isSecret is analysis.secret, with a quick answer for ordinary names.
func (s *survey) isSecret(file string) bool {
	file = path.Clean(file)
	return (strings.Contains(file, "/.") || secretName(strings.ToLower(path.Base(file))) || s.a.own(file)) && s.a.secret(file)
}

// unignoredSecrets lists the secrets under a folder that git does not ignore, apart from committed sharedSettings.
func (s *survey) unignoredSecrets(dir string) []string {
	listing, ok := s.gitListing(dir)
	if !ok {
		return s.walk([]string{dir}, allFiles, maxTree)
	}
	var found, nested []string
	for entry := range strings.SplitSeq(strings.TrimSuffix(listing, "\x00"), "\x00") {
		name, untracked := strings.CutPrefix(entry, "? ")
		if !untracked {
			_, name, _ = strings.Cut(entry, "\t")
		}
		switch file := dir + "/" + name; {
		case listed(".ignore .rgignore", path.Base(name)) && negates(path.Dir(file), path.Base(name)):
			return s.walk([]string{dir}, allFiles, maxTree)
		case strings.HasSuffix(name, "/"), strings.HasPrefix(entry, "H 160000 "):
			// Git does not look into another repository or a submodule.
			nested = append(nested, file)
		case (untracked || !listed(sharedSettings, path.Base(name))) && s.isSecret(file):
			found = append(found, file)
		}
	}
	return append(found, s.walk(nested, allFiles, maxTree)...)
}

// gitListing has git list the files under a folder that it does not ignore. It reports false where a searcher may
// read others too, and never runs git under the settings of another repository than the project's.
func (s *survey) gitListing(dir string) (string, bool) {
	if len(s.otherRepository(dir)) > 0 || negates(dir, ".ignore .rgignore") {
		return "", false
	}
	// A searcher that is pointed at an ignored folder reads it.
	if root, _ := repository(dir); root != follow(dir, maxLinks) {
		if _, err := s.git(dir, "", "check-ignore", "--quiet", "--no-index", "."); err == nil {
			return "", false
		}
	}
	listing, err := s.git(dir, "", "ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard")
	return listing, err == nil && len(listing) > 0
}

// negates reports whether an ignore file in a folder or above it has a "!" line, which can bring any file back in.
func negates(dir, ignoreFiles string) bool {
	for dir = path.Clean(dir); ; dir = path.Dir(dir) {
		for name := range strings.FieldsSeq(ignoreFiles) {
			if strings.Contains("\n"+smallFile(dir+"/"+name), "\n!") {
				return true
			}
		}
		if dir == path.Dir(dir) {
			return false
		}
	}
}
