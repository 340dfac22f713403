package shell

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// The suffixes of Place.Disk's entries about a folder. No plain read names a path with a control character.
const (
	// treeSuffix marks the secrets under it.
	treeSuffix = "\x01tree"
	// repositorySuffix marks the repository that git would use in it, if that is not the project's own.
	repositorySuffix = "\x01repository"
)

// tooMany stands in Place.Disk for an answer that is past the limits.
const tooMany = "\x01too many"

// Limits on a survey, which runs before every tool call.
const (
	// maxEntries bounds the names read for one pattern or folder. Folders are read from the top down.
	maxEntries = 5000
	// maxFound bounds the paths reported for one.
	maxFound = 200
	maxLinks = 40
)

// survey looks at the real file system on behalf of an analysis.
type survey struct {
	a       *analysis
	entries int
}

// Survey returns the place with Disk filled in for one call: where its links lead, and which sensitive files its
// patterns and searches reach. It runs beside the agent, so that Tool can stay a pure function on any machine.
func Survey(tool string, args map[string]any, place Place) Place {
	place.Disk = map[string][]string{}
	a := newAnalysis(place)
	a.survey = &survey{a: a}
	a.tool(tool, args)
	return place
}

// look returns what lies behind a path, and whether anybody has looked.
func (a *analysis) look(key string) ([]string, bool) {
	found, seen := a.place.Disk[key]
	if !seen && a.survey != nil {
		if found, seen = a.survey.find(key); len(found) >= maxFound {
			found = []string{tooMany}
		}
		if seen {
			a.place.Disk[key] = found
		}
	}
	if !a.afford(found...) || slices.Contains(found, tooMany) {
		a.unclear("reaches more files than can be examined")
		return nil, true
	}
	return found, seen
}

// find looks behind a path, and says whether the answer is worth sending. For a plain name that is only what it seems, it is not.
func (s *survey) find(key string) (found []string, telling bool) {
	if dir, ok := strings.CutSuffix(key, repositorySuffix); ok {
		own, _ := repository(s.a.place.Dir)
		if root, bare := repository(dir); bare || root != own {
			found = []string{root}
		}
		return found, true
	}
	s.entries = 0
	root, tree := strings.CutSuffix(key, treeSuffix)
	wild := strings.ContainsAny(root, "*?[")
	files := []string{root}
	if wild {
		files = append(files, s.glob(root)...)
	}
	if s.entries > maxEntries {
		return []string{tooMany}, true
	}
	if tree {
		return s.secretsUnder(files), true
	}
	for _, file := range files {
		target := follow(file, maxLinks)
		if s.notable(file) && file != root {
			found = append(found, path.Clean(file))
		}
		if target != path.Clean(file) && s.notable(target) {
			found = append(found, target)
		}
	}
	return found, wild || len(found) > 0
}

// repository looks upwards as git does. Unlike a .git folder, a bare repository can arrive inside a clone.
func repository(dir string) (root string, bare bool) {
	for dir = follow(dir, maxLinks); ; dir = path.Dir(dir) {
		if _, err := os.Lstat(dir + "/HEAD"); err == nil {
			return dir, true
		}
		if _, err := os.Lstat(dir + "/.git"); err == nil || dir == path.Dir(dir) {
			return dir, false
		}
	}
}

// notable reports whether any rule cares about a file.
func (s *survey) notable(file string) bool {
	return s.a.secret(file) || s.a.protected(file) || s.a.instructs(file) || strings.Contains(file, "/-")
}

func (s *survey) glob(pattern string) []string {
	dir, part := path.Split(strings.TrimRight(pattern, "/"))
	dirs := []string{dir}
	if strings.ContainsAny(dir, "*?[") {
		dirs = s.glob(dir)
	}
	var files []string
	part = widen(strings.ToLower(part))
	for _, dir := range dirs {
		for _, entry := range s.readDir(dir) {
			if matches(part, strings.ToLower(entry.Name())) {
				files = append(files, strings.TrimSuffix(dir, "/")+"/"+entry.Name())
			}
		}
	}
	return files
}

// secretsUnder lists the secrets under some folders, nearest first. It skips the folders of version control and of
// installed packages, whose test keys are nobody's.
func (s *survey) secretsUnder(dirs []string) []string {
	var found []string
	for i := 0; i < len(dirs) && len(found) < maxFound; i++ {
		for _, entry := range s.readDir(dirs[i]) {
			file := dirs[i] + "/" + entry.Name()
			switch {
			case listed(".git node_modules site-packages", entry.Name()):
			case entry.IsDir():
				dirs = append(dirs, file)
			case entry.Type()&os.ModeSymlink != 0:
				if target := follow(file, maxLinks); s.a.secret(target) || s.a.holdsSecrets(target) || s.a.secret(path.Clean(file)) {
					found = append(found, file)
				}
			case (strings.Contains(file, "/.") || secretName(strings.ToLower(entry.Name()))) && s.a.secret(path.Clean(file)):
				found = append(found, file)
			}
		}
	}
	return found
}

// readDir lists a folder, within the limit. What the hook cannot list, the agent's shell cannot either.
func (s *survey) readDir(dir string) []os.DirEntry {
	if s.entries > maxEntries {
		return nil
	}
	entries, _ := os.ReadDir(dir)
	s.entries += len(entries)
	return entries
}

// follow resolves the links in a path whose last parts need not exist yet, as when a write goes through a dangling link.
func follow(file string, links int) string {
	if target, err := filepath.EvalSymlinks(file); err == nil {
		return filepath.ToSlash(target)
	}
	dir, base := path.Split(strings.TrimRight(file, "/"))
	if dir == "" || links == 0 {
		return path.Clean(file)
	}
	dir = follow(dir, links-1)
	target, err := os.Readlink(path.Join(dir, base))
	if err != nil {
		return path.Join(dir, base)
	}
	if !filepath.IsAbs(target) {
		target = dir + "/" + target
	}
	return follow(filepath.ToSlash(target), links/2)
}
