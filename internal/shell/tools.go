package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"gavel/prompts"
)

// Tool reports what a call to one of the hosts' shell or file tools would do, and whether it knows the tool.
// Commands are those that the policy's owner has declared.
func Tool(name string, args map[string]any, place Place, commands ...prompts.ShellCommand) (Report, bool) {
	a := newAnalysis(place)
	a.declared = commands
	known := a.tool(name, args)
	return a.report(), known
}

// pathArguments are the names that the hosts give to a file tool's path.
const pathArguments = "file_path path absolute_path notebook_path dir_path target_file target_directory"

func (a *analysis) tool(name string, args map[string]any) bool {
	switch name {
	case "Bash", "Shell", "run_shell_command":
		a.shellTool(args)
	case "Read", "NotebookRead", "read_file", "view_image":
		a.read(a.required(args)...)
	case "Glob", "LS", "List", "glob", "list_directory":
		a.list(a.files(args, pathArguments)...)
	case "Grep", "grep_search", "search_file_content":
		// These search hidden files, and honour .gitignore unless a filter overrides it.
		filters := strings.Fields(strings.Join(a.strings(args, "glob include include_pattern"), " "))
		scope := searchScope{reach: unignoredFiles}
		scope.filters = slices.DeleteFunc(splitFilters(filters), func(glob string) bool { return strings.HasPrefix(glob, "!") })
		if len(scope.filters) > 0 || enabled(args["no_ignore"]) {
			scope.reach = allFiles
		}
		for _, root := range orHere(a.files(args, pathArguments)) {
			a.search(root, scope)
		}
	case "read_many_files":
		for _, pattern := range a.files(args, "include paths") {
			if pattern.glob = strings.ContainsAny(pattern.text, "*?["); strings.ContainsAny(pattern.text, "{(") {
				a.unclear(unknownPath)
			}
			a.search(pattern, everyFile)
		}
	case "Write", "Edit", "MultiEdit", "NotebookEdit", "StrReplace", "write_file", "replace":
		a.raise(prompts.Write, writesFile)
		a.writeAll(a.required(args), prompts.Write)
	case "Delete":
		a.raise(prompts.Destroy, "deletes files")
		a.writeAll(a.required(args), prompts.Destroy)
	case "Agent", "Task":
		// A subagent's own calls come through the hook, unless it runs elsewhere.
		if args["isolation"] == "remote" || args["environment"] == "cloud" {
			a.unclear("starts an agent that no hook sees")
		}
	case "apply_patch":
		a.patch(strings.Join(a.strings(args, "command input patch"), "\n"))
	default:
		return false
	}
	return true
}

func (a *analysis) shellTool(args map[string]any) {
	for _, dir := range a.files(args, "dir_path directory working_directory workdir cwd") {
		a.cd([]word{dir})
	}
	// Cursor and Claude Code take these as requests to leave their sandbox.
	if enabled(args["dangerouslyDisableSandbox"]) || args["required_permissions"] != nil {
		a.unclear("asks to run outside the host's sandbox")
	}
	line, ok := args["command"].(string)
	if !ok {
		a.unclear("has no command line")
	}
	a.line(line)
	// Codex applies a patch that reaches it through the shell.
	if strings.Contains(line, "*** Begin Patch") {
		a.patch(line)
	}
}

// enabled reports whether a host may take an argument for true, as some do the string "true".
func enabled(value any) bool { return value != nil && value != false }

// splitFilters separates the filters that a host takes in one string, as in "*.js,*.ts".
func splitFilters(filters []string) []string {
	var all []string
	for _, filter := range filters {
		if strings.Contains(filter, "{") {
			all = append(all, filter)
		} else {
			all = append(all, strings.Split(filter, ",")...)
		}
	}
	return all
}

// patch analyses the headers of a patch in Codex's format.
func (a *analysis) patch(text string) {
	a.raise(prompts.Write, writesFile)
	files := 0
	for line := range strings.Lines(text) {
		header, file, _ := strings.Cut(strings.TrimSpace(line), ": ")
		switch header {
		case "*** Add File", "*** Update File", "*** Move to":
			a.write(a.file(file), prompts.Write)
		case "*** Delete File":
			a.write(a.file(file), prompts.Destroy)
		default:
			continue
		}
		files++
	}
	if files == 0 {
		a.unclear("cannot be parsed")
	}
}

// strings returns the values of the named arguments, each a string or a list of them.
func (a *analysis) strings(args map[string]any, names string) []string {
	var all []string
	for name := range strings.SplitSeq(names, " ") {
		values, ok := args[name].([]any)
		if !ok && args[name] != nil {
			values = []any{args[name]}
		}
		for _, value := range values {
			text, ok := value.(string)
			if !ok {
				a.unclear("has an argument of an unexpected type")
			}
			all = append(all, text)
		}
	}
	return all
}

func (a *analysis) files(args map[string]any, names string) []word {
	var files []word
	for _, text := range a.strings(args, names) {
		files = append(files, a.file(text))
	}
	return files
}

func (a *analysis) required(args map[string]any) []word {
	files := a.files(args, pathArguments)
	if len(files) == 0 {
		a.unclear("names no file")
	}
	return files
}

// file reads a path as the hosts do: trimmed, with ~ for the home. Some also decode URLs and drop a leading @, so
// a path in those forms is unknown.
func (a *analysis) file(text string) word {
	text = strings.TrimSpace(text)
	w := word{text: cmp.Or(text, "."), unknown: strings.Contains(text, "%") || strings.ContainsFunc(text, unicode.IsControl) || strings.HasPrefix(text, "@") || strings.HasPrefix(text, "file:")}
	if hasDrive(a.place.Dir) {
		w.text = strings.ReplaceAll(w.text, `\`, "/")
		// Windows has further names for a file: short ones, streams, and any with dots at the end.
		w.unknown = w.unknown || strings.ContainsAny(path.Base(w.text), ":") || strings.Contains(w.text[1:], "~") ||
			strings.HasPrefix(w.text, "//") || len(w.text) > 1 && strings.HasSuffix(w.text, ".")
	}
	return a.tilde(w)
}
