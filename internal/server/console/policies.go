package console

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"gavel/prompts"
	"gavel/verdicts/policyapi"
)

type policiesView struct {
	Name     string
	Policies []policyapi.Status
	Log      []policyapi.Version
	// The diff leads from From to Version. The first version has no From.
	From, Version string
	Diff          []diffLine
	// Shadow is set if Version has judged in shadow.
	Shadow *policyapi.Comparison
}

type diffLine struct{ Tone, Text string }

func (c *console) policies(v visit) (_ http.Handler, err error) {
	view := policiesView{Name: cmp.Or(v.FormValue("name"), c.app.Rollout.Served())}
	if view.Policies, err = c.app.Rollout.Policies(v.Context(), v.key); err != nil {
		return nil, err
	}
	if view.Log, err = c.app.Rollout.PolicyLog(v.Context(), v.key, view.Name); err != nil {
		return nil, err
	}
	wanted := v.FormValue("version")
	chosen := slices.IndexFunc(view.Log, func(one policyapi.Version) bool { return one.Version == wanted || wanted == "" && one.Shadow })
	if chosen < 0 && wanted != "" || len(view.Log) == 0 {
		return notFound(v)
	}
	chosen = max(chosen, 0)
	view.Version, view.From = view.Log[chosen].Version, v.FormValue("from")
	if view.From == "" && chosen+1 < len(view.Log) {
		view.From = view.Log[chosen+1].Version
	}
	if view.Diff, err = c.diff(v, view); err != nil {
		return nil, err
	}
	shadow, err := c.app.Rollout.ShadowReport(v.Context(), v.key, view.Name, view.Version)
	if err == nil && (shadow.Compared > 0 || view.Log[chosen].Shadow) {
		view.Shadow = shadow
	}
	return v.page("policies", "Policies", view), err
}

var diffTones = map[byte]string{'+': "added", '-': "removed", '@': "info"}

func (c *console) diff(v visit, view policiesView) (lines []diffLine, err error) {
	var text string
	if view.From != "" {
		text, err = c.app.Rollout.PolicyDiff(v.Context(), v.key, view.Name, view.From, view.Version)
	} else {
		var first policyapi.Version
		first, err = c.app.Rollout.PolicyVersion(v.Context(), v.key, view.Name, view.Version)
		text = prompts.Diff(map[string][]byte{}, first.Files.Bytes())
	}
	skip := 0
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		if name, ok := strings.CutPrefix(line, "diff a/"); ok {
			name, _, _ = strings.Cut(name, " b/")
			lines, skip = append(lines, diffLine{"file", name}), 2 // The next two lines only repeat the name.
		} else if skip--; skip < 0 && line != "" {
			lines = append(lines, diffLine{diffTones[line[0]], line})
		}
	}
	return lines, err
}
