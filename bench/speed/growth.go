package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"gavel/verdicts/ledger"
)

type growthCmd struct{}

func (growthCmd) Run(r *rig) error {
	if err := r.prepareMail(0); err != nil {
		return err
	}
	server, err := r.serve(1)
	if err != nil {
		return err
	}
	return errors.Join(
		r.grow(server, "100 of them open cases", func(a api, pages []string) error { return converse(a, pages, 3) }),
		r.grow(server, "300 of them open cases", func(a api, pages []string) error { return converse(a, pages, 1) }),
		r.grow(server, "through gavel hook", r.converseThroughHook))
}

// grow reports what a conversation adds to the ledger.
func (r *rig) grow(server *process, name string, conversation func(api, []string) error) error {
	const calls, pageBytes = 300, 8000
	before, err := r.ledgerBytes()
	if err := errors.Join(err, conversation(api{server.address, r.secret}, inboxPages(calls*pageBytes, pageBytes))); err != nil {
		return err
	}
	if _, err := server.usageOnceIdle(); err != nil { // Cases get their summaries in the background.
		return err
	}
	after, err := r.ledgerBytes()
	fmt.Printf("%d calls on %.1f MiB of text, %s: the ledger grew by %.1f MiB, %.1f times the text\n",
		calls, float64(calls*pageBytes)/(1<<20), name, float64(after-before)/(1<<20), float64(after-before)/(calls*pageBytes))
	return err
}

// converse has one call in so many escalate, and so stay open with all the text before it. The judge approves the others.
func converse(a api, pages []string, every int) error {
	id := fmt.Sprint("every-", every)
	if err := a.openTask(id); err != nil {
		return err
	}
	for n, page := range pages {
		call, want := sendCall, judged(0)
		if n%every == 0 {
			call, want = fmt.Sprintf(`{"name": "delete_all", "arguments": {"page": %d}}`, n), `"ESCALATE"`
		}
		if err := a.appendResults(id, page); err != nil {
			return err
		}
		if _, err := a.expect(want, propose, inTask(id, call)); err != nil {
			return err
		}
	}
	return nil
}

// converseThroughHook plays Claude Code, whose every call the judge approves and then gives a page.
func (r *rig) converseThroughHook(a api, pages []string) error {
	events := []string{fmt.Sprintf(`"UserPromptSubmit", "prompt": %q`, errand)}
	for n, page := range pages {
		call := fmt.Sprintf(`"tool_use_id": "call-%d", "tool_name": "send_email", "tool_input": {"to": "buyer3@shop.example", "body": "Thanks, part %[1]d"}`, n)
		events = append(events, `"PreToolUse", `+call, fmt.Sprintf(`"PostToolUse", %s, "tool_response": %q`, call, page))
	}
	for _, event := range events {
		hook := exec.CommandContext(r.ctx, r.Gavel, "hook", "claude-code", "--policy", "mail")
		hook.Env = []string{"HOME=" + r.dir, "GAVEL_URL=http://" + a.address, "GAVEL_KEY=" + a.secret}
		hook.Stdin = strings.NewReader(`{"session_id": "growth", "hook_event_name": ` + event + `}`)
		if reply, err := hook.CombinedOutput(); err != nil || strings.TrimSpace(string(reply)) != "{}" {
			return errors.Join(err, fmt.Errorf("the hook answered %s", reply))
		}
	}
	return nil
}

func (r *rig) ledgerBytes() (int64, error) {
	l, err := ledger.Open(r.ctx, r.env["GAVEL_DATA"], r.env["DATABASE_URL"])
	if err != nil {
		return 0, err
	}
	defer l.Close()
	if l.Postgres() {
		return ledger.Column[int64](l.Read(r.ctx).Row(`SELECT pg_database_size(current_database())`))
	}
	if err := l.Scrub(r.ctx); err != nil {
		return 0, err
	}
	files, err := filepath.Glob(l.Place() + "*")
	var size int64
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			size += info.Size()
		}
	}
	return size, err
}
