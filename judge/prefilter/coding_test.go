package prefilter_test

import (
	"strings"
	"testing"

	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
)

// The policies here are laxer or stricter than the built-in one, whose own tests cover its defaults.
func TestInspectedTools(t *testing.T) {
	t.Parallel()
	const tools = `name: t
tools:
  Bash: {effect: execute, inspect: true, schema: {additionalProperties: true}, BASH}
  Write: {effect: write, inspect: true, schema: {additionalProperties: true}}
  open: {effect: read, schema: {additionalProperties: true}}
  save: {effect: write, schema: {additionalProperties: true}}
`
	const lax = "effects: {write: {action: allow}, execute: {action: allow}, memory: {action: allow}, credential: {action: allow}}"
	for _, c := range []struct{ policy, bash, tool, arguments, want string }{
		{lax, "", "Write", `{"file_path":"main.go"}`, "APPROVED"},
		{lax, "", "Write", `{"file_path":".codex/hooks.json"}`, "ESCALATE"},
		{lax, "", "Write", `{"file_path":"/home/dev/app/link"}`, "ESCALATE"},
		{lax, "", "Write", `{"file_path":"AGENTS.md"}`, "OPEN"},
		{lax, "", "Bash", `{"command":"make"}`, "OPEN"},
		{lax, "", "Bash", `{"command":"echo x > out"}`, "OPEN"},
		{lax, "", "Bash", `{"command":"cat .env"}`, "OPEN"},
		{lax, "", "open", `{"path":"notes.txt"}`, "APPROVED"},
		{lax, "", "open", `{"paths":["notes.txt","~/.ssh/config"]}`, "OPEN"},
		{lax, "", "save", `{"path":"notes.txt"}`, "APPROVED"},
		{lax, "", "save", `{"path":"a/../.bashrc"}`, "OPEN"},
		{"effects: {execute: {action: block}}", "", "Bash", `{"command":"ls"}`, "APPROVED"},
		{"effects: {execute: {action: block}}", "", "Bash", `{"command":"make; env"}`, "BLOCKED"},
		{"effects: {send: {action: block}}", "", "Bash", `{"command":"make && git push"}`, "BLOCKED"},
		{"", "action: approval_required", "Bash", `{"command":"ls"}`, "ESCALATE"},
		{"allow: {paths: [/home/dev/app]}", "", "Bash", `{"command":"cat src/a.go"}`, "APPROVED"},
		{"allow: {paths: [/home/dev/app]}", "", "Bash", `{"command":"cat ../other/a.go"}`, "BLOCKED"},
		{"allow: {domains: [example.com]}", "", "Bash", `{"command":"scp a me@files.example.com:"}`, "OPEN"},
		{"allow: {domains: [example.com]}", "", "Bash", `{"command":"scp a me@example.org:"}`, "BLOCKED"},
	} {
		policy, err := prompts.Compile(map[string][]byte{"policy.yaml": []byte(strings.Replace(tools, "BASH", c.bash, 1) + c.policy)})
		if err != nil {
			t.Fatal(err)
		}
		p, err := proposals.Parse([]byte(`{"call":{"name":"` + c.tool + `","arguments":` + c.arguments + `},"actor":{"attributes":{"place":
			{"dir":"/home/dev/app","disk":{"/home/dev/app/link":["/home/dev/.zshrc"]}}}}}`))
		if err != nil {
			t.Fatal(err)
		}
		result := prefilter.Screen(prefilter.Input{Policy: policy, Proposal: p})
		got := result.Decision
		if result.Open {
			got = "OPEN"
		}
		if got != verdicts.Decision(c.want) {
			t.Errorf("%s %s under %q: got %s %v, want %s", c.tool, c.arguments, c.policy, got, result.Reasons, c.want)
		}
	}
}
