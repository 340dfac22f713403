// Package shell works out what a coding agent's command line or file tool would do, without running it.
//
// It works by allow-list: a call is a plain read only if every program, option and expansion in it is known to do
// nothing else. For all other calls the report is a best effort that informs the judge.
package shell

import (
	"cmp"
	"slices"

	"gavel/prompts"
)

// Limits on the work spent on one call. A call past any of them is not a plain read.
const (
	maxLine  = 1 << 20
	maxDepth = 32
	maxSteps = 20_000
	maxDirs  = 16
)

// PlaceAttribute is the attribute of a proposal's actor that holds its Place.
const PlaceAttribute = "place"

// Place is where a call would run.
type Place struct {
	// Dir is the working directory and Home the user's. Either may be empty.
	Dir  string `json:"dir,omitempty"`
	Home string `json:"home,omitempty"`
	// Project is the directory in which the conversation began, since the agent can move Dir. Empty means Dir.
	Project string `json:"project,omitempty"`
	// Own lists Gavel's files and folders, where they lack the usual names.
	Own []string `json:"own,omitempty"`
	// Disk holds what Survey found behind links, patterns and folders. Without it, paths are judged by name alone.
	Disk map[string][]string `json:"disk,omitempty"`
}

// Report says what a call would do.
type Report struct {
	// Effect is the worst of its effects. It is Read for a plain read alone.
	Effect prompts.Effect
	// Effects lists them all, Read aside.
	Effects []prompts.Effect
	// Cause explains any other effect, and quotes nothing from the call.
	Cause string
	// Protected says that it may change hook settings, start-up files, the system or Gavel itself.
	Protected bool
	// Allowed says that it does nothing but read and run commands that the policy's owner allows. Effect is then Execute.
	Allowed bool
	// Paths are the files and folders that it names, and Destinations the URLs and hosts.
	Paths, Destinations []string
}

// analysis is the state of one walk over a call.
type analysis struct {
	Report
	place Place
	// declared are the owner's commands, and ranDeclared says that the call runs one that is no read.
	declared    []prompts.ShellCommand
	ranDeclared bool
	// survey fills place.Disk from the real file system.
	survey *survey
	// dirs holds every directory that the shell may be in by now, since a cd can fail or end with its subshell.
	dirs                []string
	vars                map[string]word
	depth, steps, loops int
}

func newAnalysis(place Place) *analysis {
	place.Dir, place.Home, place.Project = slashed(place.Dir), slashed(place.Home), slashed(cmp.Or(place.Project, place.Dir))
	return &analysis{Report: Report{Effect: prompts.Read}, place: place, dirs: []string{place.Dir}, vars: map[string]word{}}
}

// Analyse reports what a bash or zsh command line would do.
func Analyse(line string, place Place) Report {
	a := newAnalysis(place)
	a.line(line)
	return a.report()
}

func (a *analysis) report() Report {
	if a.ranDeclared {
		a.Allowed = a.Effect == prompts.Read
		a.raise(prompts.Execute, "runs the project's own code")
	}
	slices.Sort(a.Paths)
	slices.Sort(a.Destinations)
	a.Paths, a.Destinations = slices.Compact(a.Paths), slices.Compact(a.Destinations)
	return a.Report
}

// raise records an effect.
func (a *analysis) raise(effect prompts.Effect, cause string) {
	if !slices.Contains(a.Effects, effect) {
		a.Effects = append(a.Effects, effect)
	}
	if effect.Severity() > a.Effect.Severity() {
		a.Effect, a.Cause = effect, cause
	}
}

// unclear records something whose effect cannot be known, which may therefore be anything.
func (a *analysis) unclear(cause string) { a.raise(prompts.Execute, cause) }

// step spends one unit of work, and reports whether there was any left.
func (a *analysis) step() bool {
	a.steps++
	if a.steps > maxSteps || a.depth > maxDepth {
		a.unclear("is too long or too deeply nested to examine")
		return false
	}
	return true
}

// afford is step for work that grows with the length of some paths.
func (a *analysis) afford(paths ...string) bool {
	for _, path := range paths {
		a.steps += 1 + len(path)/128
	}
	return a.step()
}

// nested runs an inner part of the analysis, within the limits.
func (a *analysis) nested(inner func()) {
	a.depth++
	if a.step() {
		inner()
	}
	a.depth--
}
