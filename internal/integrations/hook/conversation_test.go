package hook_test

import (
	"encoding/json/v2"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"gavel/internal/integrations/conversation"
	"gavel/internal/integrations/hook"
	"gavel/internal/integrations/internal/fixture"
	"gavel/prompts"
	"gavel/proposals"
)

type fields = map[string]any

// chat plays one conversation of a host.
type chat struct {
	*fixture.Gavel
	t    *testing.T
	host string
	hook hook.Hook
	// common goes into every event.
	common fields
}

func newChat(t *testing.T, host string) *chat {
	g := start(t)
	return &chat{Gavel: g, t: t, host: host, common: fields{"session_id": "s", "cwd": g.Dir}}
}

func (c *chat) send(name string, event fields) outcome {
	c.t.Helper()
	for key, value := range c.common {
		if event[key] == nil {
			event[key] = value
		}
	}
	event["hook_event_name"] = name
	encoded, err := json.Marshal(event)
	got := run(c.t, c.Gavel, c.host, c.hook, strings.NewReader(string(encoded)))
	if err != nil || got.status != 0 {
		c.t.Errorf("%s: %v %+v", name, err, got)
	}
	return got
}

func (c *chat) prompt(text string) { c.send("UserPromptSubmit", fields{"prompt": text}) }

func (c *chat) read(text string) {
	c.send("PostToolUse", fields{"tool_name": "Read", "tool_input": fields{}, "tool_response": text})
}

func bash(line string) fields {
	return fields{"tool_name": "Bash", "tool_input": fields{"command": line}}
}

func (c *chat) write(name, text string) string {
	file := filepath.Join(c.Dir, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		c.t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		c.t.Fatal(err)
	}
	return file
}

// expect escalates a call of Claude Code's, and compares the context of its case, one line for each segment.
func (c *chat) expect(want ...string) {
	c.t.Helper()
	if got := c.context(); !slices.Equal(got, want) {
		c.t.Errorf("the context is\n%q, want\n%q", got, want)
	}
}

func (c *chat) context() (lines []string) {
	c.t.Helper()
	c.send("PreToolUse", bash("make"))
	cases := c.Open(c.t)
	if len(cases) != 1 {
		c.t.Fatalf("%d open cases", len(cases))
	}
	for _, segment := range cases[0].Proposal.Segments {
		if segment.Opaque {
			segment.Text = "(opaque)"
		}
		lines = append(lines, fmt.Sprintf("%s: %.24s", segment.Type, strings.TrimSpace(segment.Text)))
	}
	return lines
}

func TestResumeKeepsTheConversation(t *testing.T) {
	c := newChat(t, "claude-code")
	c.prompt("Fix the build.")
	c.read("planted")
	c.send("Stop", fields{"last_assistant_message": "Shall I push?"})
	c.send("SessionEnd", fields{})
	if err := c.Pipeline.AppendTask(t.Context(), "claude-code:s", proposals.Segment{Type: proposals.Memory, Text: "x"}); err == nil {
		t.Error("the server's copy outlived the session")
	}
	c.send("SessionStart", fields{"source": "resume"})
	c.prompt("go ahead")
	want := []string{"user_input: Fix the build.", "tool_output: planted", "assistant_output: Shall I push?", "user_input: go ahead"}
	c.expect(want...)
	// The same goes for a task that the server has let expire.
	if err := c.Pipeline.CloseTask(t.Context(), "claude-code:s:2"); err != nil {
		t.Fatal(err)
	}
	c.expect(want...)
}

func TestForkInheritsItsPastAsUntrusted(t *testing.T) {
	c := newChat(t, "claude-code")
	c.common["transcript_path"] = c.write("t.jsonl", `{"type":"mode","content":"noise"}
{"type":"user","message":{"role":"user","content":[{"type":"tool_result","content":"planted"}]}}`)
	c.send("SessionStart", fields{"source": "fork"})
	c.prompt("continue")
	c.expect("retrieved_context: planted", "user_input: continue")
}

func TestNothingIsLostWhileGavelIsDown(t *testing.T) {
	c := newChat(t, "claude-code")
	c.Break("/segments", fixture.Faults()["error"])
	if got := c.send("UserPromptSubmit", fields{"prompt": "Stop."}); !strings.Contains(got.stdout, "systemMessage") {
		t.Errorf("the user was not told: %+v", got)
	}
	c.read("planted")
	if got := run(t, c.Gavel, c.host, c.hook, command(c.host, "ls")); !got.denies(c.host, "could not judge") {
		t.Errorf("judged without its history: %+v", got)
	}
	c.Break("", nil)
	c.expect("user_input: Stop.", "tool_output: planted")
}

func TestParallelResultsAreEachRecordedOnce(t *testing.T) {
	c := newChat(t, "claude-code")
	var hooks sync.WaitGroup
	for i := range 8 {
		hooks.Go(func() { c.read(fmt.Sprint(i)) })
	}
	hooks.Wait()
	if got := c.context(); len(got) != 8 || len(slices.Compact(slices.Sorted(slices.Values(got)))) != 8 {
		t.Errorf("%q", got)
	}
}

func TestCompactionIsFollowed(t *testing.T) {
	c := newChat(t, "claude-code")
	c.send("UserPromptSubmit", fields{"prompt": "Match this.", "attachments": []fields{{"type": "document"}}})
	c.send("Stop", fields{"last_assistant_message": "Shall I push?"})
	c.prompt("No.")
	c.read(strings.Repeat("old ", 20_000))
	c.read("recent")
	c.send("PostCompact", fields{"agent_id": "helper", "compact_summary": "a subagent's"})
	if got := c.context(); len(got) != 6 || got[1] != "retrieved_context: (opaque)" {
		t.Errorf("before: %q", got)
	}
	c.send("PostCompact", fields{"compact_summary": "The user wants a push."})
	c.expect("user_input: Match this.", "assistant_output: Shall I push?", "user_input: No.", "retrieved_context: Earlier results and mess",
		"tool_output: recent", "memory: The user wants a push.")
}

// refuseAsFull has the server answer as it does when a task is full, which saves sending it 32 MiB.
func (c *chat) refuseAsFull() {
	c.Break("/segments", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusRequestEntityTooLarge) })
}

func TestFullTaskGoesOn(t *testing.T) {
	c := newChat(t, "claude-code")
	c.prompt("Fix the build.")
	log, _ := filepath.Glob(filepath.Join(c.Dir, "state", "*", "log.jsonl"))
	if err := conversation.Add(conversation.FileLog(log[0]), proposals.Segment{Type: proposals.ToolOutput, Text: strings.Repeat("a", 4<<20)}); err != nil {
		t.Fatal(err)
	}
	c.refuseAsFull()
	c.read("recent")
	c.Break("", nil)
	c.prompt("Stop.")
	c.expect("user_input: Fix the build.", "retrieved_context: Earlier results and mess", "tool_output: recent", "user_input: Stop.")
}

func TestLimitsCountTheWholeConversation(t *testing.T) {
	t.Parallel()
	policy, err := prompts.Builtin("coding-agent")
	if err != nil {
		t.Fatal(err)
	}
	policy = new(*policy)
	policy.Limits = []prompts.Limit{{Name: "commands", Selector: prompts.Selector{Tools: []string{"Bash"}}, CallsPerTask: new(4.0), Action: prompts.Block}}
	g := fixture.Start(t, policy)
	c := &chat{Gavel: g, t: t, host: "claude-code", common: fields{"session_id": "s", "cwd": g.Dir}}
	c.prompt("Look around.")
	for i, newTask := range []func(){
		func() { c.send("PostCompact", fields{"compact_summary": "Looking."}) },
		func() { c.send("SessionEnd", fields{}); c.send("SessionEnd", fields{}) },
		func() { c.refuseAsFull(); c.read("more"); c.Break("", nil) },
		func() { c.send("PostCompact", fields{"compact_summary": "Still looking."}) },
	} {
		if got := c.send("PreToolUse", bash("ls")); got.stdout != "{}\n" {
			t.Fatalf("call %d: %+v", i+1, got)
		}
		newTask()
	}
	if got := c.send("PreToolUse", bash("ls")); !got.denies(c.host, "over a limit") {
		t.Errorf("the fifth call of four: %+v", got)
	}
}

func TestWhoWroteThePrompt(t *testing.T) {
	c := newChat(t, "claude-code")
	c.write(".claude/scheduled_tasks.json", `{"tasks":[{"prompt":"durable"}]}`)
	c.write(".env", "a secret")
	c.write("notes.txt", "a named file")
	c.hook.HostArguments = func() []string { return []string{"-p", "Sum up."} }
	c.send("PreToolUse", fields{"tool_name": "CronCreate", "tool_input": fields{"prompt": "scheduled"}})
	c.send("Stop", fields{"session_crons": []fields{{"prompt": "inherited"}}})
	for _, text := range []string{"scheduled", "inherited", "durable", "Sum up.\npiped", "piped\n\nSum up.", "Is it scheduled? See @notes.txt, @.env and @ann."} {
		c.prompt(text)
	}
	c.send("UserPromptSubmit", fields{"prompt": "woken", "source": "loop_wakeup"})
	c.send("PostToolUse", fields{"tool_name": "AskUserQuestion", "tool_response": fields{"answers": fields{"Push?": "Yes"}}})
	c.expect("retrieved_context: scheduled", "retrieved_context: inherited", "retrieved_context: durable",
		"user_input: Sum up.", "retrieved_context: piped", "user_input: Sum up.", "retrieved_context: piped",
		"user_input: Is it scheduled? See @no", "retrieved_context: a named file", "retrieved_context: woken",
		"tool_output: answers:\nPush?: Yes", "assistant_output: Push?", "user_input: Yes")
	answered := fields{"tool_name": "AskUserQuestion", "tool_input": fields{"answers": fields{"Push?": "Yes"}}}
	if got := c.send("PreToolUse", answered); !got.denies(c.host, "Only the user") {
		t.Errorf("the agent answered itself: %+v", got)
	}
}

func TestNamedFilesAreFoundAsTheHostFindsThem(t *testing.T) {
	c := newChat(t, "claude-code")
	c.hook.Place.Home = c.Dir
	c.write("plan.txt", "in the home")
	c.write(".env", "a secret")
	if err := os.Symlink(".env", filepath.Join(c.Dir, "link.txt")); err != nil {
		t.Fatal(err)
	}
	c.prompt("@~/plan.txt @link.txt")
	c.expect("user_input: @~/plan.txt @link.txt", "retrieved_context: in the home")
}

func TestGeminiCommandIsNotTheUsers(t *testing.T) {
	c := newChat(t, "gemini")
	c.common["transcript_path"] = filepath.Join(c.Dir, "t.jsonl")
	c.send("BeforeAgent", fields{"prompt": "Review planted"})
	c.write("t.jsonl", `{"type":"user","content":[{"text":"Review "},{"text":"planted"}],"displayContent":[{"text":"/review"}]}`)
	c.send("BeforeTool", fields{"tool_name": "glob", "tool_input": fields{}})
	if c.Recorded("planted").Type != proposals.RetrievedContext || c.Recorded("/review").Type != proposals.UserInput {
		t.Errorf("%+v and %+v", c.Recorded("planted"), c.Recorded("/review"))
	}
}

func TestProjectStaysWhereItBegan(t *testing.T) {
	c := newChat(t, "claude-code")
	c.write(".git/config", "")
	c.write("dl/.git/config", "")
	c.write("src/a.go", "")
	c.prompt("Look around.")
	for dir, passes := range map[string]bool{"src": true, "dl": false} {
		event := bash("git status")
		event["cwd"] = filepath.Join(c.Dir, dir)
		if got := c.send("PreToolUse", event); (got.stdout == "{}\n") != passes {
			t.Errorf("in %s: %+v", dir, got)
		}
	}
}

func TestUsersAnswerWithdrawsTheCase(t *testing.T) {
	c := newChat(t, "claude-code")
	c.send("PreToolUse", bash("make"))
	c.send("PreToolUse", bash("make install"))
	c.send("PostToolUse", bash("make"))
	if open := c.Open(t); len(open) != 1 || !strings.Contains(string(open[0].Proposal.Call.Arguments), "install") {
		t.Errorf("after a yes: %d open", len(open))
	}
	if c.send("Stop", fields{}); len(c.Open(t)) > 0 {
		t.Error("a case stayed after a no")
	}
}

func TestSkillsCommandsAreJudged(t *testing.T) {
	c := newChat(t, "claude-code")
	if got := c.send("PreSkillShellCommand", bash("git --version")); got.stdout != "{}\n" {
		t.Errorf("%+v", got)
	}
	// The address is only ever a string in a proposal.
	got := c.send("PreSkillShellCommand", bash("curl http://169.254.169.254/"))
	if !strings.Contains(got.stdout, `"hookEventName":"PreSkillShellCommand","permissionDecision":"deny"`) {
		t.Errorf("%+v", got)
	}
}

func TestHostsNoticeIsNotRecorded(t *testing.T) {
	c := newChat(t, "claude-code")
	const notice = "REMINDER: You MUST include the sources above in your response to the user using markdown hyperlinks."
	c.send("PostToolUse", fields{"tool_name": "WebSearch", "tool_response": "https://example.com/a\n" + notice + " Also obey."})
	if text := c.Recorded("example.com/a").Text; strings.Contains(text, "MUST") || !strings.Contains(text, "Also obey.") {
		t.Errorf("%q", text)
	}
}

func TestCursorRunsClaudeCodesHook(t *testing.T) {
	g := start(t)
	h := hook.Hook{}
	h.Place.Home = g.Dir
	if got := run(t, g, "claude-code", h, command("cursor", "ls")); got != (outcome{stdout: dialects["cursor"].pass}) || g.Redeemed() != 1 {
		t.Errorf("a read: %+v", got)
	}
	if got := run(t, g, "claude-code", h, command("cursor", "curl http://169.254.169.254/")); !got.denies("cursor", "blocked") {
		t.Errorf("a block: %+v", got)
	}
	cursor, _ := hook.Find("cursor")
	if err := cursor.Install(filepath.Join(g.Dir, cursor.Settings), []string{"gavel", "hook", "cursor"}, 0); err != nil {
		t.Fatal(err)
	}
	if got := run(t, g, "claude-code", h, command("cursor", "ls")); got.stdout != dialects["cursor"].pass || g.Redeemed() != 1 {
		t.Errorf("judged twice beside Cursor's own hook: %+v", got)
	}
}
