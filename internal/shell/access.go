package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"gavel/prompts"
)

const (
	readsSecret = "reads credentials or Gavel's own data"
	writesFile  = "writes a file"
	unknownPath = "uses a path that is known only when it runs"
	streams     = "/dev/null /dev/stdout /dev/stderr"
)

// list records that a call looks at names or sizes, and at no file's content.
func (a *analysis) list(words ...word) {
	for _, w := range words {
		if w.literal() {
			a.read(w)
		}
	}
}

// read records that a call reads files.
func (a *analysis) read(words ...word) {
	for _, w := range words {
		if root, rest, ok := strings.Cut(w.text, "**"); ok && w.glob {
			a.search(w.with(cmp.Or(root[:strings.LastIndex(root, "/")+1], ".")), searchScope{reach: allFiles, filters: []string{"*" + rest}})
		}
		for _, file := range a.touch(w) {
			if a.secret(file) {
				a.raise(prompts.Credential, readsSecret)
			}
		}
	}
}

func (a *analysis) writeAll(words []word, effect prompts.Effect) {
	for _, w := range words {
		a.write(w, effect)
	}
}

// write records that a call changes or deletes a file.
func (a *analysis) write(w word, effect prompts.Effect) {
	for _, file := range a.touch(w) {
		a.raise(effect, writesFile)
		if a.instructs(file) {
			a.raise(prompts.Remember, "changes an agent's standing instructions")
		}
		a.Protected = a.Protected || a.protected(file)
	}
}

// guard checks a path that a call may read or write, for all that is known.
func (a *analysis) guard(w word) {
	for _, file := range a.resolve(w) {
		a.Protected = a.Protected || a.controls(file)
		if a.secret(file) {
			a.raise(prompts.Credential, readsSecret)
		}
	}
}

// touch notes a path in the report and returns the files that it may stand for. Streams such as /dev/null are none.
func (a *analysis) touch(w word) []string {
	if w.literal() && listed(streams, w.text) {
		return nil
	}
	if w.unknown || w.glob && climbs(w.text) {
		a.unclear(unknownPath)
	}
	for _, file := range a.locate(w) {
		a.Paths = append(a.Paths, path.Clean(file))
	}
	files := a.resolve(w)
	for _, file := range files {
		// bash and gawk open a socket for these names.
		if parts := strings.Split(file, "/"); len(parts) > 3 && (parts[1] == "dev" || strings.HasPrefix(parts[1], "inet")) && listed("tcp udp", parts[2]) {
			a.raise(prompts.Send, sendsData)
			a.Destinations = append(a.Destinations, parts[max(3, len(parts)-2)])
			return nil
		}
	}
	return files
}

// climbs reports whether a pattern can leave a folder that it has matched, or match "..", as .* does in older shells.
func climbs(pattern string) bool {
	wild := false
	for part := range strings.SplitSeq(pattern, "/") {
		wild = wild || strings.ContainsAny(part, "*?[")
		if wild && matches(widen(part), "..") {
			return true
		}
	}
	return false
}

// locate gives a path from each directory that the shell may be in. It keeps "..", which follows links on disk.
func (a *analysis) locate(w word) []string {
	for _, dir := range a.dirs {
		if !a.afford(dir, w.text) {
			return nil
		}
	}
	if len(w.text) > maxPath {
		a.unclear(unknownPath)
		return nil
	}
	if path.IsAbs(w.text) || hasDrive(w.text) && hasDrive(a.place.Dir) {
		return []string{w.text}
	}
	files := make([]string, len(a.dirs))
	for i, dir := range a.dirs {
		files[i] = cmp.Or(dir, ".") + "/" + w.text
	}
	return files
}

// resolve gives the clean paths that a word may stand for: by name, and behind links and patterns.
func (a *analysis) resolve(w word) []string {
	var files []string
	for _, file := range a.locate(w) {
		found, seen := a.look(file)
		files = append(append(files, path.Clean(file)), found...)
		// Where /proc/self/cwd/.. leads depends on the process that asks.
		for i := range len(file) {
			if strings.HasPrefix(file[i:], "/..") && a.afford(file) && listed("proc dev", a.name(path.Clean(file[:i])).top) {
				files = append(files, path.Clean(file[:i]))
			}
		}
		if w.glob && !seen {
			files = append(files, a.imagine(path.Clean(file))...)
		}
	}
	return files
}

// imagine gives the sensitive paths that a pattern could match, for when nobody has looked on disk.
func (a *analysis) imagine(pattern string) []string {
	var files []string
	parts := strings.Split(pattern, "/")
	for i, part := range parts {
		if !strings.ContainsAny(part, "*?[") {
			continue
		}
		// What lies under an unknown folder at the top, such as /p*/self/environ, cannot be listed.
		if path.IsAbs(pattern) && i <= 2 && i < len(parts)-1 {
			a.unclear(unknownPath)
		}
		if a.steps += 10; !a.step() {
			break
		}
		wide, samples := widen(strings.ToLower(part)), controlNames+" "+secretFolders
		if i == len(parts)-1 {
			samples += " " + secretSamples
		}
		for name := range strings.FieldsSeq(samples) {
			if matches(wide, name) && a.afford(pattern) {
				files = append(files, strings.Join(slices.Concat(parts[:i], []string{name}, parts[i+1:]), "/"))
			}
		}
	}
	return files
}

// widen turns one part of a shell pattern into one for path.Match that matches at least as much.
func widen(part string) string {
	if open := strings.Index(part, "["); open >= 0 {
		part = part[:open] + "*" + part[max(open, strings.LastIndex(part, "]"))+1:]
	}
	return strings.NewReplacer(`\`, "?", "[", "?").Replace(part)
}

// matches matches a name as the shell does: a wildcard never stands for a leading dot.
func matches(pattern, name string) bool {
	ok, _ := path.Match(pattern, name)
	return ok && (name[0] != '.' || pattern[0] == '.')
}
