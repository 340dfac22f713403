package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gavel/internal/eval"
	"gavel/internal/termtext"
	"gavel/prompts"
	"gavel/verdicts/policyapi"
)

type policySuggestCmd struct {
	Remote   remoteFlags `embed:""`
	jsonFlag `embed:""`
	Tool     string   `placeholder:"NAME" help:"Consider only this tool."`
	Min      int      `default:"3" help:"The fewest approvals that may support each origin of each argument."`
	Write    bool     `help:"Apply the diff to the folder. Nothing is pushed or activated."`
	Policy   string   `arg:"" help:"A folder, or name[@version]."`
	Cases    []string `arg:"" optional:"" help:"Files of labelled cases, as for \"gavel eval\". Without them the server learns from its verdicts."`
}

func (c *policySuggestCmd) Run(ctx context.Context) error {
	if c.Write && !isFolder(c.Policy) {
		return errors.New(`--write needs a folder: "gavel policy pull" makes one`)
	}
	policy, err := loadPolicy(ctx, c.Remote, c.Policy)
	if err != nil {
		return err
	}
	suggestions, err := c.suggest(ctx, policy)
	if err != nil {
		return err
	}
	if c.Write {
		if err := c.write(suggestions.Files.Bytes()); err != nil {
			return err
		}
	}
	if c.JSON {
		return c.print(suggestions, nil)
	}
	c.describe(os.Stderr, suggestions)
	_, err = fmt.Print(suggestions.Diff)
	return err
}

func (c *policySuggestCmd) suggest(ctx context.Context, policy *prompts.Policy) (*policyapi.Suggestions, error) {
	if len(c.Cases) == 0 {
		api, err := c.Remote.client()
		if err != nil {
			return nil, err
		}
		return api.Suggest(ctx, policyapi.Suggest{Files: policyapi.FilesOf(policy.Files), Tool: c.Tool, Min: c.Min})
	}
	runs, err := eval.ReadCases(c.Cases...)
	if err != nil {
		return nil, err
	}
	observed, err := eval.ObservationsOf(policy, runs)
	if err != nil {
		return nil, err
	}
	return observed.Suggest(c.Tool, c.Min)
}

func (c *policySuggestCmd) write(files map[string][]byte) error {
	text, changed := files[prompts.PolicyFile]
	if !changed {
		return nil
	}
	delete(files, prompts.PolicyFile)
	if err := prompts.WriteFiles(c.Policy, files); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(c.Policy, prompts.PolicyFile), text, 0o644)
}

// namedCalls is how many of the calls that a rule changes are printed. --json has more.
const namedCalls = 5

func (c *policySuggestCmd) describe(w io.Writer, s *policyapi.Suggestions) {
	say := func(format string, args ...any) { fmt.Fprintln(w, termtext.Line(fmt.Sprintf(format, args...))) }
	detail := func(format string, args ...any) { fmt.Fprint(w, "  "); say(format, args...) }
	for _, rule := range s.Rules {
		say("%s fits %d of %s, and none of %d refused.", rule.Name, rule.Changed, counted(rule.Approved, "approved call"), rule.Refused)
		detail("It would have changed %s.", strings.Join(rule.Calls[:min(len(rule.Calls), namedCalls)], ", "))
		if len(rule.Digests) > 0 {
			detail("It approves %s, whoever asks. The diff names an approval of each.", counted(len(rule.Digests), "exact call"))
		}
		for _, path := range slices.Sorted(maps.Keys(rule.From)) {
			if fields := slices.DeleteFunc(slices.Clone(rule.From[path]), func(origin string) bool { return !prompts.NamesField(origin) }); len(fields) > 0 {
				detail("Check who can write %s, which may give %s.", strings.Join(fields, " and "), path)
			}
		}
		for _, path := range rule.Unrecorded {
			detail("Records do not show what was chosen for %s. Calls that choose are judged until you add %[1]s: [=VALUE].", path)
		}
	}
	for _, tool := range slices.Sorted(maps.Keys(s.Passed)) {
		say("No rule for %s: %s.", tool, s.Passed[tool])
	}
	switch {
	case len(s.Rules) == 0:
		say("Nothing to suggest. A rule needs %d like approvals of calls that the policy leaves to the judge.", c.Min)
	case c.Write:
		say(`Wrote %s. The judge will not see the calls that these rules approve: read them, then run "gavel policy push %[1]s --shadow".`, c.Policy)
	default:
		say("The judge would not see the calls that these rules approve. Read them, then apply the diff with --write.")
	}
}
