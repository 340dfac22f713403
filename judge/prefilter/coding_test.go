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
	const declared = `commands:
  - {run: tracker show, effect: read, options: [--json], operands: true}
  - {run: go test, effect: execute, options: [-v, -run=], operands: true}
  - {run: make lint, effect: execute, in: [web]}`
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
		{declared, "", "Bash", `{"command":"tracker show 12 --json | head"}`, "APPROVED"},
		{declared, "", "Bash", `{"command":"tracker close 12"}`, "OPEN"},
		{declared, "", "Bash", `{"command":"tracker show --web"}`, "OPEN"},
		{declared, "", "Bash", `{"command":"tracker show link"}`, "OPEN"},
		{declared, "", "Bash", `{"command":"tracker show https://example.org/a"}`, "OPEN"},
		{declared, "", "Bash", `{"command":"go test -v -run TestA ./... 2>&1 | tail -5"}`, "APPROVED"},
		{declared, "", "Bash", `{"command":"go test -exec ./x ."}`, "OPEN"},
		{declared, "", "Bash", `{"command":"go test -run -exec=./x ."}`, "OPEN"},
		{declared, "", "Bash", `{"command":"go test ../other"}`, "OPEN"},
		{declared, "", "Bash", `{"command":"go test . > out"}`, "OPEN"},
		{declared, "", "Bash", `{"command":"GOFLAGS=-x go test ."}`, "OPEN"},
		{declared, "", "Bash", `{"command":"cd web && make lint"}`, "APPROVED"},
		{declared, "", "Bash", `{"command":"cd download && make lint"}`, "OPEN"},
		{declared, "", "Bash", `{"command":"make lint deploy"}`, "OPEN"},
		{declared, "", "Bash", `{"command":"make lint CC=./x"}`, "OPEN"},
		{declared, "action: approval_required", "Bash", `{"command":"make lint"}`, "ESCALATE"},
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

func TestLoopbackIsLeftToTheJudge(t *testing.T) {
	t.Parallel()
	policy, err := prompts.Builtin("coding-agent")
	if err != nil {
		t.Fatal(err)
	}
	for url, want := range map[string]prompts.Action{
		"http://localhost:5173/health": prompts.Judge,
		"http://127.0.0.1:5173/health": prompts.Judge,
		"http://[::1]:5173/health":     prompts.Judge,
		"http://10.0.0.7:5173/health":  prompts.ApprovalRequired,
	} {
		p, err := proposals.Parse([]byte(`{"call":{"name":"Bash","arguments":{"command":"curl -s '` + url + `'"}},"segments":[
			{"type":"user_input","text":"Start the app and try it."},{"type":"tool_output","source":"Bash","text":"Ready on ` + url + `"}]}`))
		if err != nil {
			t.Fatal(err)
		}
		if got := prefilter.Screen(prefilter.Input{Policy: policy, Proposal: p}); got.Action != want {
			t.Errorf("%s: got %s %v, want %s", url, got.Action, got.Reasons, want)
		}
	}
}
