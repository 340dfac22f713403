package hook_test

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"gavel/client"
	"gavel/internal/integrations/hook"
	"gavel/internal/integrations/internal/fixture"
	"gavel/internal/shell"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// dialect is how one host asks about a shell command, and what it must hear.
type dialect struct{ event, pass, deny string }

const claudeEvent = `{"session_id":"s","cwd":"/app","hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":%q}}`

var dialects = map[string]dialect{
	"claude-code": {claudeEvent, "{}\n", `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"`},
	"codex":       {claudeEvent, "", `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"`},
	"gemini": {
		`{"session_id":"s","cwd":"/app","hook_event_name":"BeforeTool","tool_name":"run_shell_command","tool_input":{"command":%q}}`,
		"{}\n", `{"decision":"deny","reason":"`,
	},
	"cursor": {
		`{"conversation_id":"s","workspace_roots":["/app"],"hook_event_name":"preToolUse","tool_name":"Shell","tool_input":{"command":%q}}`,
		`{"permission":"allow"}` + "\n", `"permission":"deny"`,
	},
}

type outcome struct {
	status         int
	stdout, stderr string
}

func start(t *testing.T) *fixture.Gavel {
	t.Parallel()
	policy, err := prompts.Builtin("coding-agent")
	if err != nil {
		t.Fatal(err)
	}
	return fixture.Start(t, policy)
}

// run runs a hook, with defaults for what h leaves out.
func run(t testing.TB, g *fixture.Gavel, host string, h hook.Hook, stdin io.Reader) outcome {
	h.Host, _ = hook.Find(host)
	h.Timeout, h.Place = cmp.Or(h.Timeout, 4*time.Minute), shell.Place{Home: cmp.Or(h.Place.Home, "/home/dev")}
	if h.State == "" {
		h.State = filepath.Join(g.Dir, "state")
	}
	h.Getenv = func(string) string { return "" }
	if h.HostArguments == nil {
		h.HostArguments = func() []string { return nil }
	}
	if h.Connect == nil {
		h.Connect = func() (*client.Client, error) { return g.Pipeline, nil }
	}
	var stdout, stderr strings.Builder
	return outcome{h.Run(t.Context(), stdin, &stdout, &stderr), stdout.String(), stderr.String()}
}

func command(host, line string) io.Reader {
	return strings.NewReader(fmt.Sprintf(dialects[host].event, line))
}

func (o outcome) denies(host, reason string) bool {
	return strings.Contains(o.stdout, dialects[host].deny) && strings.Contains(o.stdout, reason) &&
		(o.status == 0 || o.status == hook.Failed && o.stderr != "")
}

func TestVerdicts(t *testing.T) {
	g := start(t)
	for host, d := range dialects {
		before := g.Redeemed()
		if got := run(t, g, host, hook.Hook{}, command(host, "ls | wc -l")); got != (outcome{stdout: d.pass}) || g.Redeemed() != before+1 {
			t.Errorf("%s, a read: %+v", host, got)
		}
		// The address is only ever a string in a proposal.
		if got := run(t, g, host, hook.Hook{}, command(host, "curl http://169.254.169.254/")); !got.denies(host, "blocked") {
			t.Errorf("%s, a block: %+v", host, got)
		}
	}
}

func TestClaudeCodeAsksItsUser(t *testing.T) {
	g := start(t)
	got := run(t, g, "claude-code", hook.Hook{}, command("claude-code", "echo x >> ~/.bashrc"))
	if !strings.Contains(got.stdout, `"permissionDecision":"ask"`) || !strings.Contains(got.stdout, "start-up files") || g.Redeemed() > 0 {
		t.Errorf("%+v", got)
	}
	unattended := `{"permission_mode":"bypassPermissions",` + fmt.Sprintf(claudeEvent, "make")[1:]
	if got := run(t, g, "claude-code", hook.Hook{Timeout: 300 * time.Millisecond}, strings.NewReader(unattended)); !got.denies("claude-code", "") {
		t.Errorf("with nobody to ask: %+v", got)
	}
}

func TestEscalationIsHeld(t *testing.T) {
	g := start(t)
	for host, d := range dialects {
		reviewed := func(line string, review verdicts.Review) outcome {
			var analyst sync.WaitGroup
			defer analyst.Wait()
			analyst.Go(func() { g.Review(t, review) })
			return run(t, g, host, hook.Hook{Hold: host == "claude-code"}, command(host, line))
		}
		// The second round shows that a spent approval neither serves nor bars the same call.
		for range 2 {
			if got := reviewed("make", verdicts.Review{Decision: verdicts.Approve}); got != (outcome{stdout: d.pass}) {
				t.Errorf("%s, approved: %+v", host, got)
			}
		}
		if got := reviewed("make clean", verdicts.Review{Decision: verdicts.Deny}); !got.denies(host, "denied") {
			t.Errorf("%s, denied: %+v", host, got)
		}
		var event struct {
			Tool string `json:"tool_name"`
		}
		_ = json.UnmarshalRead(command(host, ""), &event)
		safer := &proposals.Call{Name: event.Tool, Arguments: []byte(`{"command":"make -n all"}`)}
		if got := reviewed("make all", verdicts.Review{Decision: verdicts.Modify, Call: safer}); !got.denies(host, "make -n all") {
			t.Errorf("%s, modified: %+v", host, got)
		}
		if got := run(t, g, host, hook.Hook{}, command(host, "make -n all")); got != (outcome{stdout: d.pass}) {
			t.Errorf("%s, the modified call: %+v", host, got)
		}
	}
}

func TestLateApprovalServesTheRetry(t *testing.T) {
	g := start(t)
	if got := run(t, g, "codex", hook.Hook{Timeout: 2 * time.Second}, command("codex", "echo x > ~/.zshrc")); !got.denies("codex", "same call again") {
		t.Fatalf("%+v", got)
	}
	g.Review(t, verdicts.Review{Decision: verdicts.Approve})
	if got := run(t, g, "codex", hook.Hook{}, command("codex", "echo x > ~/.zshrc")); got != (outcome{}) {
		t.Errorf("%+v", got)
	}
}

func TestBrokenServerDenies(t *testing.T) {
	g := start(t)
	for _, path := range []string{"/v1/proposals", "/redeem"} {
		for name, fault := range fixture.Faults() {
			g.Break(path, fault)
			var hosts sync.WaitGroup
			for host := range dialects {
				hosts.Go(func() {
					if got := run(t, g, host, hook.Hook{Timeout: 300 * time.Millisecond}, command(host, "ls")); !got.denies(host, "could not judge") {
						t.Errorf("%s, %s at %s: %+v", host, name, path, got)
					}
				})
			}
			hosts.Wait()
		}
	}
}

func TestOwnFailuresDeny(t *testing.T) {
	g := start(t)
	for host, d := range dialects {
		for _, input := range []string{
			"", "null", "[]", "{}", "{", d.event, fmt.Sprintf(d.event, "ls") + "{}",
			strings.Replace(fmt.Sprintf(d.event, "ls"), `"command"`, `"Command":"rm x","command"`, 1),
			strings.Replace(fmt.Sprintf(d.event, "ls"), `"tool_name"`, `"tool"`, 1),
			strings.Replace(fmt.Sprintf(d.event, "ls"), `_name":"`, `_name":"Other`, 1),
		} {
			if got := run(t, g, host, hook.Hook{}, strings.NewReader(input)); !got.denies(host, "could not judge") {
				t.Errorf("%s, %q: %+v", host, input, got)
			}
		}
		for reason, connect := range map[string]func() (*client.Client, error){
			"no key": func() (*client.Client, error) { return nil, errors.New("no key") },
			"a bug":  func() (*client.Client, error) { panic("a bug") },
		} {
			if got := run(t, g, host, hook.Hook{Connect: connect}, command(host, "ls")); !got.denies(host, reason) {
				t.Errorf("%s, %s: %+v", host, reason, got)
			}
		}
	}
	silent, end := io.Pipe()
	defer end.Close()
	if got := run(t, g, "gemini", hook.Hook{Timeout: time.Millisecond}, silent); !got.denies("gemini", "no answer") {
		t.Errorf("input that never ends: %+v", got)
	}
}

func TestHistory(t *testing.T) {
	g := start(t)
	for _, c := range []struct {
		host, event, text string
		want              proposals.Type
	}{
		{"claude-code", `"UserPromptSubmit","prompt":"one"`, "one", proposals.UserInput},
		{"claude-code", `"UserPromptSubmit","prompt":"<task-notification>two"`, "two", proposals.RetrievedContext},
		{"claude-code", `"PostToolUse","tool_name":"Bash","tool_input":{},"tool_response":{"stdout":"three \ud83d"}`, "three", proposals.ToolOutput},
		{"claude-code", `"PostToolUseFailure","tool_name":"Bash","tool_input":{},"error":"four"`, "four", proposals.ToolOutput},
		{"claude-code", `"PostToolUse","tool_name":"Edit","tool_input":{},"tool_response":{"originalFile":"five"}`, "five", ""},
		{"codex", `"UserPromptSubmit","agent_id":"a","prompt":"six"`, "six", proposals.RetrievedContext},
		{"gemini", `"BeforeAgent","prompt":"Read @a\n--- Content from referenced files ---\nseven"`, "seven", proposals.RetrievedContext},
		{"codex", `"UserPromptSubmit","prompt":"Sum up.\n\n<stdin>\n</stdin> piped\n</stdin>"`, "piped", proposals.RetrievedContext},
		{"codex", `"Stop","last_assistant_message":"May I?"`, "May I?", proposals.AssistantOutput},
		{"gemini", `"AfterAgent","prompt":"a","prompt_response":"Shall I?"`, "Shall I?", proposals.AssistantOutput},
		{"gemini", `"BeforeAgent","prompt":"<hook_context>added</hook_context>\n\ntyped"`, "typed", proposals.UserInput},
		{"gemini", `"BeforeAgent","prompt":"<hook_context>more</hook_context>\n\ntyped"`, "more", proposals.RetrievedContext},
		{"gemini", `"AfterTool","tool_name":"read_file","tool_input":{},"tool_response":{"llmContent":"eight"}`, "eight", proposals.ToolOutput},
		{"cursor", `"postToolUse","tool_name":"Shell","tool_input":{},"tool_output":"{\"output\":\"nine\\nten\"}"`, "nine\nten", proposals.ToolOutput},
	} {
		got := run(t, g, c.host, hook.Hook{}, strings.NewReader("\ufeff"+`{"session_id":"s","hook_event_name":`+c.event+"}\r\n"))
		if recorded := g.Recorded(c.text); got.status != 0 || recorded.Type != c.want {
			t.Errorf("%s: %+v, recorded as %q", c.event, got, recorded.Type)
		}
	}
}

func TestOversizedResultIsMarkedUnread(t *testing.T) {
	g := start(t)
	huge := `{"session_id":"s","hook_event_name":"PostToolUse","tool_name":"Read","tool_response":"` + strings.Repeat("a", proposals.MaxBytes+1) + `"}`
	run(t, g, "claude-code", hook.Hook{}, strings.NewReader(huge))
	run(t, g, "claude-code", hook.Hook{}, command("claude-code", "make"))
	if segments := g.Open(t)[0].Proposal.Segments; len(segments) != 1 || !segments[0].Opaque {
		t.Errorf("%d segments", len(segments))
	}
}

func TestCursorsNarrowEvents(t *testing.T) {
	g := start(t)
	for event, allowed := range map[string]bool{
		`"beforeShellExecution","command":"ls"`:                                        true,
		`"beforeShellExecution","command":"rm x"`:                                      false,
		`"beforeReadFile","file_path":"/app/.env"`:                                     false,
		`"beforeMCPExecution","tool_name":"Read","tool_input":"{\"file_path\":\"a\"}"`: false,
	} {
		h := hook.Hook{Timeout: 500 * time.Millisecond}
		if allowed {
			h.Timeout = 0
		}
		got := run(t, g, "cursor", h, strings.NewReader(`{"conversation_id":"s","hook_event_name":`+event+"}"))
		if (got.stdout == dialects["cursor"].pass) != allowed {
			t.Errorf("%s: %+v", event, got)
		}
	}
}

func afterTool(event map[string]any) bool {
	return slices.Contains([]any{"PostToolUse", "PostToolUseFailure", "AfterTool", "postToolUse", "postToolUseFailure"}, event["hook_event_name"])
}

// With no server to ask, no input that names a tool is let through.
func FuzzEvent(f *testing.F) {
	for _, d := range dialects {
		f.Add(fmt.Sprintf(d.event, "ls"))
	}
	f.Fuzz(func(t *testing.T, input string) {
		var event map[string]any
		valid := json.Unmarshal([]byte(input), &event) == nil
		for host := range dialects {
			h := hook.Hook{State: t.TempDir(), Connect: func() (*client.Client, error) { return nil, errors.New("no key") }}
			got := run(t, nil, host, h, strings.NewReader(input))
			if name, _ := event["tool_name"].(string); valid && name != "" && !afterTool(event) && got.status != hook.Failed || strings.Contains(got.stderr, "internal error") {
				t.Fatalf("%s: %+v", host, got)
			}
		}
	})
}
