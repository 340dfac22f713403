package hook

import (
	"encoding/json/v2"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"gavel/internal/integrations/conversation"
	"gavel/internal/shell"
	"gavel/internal/textfile"
	"gavel/prompts"
	"gavel/proposals"
)

// prompt is what a host gives the model as the user's turn. Often only a part of it is the user's.
type prompt struct {
	Text string `json:"text"`
	// Typed is the part that the user wrote, where the host or its command line shows that. Nil means all that the
	// host has not marked as inserted.
	Typed *string `json:"typed,omitempty"`
}

// insertions begin the text that hosts put after the user's words: attached files, piped input, other hooks' output,
// and the reports of background tasks and other agents. Inserted text can forge its own end, so none is looked for.
var insertions = []string{
	referencedFiles, "<stdin>", "<hook_context>", "<task-notification", "<teammate-message", "<channel ",
	"<subagent_notification", "<cross-session-message", "<agent-message", "<system-reminder",
}

const referencedFiles = "--- Content from referenced files ---"

// ownWords returns the part of a prompt that its host has not marked as inserted.
func ownWords(text string) string {
	// Gemini CLI puts other hooks' output first, with every "<" in it escaped.
	if inner, ok := strings.CutPrefix(text, "<hook_context>"); ok {
		if i := strings.Index(inner, "<"); i >= 0 && strings.HasPrefix(inner[i:], "</hook_context>") {
			text = inner[i+len("</hook_context>"):]
		}
	}
	for _, marker := range insertions {
		text, _, _ = strings.Cut(text, marker)
	}
	return strings.TrimSpace(text)
}

func (p prompt) own() string {
	if p.Typed != nil {
		return ownWords(*p.Typed)
	}
	return ownWords(p.Text)
}

// segments separates the user's own words from the rest, which authorises nothing.
func (p prompt) segments() []proposals.Segment {
	own := p.own()
	var segments []proposals.Segment
	if own != "" {
		segments = append(segments, proposals.Segment{Type: proposals.UserInput, Text: own})
	}
	before, after, _ := strings.Cut(p.Text, own)
	if rest := strings.TrimSpace(before + after); rest != "" {
		segments = append(segments, proposals.Segment{Type: proposals.RetrievedContext, Source: "prompt", Text: rest})
	}
	return segments
}

// prompt works out who wrote a submitted prompt. Arguments are those of the host's command line.
func (e *event) prompt(s *state, arguments []string) prompt {
	p := prompt{Text: e.Prompt}
	byMachine := e.Source != "" && e.Source != "user" && e.Source != "sdk"
	if e.Agent != "" || byMachine || slices.ContainsFunc(slices.Concat(s.Scheduled, durablePrompts(s.Project)), p.repeats) {
		p.Typed = new("")
		return p
	}
	// Claude Code puts piped input after the prompt of its command line, and Gemini CLI before it, with no mark.
	for _, argument := range arguments {
		argument = strings.TrimPrefix(argument, "--prompt=")
		last := strings.HasSuffix(p.Text, "\n\n"+argument) || strings.Contains(p.Text, "\n\n"+argument+"\n"+referencedFiles)
		if argument != "" && (last || strings.HasPrefix(p.Text, argument+"\n")) {
			p.Typed = &argument
		}
	}
	return p
}

// repeats reports whether the prompt is a scheduled one, perhaps among lines of the host's.
func (p prompt) repeats(scheduled string) bool {
	scheduled = strings.TrimSpace(scheduled)
	return scheduled != "" && strings.Contains("\n"+strings.TrimSpace(p.Text)+"\n", "\n"+scheduled+"\n")
}

// scheduled is a prompt that Claude Code will send itself.
type scheduled struct {
	Prompt string `json:"prompt"`
}

// durablePrompts reads the prompts that any earlier conversation in a project has scheduled for later ones.
func durablePrompts(project string) (prompts []string) {
	var file struct {
		Tasks []scheduled `json:"tasks"`
	}
	// A file that cannot be read schedules nothing.
	text, _ := textfile.Read(filepath.Join(project, ".claude", "scheduled_tasks.json"))
	_ = json.Unmarshal(text, &file)
	for _, task := range file.Tasks {
		prompts = append(prompts, task.Prompt)
	}
	return prompts
}

// noteScheduled remembers the prompts that an event schedules or lists as scheduled.
func (e *event) noteScheduled(s *state) {
	all := e.Crons
	if e.Tool == "CronCreate" || e.Tool == "ScheduleWakeup" {
		var input scheduled
		_ = json.Unmarshal(e.Input, &input) // Without a prompt there is nothing to remember.
		all = append(all, input)
	}
	for _, each := range all {
		if !slices.Contains(s.Scheduled, each.Prompt) {
			s.Scheduled = append(s.Scheduled, each.Prompt)
		}
	}
}

// attachment is a file that comes with a prompt.
type attachment struct {
	Type string `json:"type"`
	File string `json:"file_path"`
}

// attachments returns the files that come with a prompt, and those that Claude Code reads because the user's own
// words name them with @. A named credential stays on this machine, since the host may have refused to read it.
func (e *event) attachments(host, home, own string) (segments []proposals.Segment) {
	all := e.Attachments
	for word := range strings.FieldsSeq(own) {
		if name, ok := strings.CutPrefix(word, "@"); ok && host == "claude-code" && len(all) < maxMentions {
			name, _, _ = strings.Cut(strings.TrimRight(name, ".,;:?!)"), "#")
			if rest, ok := strings.CutPrefix(name, "~/"); ok {
				name = filepath.Join(home, rest)
			}
			if !holdsCredentials(name, shell.Place{Dir: e.dir(), Home: home}) {
				all = append(all, attachment{Type: "file", File: name})
			}
		}
	}
	for _, attached := range all {
		if !filepath.IsAbs(attached.File) {
			attached.File = filepath.Join(e.dir(), attached.File)
		}
		// A name that is no file gives the model nothing. An image or a document with no saved copy does.
		if info, err := os.Stat(attached.File); err == nil && info.Mode().IsRegular() || attached.Type != "file" && attached.Type != "rule" {
			segments = append(segments, readAttachment(attached.File))
		}
	}
	return segments
}

const maxMentions = 100

// holdsCredentials judges a file as a call to read it would be judged, behind any links.
func holdsCredentials(file string, place shell.Place) bool {
	read := object{"file_path": file}
	report, _ := shell.Tool("Read", read, shell.Survey("Read", read, place))
	return slices.Contains(report.Effects, prompts.Credential)
}

func readAttachment(file string) proposals.Segment {
	segment := conversation.Unread
	segment.Source = "attachment"
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > conversation.MaxFile {
		return segment
	}
	data, err := textfile.Read(file)
	switch kind := http.DetectContentType(data); {
	case err != nil:
	case strings.HasPrefix(kind, "text/") && utf8.Valid(data):
		segment.Text, segment.Opaque = string(data), false
	default:
		segment.File = &proposals.File{MediaType: kind, Data: data}
	}
	return segment
}

// HostArguments returns the arguments of the hook's nearest ancestors, among which is the host. It works only on Linux.
func HostArguments() (arguments []string) {
	pid := os.Getppid()
	for range 3 {
		line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		arguments = append(arguments, strings.Split(string(line), "\x00")[1:]...)
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, parent, _ := strings.Cut(string(status), "\nPPid:")
		if _, err := fmt.Sscan(parent, &pid); err != nil {
			break
		}
	}
	return arguments
}
