package shell

import (
	"path"
	"slices"
	"strings"

	"gavel/prompts"
)

// maxDeclaredArguments bounds the arguments of a declared command, each of which a survey looks up on disk.
const maxDeclaredArguments = 64

// declaredCommand analyses a command that the policy's owner has declared, and reports whether it is one.
func (a *analysis) declaredCommand(argv []word) bool {
	if len(argv) > maxDeclaredArguments {
		return false
	}
	for _, command := range a.declared {
		values, ok := declaredValues(command, argv)
		// Which code a build or a program in the project runs depends on the folder.
		local := command.Effect != prompts.Read || strings.Contains(argv[0].text, "/") && !path.IsAbs(argv[0].text)
		if !ok || local && (!a.onlyIn(command.In) || slices.ContainsFunc(values, a.leavesProject)) {
			continue
		}
		for _, value := range values {
			a.read(value)
		}
		if command.Effect != prompts.Read {
			a.ranDeclared = true
		}
		return true
	}
	return false
}

// declaredValues returns a command's operands and its options' values, if it has only what the declaration allows.
func declaredValues(command prompts.ShellCommand, argv []word) (values []word, ok bool) {
	start := strings.Fields(command.Run)
	if len(argv) < len(start) || !slices.Equal(texts(argv[:len(start)]), start) ||
		slices.ContainsFunc(argv, func(w word) bool { return !w.literal() }) {
		return nil, false
	}
	for i := len(start); i < len(argv); i++ {
		arg := argv[i]
		name, joined, isJoined := strings.Cut(arg.text, "=")
		switch valued := slices.Contains(command.Options, name+"="); {
		case !isJoined && slices.Contains(command.Options, arg.text):
			continue
		case valued && isJoined:
			arg.text = joined
		case valued && i+1 < len(argv):
			i++
			arg = argv[i]
		case !command.Operands || isJoined:
			// To make and its kin, NAME=value is a setting.
			return nil, false
		}
		// These would be an option, a file of further arguments, and another host.
		if strings.IndexAny(arg.text, "-@") == 0 || strings.Contains(arg.text, "://") {
			return nil, false
		}
		values = append(values, arg)
	}
	return values, true
}

// onlyIn reports whether the shell can only be at the top of the project, or in one of the given folders of it.
func (a *analysis) onlyIn(folders []string) bool {
	return !slices.ContainsFunc(a.dirs, func(dir string) bool {
		is := func(folder string) bool { return path.Clean(dir) == path.Join(a.place.Project, folder) }
		return !is(".") && !slices.ContainsFunc(folders, is)
	})
}

func (a *analysis) leavesProject(w word) bool {
	return slices.ContainsFunc(a.locate(w), func(file string) bool {
		if a.place.Project == "" {
			return path.IsAbs(file) || within(path.Clean(file), "..")
		}
		return !within(path.Clean(file), path.Clean(a.place.Project))
	})
}
