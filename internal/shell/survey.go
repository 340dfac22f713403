package shell

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A key of Place.Disk is a path, or a folder and a question about it. No plain read names a path with a control character.
const (
	// questionMark comes between the two. The question is a reach, repositoryQuestion, or one of askGit's.
	questionMark = "\x01"
	// repositoryQuestion asks which repository git would use in a folder, if that is not the project's own.
	repositoryQuestion = "repository"
)

// Answers in Place.Disk that are no path.
const (
	tooMany      = "\x01too many"
	noRepository = "\x01no repository"
	unanswered   = "\x01unanswered"
)

// Limits on a survey, which runs before every tool call.
const (
	// maxEntries bounds the names read for one pattern.
	maxEntries = 5000
	// maxFound bounds the paths reported for one.
	maxFound = 200
	maxLinks = 40
)

// survey looks at the real file system on behalf of an analysis.
type survey struct {
	a *analysis
	// budget is how many more names may be read for the present question.
	budget int
	// deadline is set by the first run of git.
	deadline time.Time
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
	found, seen := a.answer(key)
	if !a.afford(found...) || slices.Contains(found, tooMany) {
		a.unclear(tooManyFiles)
		return nil, true
	}
	return found, seen
}

const tooManyFiles = "reaches more files than can be examined"

// answer returns an entry of Place.Disk, which a survey fills in on the way.
func (a *analysis) answer(key string) ([]string, bool) {
	found, seen := a.place.Disk[key]
	if !seen && a.survey != nil {
		if found, seen = a.survey.find(key); len(found) >= maxFound {
			found = []string{tooMany}
		}
		if seen {
			a.place.Disk[key] = found
		}
	}
	return found, seen
}

// find looks behind a path, and says whether the answer is worth sending. For a plain name that is only what it seems, it is not.
func (s *survey) find(key string) (found []string, send bool) {
	root, question, _ := strings.Cut(key, questionMark)
	if question == repositoryQuestion {
		return s.otherRepository(root), true
	}
	s.budget = maxEntries
	wild := strings.ContainsAny(root, "*?[")
	files := []string{root}
	if wild {
		files = append(files, s.glob(root)...)
	}
	if s.budget < 0 {
		return []string{tooMany}, true
	}
	if question != "" {
		return s.secretsUnder(files, reach(question)), true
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

// otherRepository returns nothing if git, run in a folder, would read the settings of the project's own repository.
func (s *survey) otherRepository(dir string) []string {
	root, gitDir := repository(dir)
	if root == "" {
		return []string{noRepository}
	}
	// Worktrees and submodules keep their settings inside the .git of the repository that they belong to.
	_, own := repository(s.a.place.Project)
	own, _, _ = strings.Cut(own+"/", "/.git/worktrees/")
	if own = strings.TrimSuffix(own, "/"); own != "" && gitDir != "" && (gitDir == own || within(gitDir, strings.TrimSuffix(own, "/.git")+"/.git")) {
		return nil
	}
	return []string{root}
}

// repository looks upwards as git does, and returns the repository's top folder and the folder of its settings.
// A bare repository gets no second result: unlike a .git folder, it can arrive inside a clone.
func repository(dir string) (root, gitDir string) {
	for dir = follow(dir, maxLinks); ; dir = path.Dir(dir) {
		if _, err := os.Lstat(dir + "/HEAD"); err == nil {
			return dir, ""
		}
		if _, err := os.Lstat(dir + "/.git"); err == nil {
			gitDir = dir + "/.git"
			if target, ok := strings.CutPrefix(smallFile(gitDir), "gitdir: "); ok {
				if gitDir = strings.TrimSpace(target); !filepath.IsAbs(gitDir) {
					gitDir = dir + "/" + gitDir
				}
			}
			return dir, follow(gitDir, maxLinks)
		}
		if dir == path.Dir(dir) {
			return "", ""
		}
	}
}

// smallFile returns the text of a regular file of up to 1 MiB, and "" for anything else.
func smallFile(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return ""
	}
	text, _ := os.ReadFile(file)
	return string(text)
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

// readDir lists a folder, within the limit. What the hook cannot list, the agent's shell cannot either.
func (s *survey) readDir(dir string) []os.DirEntry {
	if s.budget < 0 {
		return nil
	}
	entries, _ := os.ReadDir(dir)
	s.budget -= len(entries)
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
