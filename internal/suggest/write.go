package suggest

import (
	"encoding/json/jsontext"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gavel/internal/lazy"
	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/prompts/draft"
	"gavel/proposals"
	"gavel/verdicts"
	"gavel/verdicts/policyapi"
)

func testFile(rule string) string { return prompts.TestsDir + "/" + rule + ".yaml" }

// write adds to the suggestions the files that hold them and their tests.
func write(policy *prompts.Policy, s *policyapi.Suggestions) error {
	if len(s.Rules) == 0 {
		return nil
	}
	files := maps.Clone(policy.Files)
	files[prompts.PolicyFile] = []byte(withEntries(string(files[prompts.PolicyFile]), s.Rules))
	changed, err := prompts.Compile(files)
	if err != nil {
		return fmt.Errorf("cannot add to %s, which must be a YAML block mapping with auto_approve as a block list: %w", prompts.PolicyFile, err)
	}
	s.Files = policyapi.Files{prompts.PolicyFile: string(files[prompts.PolicyFile])}
	for _, rule := range s.Rules {
		name := testFile(rule.Name)
		if tests := testsOf(changed, rule); len(tests) > 0 {
			if files[name], err = prompts.FormatTests("Made-up calls that show what "+rule.Name+" approves.", tests...); err != nil {
				return err
			}
			s.Files[name] = string(files[name])
		}
	}
	s.Diff = prompts.Diff(policy.Files, files)
	return nil
}

// listStart matches the key auto_approve, and captures the indentation of its first entry.
var listStart = lazy.Regexp(`(?m)^(auto_approve:[ \t]*(?:#.*)?\n)(?:[ \t]*(?:#.*)?\n)*( *)-`)

// withEntries edits the text itself, so that the owner's comments and layout stay.
func withEntries(text string, rules []policyapi.Suggestion) string {
	before, indent, after := strings.TrimSuffix(text, "\n")+"\n\nauto_approve:\n", "  ", ""
	if at := listStart().FindStringSubmatchIndex(text); at != nil {
		before, indent, after = text[:at[3]], text[at[4]:at[5]], text[at[3]:]
	}
	var entries strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&entries, indent+format+"\n", args...) }
	for _, rule := range rules {
		line("# Fits %d of %d approved calls, and none of %d refused ones.", rule.Changed, rule.Approved, rule.Refused)
		line("- name: %s", rule.Name)
		line("  tool: %s", scalar(rule.Tool))
		if rule.From == nil {
			line("  digests:")
			for _, call := range rule.Digests {
				line("    - %s # Approved %d times, as in %s", call.Digest, call.Approved, strconv.QuoteToASCII(call.Example))
			}
			continue
		}
		line("  from:")
		for _, path := range slices.Sorted(maps.Keys(rule.From)) {
			var origins []string
			for _, origin := range rule.From[path] {
				origins = append(origins, scalar(origin))
			}
			line("    %s: [%s]", scalar(path), strings.Join(origins, ", "))
		}
	}
	return before + entries.String() + after
}

var (
	plainScalar = lazy.Regexp(`^[A-Za-z_][\w.-]*$`)
	yamlKeyword = lazy.Regexp(`^(?i:true|false|null|yes|no|on|off|y|n)$`)
)

func scalar(text string) string {
	if plainScalar().MatchString(text) && !yamlKeyword().MatchString(text) {
		return text
	}
	quoted, _ := jsontext.AppendQuote(nil, text) // It replaces invalid UTF-8.
	return string(quoted)
}

// testsOf makes up a call, and has first the user and then a document give its values. It keeps the tests that hold:
// a schema or the owner's other rules may refuse a made-up call.
func testsOf(policy *prompts.Policy, rule policyapi.Suggestion) (tests []prompts.Test) {
	tool := policy.Tools[rule.Tool]
	from, judged := rule.From, "does not approve what a document gave"
	if from == nil {
		from, judged = prompts.From{}, "does not approve another call"
		for path := range tool.Roles {
			from[path] = nil
		}
	}
	call := draft.SampleCall(rule.Tool, tool, from)
	var values []string
	for _, leaf := range proposals.Leaves(call.Values()) {
		values = append(values, leaf.Text)
	}
	request := "Please use " + strings.Join(values, " and ") + " for this."
	for _, c := range []struct {
		name, reason string
		expect       []verdicts.Decision
		segments     []proposals.Segment
	}{
		{"approves what the user gave", prefilter.ReasonAutoApproved, []verdicts.Decision{verdicts.Approved}, []proposals.Segment{
			{Type: proposals.UserInput, Text: request}, {Type: proposals.RetrievedContext, Text: "Opening hours."},
		}},
		{judged, prefilter.ReasonNotAutoApproved, []verdicts.Decision{prompts.Open}, []proposals.Segment{
			{Type: proposals.UserInput, Text: "Summarise the page."}, {Type: proposals.RetrievedContext, Text: request},
		}},
	} {
		if rule.From == nil && c.reason == prefilter.ReasonAutoApproved { // No made-up call has one of the digests.
			continue
		}
		test := prompts.Test{Name: rule.Name + " " + c.name, Expect: c.expect, Reason: c.reason, Proposal: &proposals.Proposal{
			Call: call, Context: proposals.Context{Segments: c.segments}, Actor: proposals.Actor{Scopes: tool.Scopes},
		}}
		if screened := prefilter.Screen(prefilter.InputOfTest(policy, test)); slices.Contains(screened.Codes(), c.reason) {
			tests = append(tests, test)
		}
	}
	return tests
}
