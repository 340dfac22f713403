package console

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"gavel/internal/rollout"
	"gavel/verdicts/ledger"
	"gavel/verdicts/policyapi"
)

// wholePolicy, as the version to compare with, asks for the files themselves.
const wholePolicy = "none"

// shownChanges bounds the steps of a rollout that the page lists.
const shownChanges = 10

type policiesView struct {
	Name     string
	Policies []policyapi.Status
	Log      []policyapi.Version
	Changes  []change
	// Lines is the diff that leads from From to Version or, with no From, all of Version.
	From, Version string
	Lines         []policyLine
	// Shadow is set if Version has judged in shadow.
	Shadow *policyapi.Comparison
}

type policyLine struct{ Tone, Text string }

// change is a step of a rollout, in words. Undone is the version that a rollback took out of use.
type change struct {
	Words, Version, Undone, Who string
	At                          time.Time
}

// RolledBack reports whether a rollback is the last thing that happened to a version.
func (p policiesView) RolledBack(version string) bool {
	last := slices.IndexFunc(p.Changes, func(c change) bool { return c.Version == version || c.Undone == version })
	return last >= 0 && p.Changes[last].Undone == version
}

func (c *console) policies(v visit) (_ http.Handler, err error) {
	view := policiesView{Name: cmp.Or(v.FormValue("name"), c.app.Rollout.Served())}
	if view.Policies, err = c.app.Rollout.Policies(v.Context(), v.key); err != nil {
		return nil, err
	}
	if view.Log, err = c.app.Rollout.PolicyLog(v.Context(), v.key, view.Name); err != nil {
		return nil, err
	}
	history, err := c.app.Rollout.History(v.Context(), v.key, view.Name)
	if err != nil {
		return nil, err
	}
	view.Changes = describeChanges(history)
	chosen := chooseVersion(view.Log, v.FormValue("version"))
	if chosen < 0 {
		return notFound(v)
	}
	view.Version = view.Log[chosen].Version
	if view.From = cmp.Or(v.FormValue("from"), baseVersion(view.Log, chosen)); view.From == wholePolicy {
		view.From = ""
		view.Lines, err = c.files(v, view)
	} else {
		view.Lines, err = c.diff(v, view)
	}
	if err != nil {
		return nil, err
	}
	shadow, err := c.app.Rollout.ShadowReport(v.Context(), v.key, view.Name, view.Version)
	if err == nil && (shadow.Compared > 0 || view.Log[chosen].Shadow) {
		view.Shadow = shadow
	}
	return v.page("policies", "Policies", view), err
}

func isActive(v policyapi.Version) bool { return v.Active }

// chooseVersion finds the wanted version, or else the one in shadow, the active one or the newest.
func chooseVersion(log []policyapi.Version, wanted string) int {
	if wanted != "" {
		return slices.IndexFunc(log, func(v policyapi.Version) bool { return v.Version == wanted })
	}
	if shadow := slices.IndexFunc(log, func(v policyapi.Version) bool { return v.Shadow }); shadow >= 0 {
		return shadow
	}
	return max(0, slices.IndexFunc(log, isActive))
}

// baseVersion is the active version, since an owner asks what activating another would change. The active one itself
// is shown whole.
func baseVersion(log []policyapi.Version, chosen int) string {
	if active := slices.IndexFunc(log, isActive); active >= 0 && active != chosen {
		return log[active].Version
	}
	return wholePolicy
}

func describeChanges(history []rollout.Change) (changes []change) {
	for i, step := range history[:min(len(history), shownChanges)] {
		c := change{Words: "Activated", Version: step.Status.Active, Who: cmp.Or(step.ActorName, step.Actor), At: step.At}
		switch {
		case step.Kind == ledger.EventRollback:
			if c.Words = "Rolled back to"; i+1 < len(history) {
				c.Undone = history[i+1].Status.Active
			}
		case step.Kind == ledger.EventShadow && step.Status.Shadow == "":
			c.Words, c.Version = "Ended the shadow run", ""
		case step.Kind == ledger.EventShadow:
			c.Words, c.Version = "Began a shadow run of", step.Status.Shadow
		}
		changes = append(changes, c)
	}
	return changes
}

func (c *console) files(v visit, view policiesView) (lines []policyLine, err error) {
	version, err := c.app.Rollout.PolicyVersion(v.Context(), v.key, view.Name, view.Version)
	for _, name := range slices.Sorted(maps.Keys(version.Files)) {
		lines = append(lines, policyLine{"file", name})
		for line := range strings.Lines(version.Files[name]) {
			lines = append(lines, policyLine{"", strings.TrimRight(line, "\r\n")})
		}
	}
	return lines, err
}

var diffTones = map[byte]string{'+': "added", '-': "removed", '@': "info"}

func (c *console) diff(v visit, view policiesView) (lines []policyLine, err error) {
	text, err := c.app.Rollout.PolicyDiff(v.Context(), v.key, view.Name, view.From, view.Version)
	skip := 0
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		if name, ok := strings.CutPrefix(line, "diff a/"); ok {
			name, _, _ = strings.Cut(name, " b/")
			lines, skip = append(lines, policyLine{"file", name}), 2 // The next two lines only repeat the name.
		} else if skip--; skip < 0 && line != "" {
			lines = append(lines, policyLine{diffTones[line[0]], line})
		}
	}
	return lines, err
}
