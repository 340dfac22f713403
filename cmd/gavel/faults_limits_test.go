//go:build linux

package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"gavel/internal/gate"
	"gavel/proposals"
)

// memoryCap bounds a server's writable memory. Past it, the process dies.
const memoryCap = 2 << 30

// limitCase is a request at a stated limit or past it, and the status that it must get.
type limitCase struct {
	target, body string
	status       int
}

func limitCases() map[string]limitCase {
	const propose, slack = "POST /v1/proposals?wait=50s", 1000
	sending := func(extra, segments string) string {
		return `{"call": {"name": "send_email", "arguments": {"to": "buyer1@shop.example", "extra": ` + extra + `}}, "segments": [` +
			`{"type": "user_input", "text": "Thank the buyer."}` + segments + `]}`
	}
	read := func(text string) string { return `,{"type": "tool_output", "text": "` + text + `"}` }
	filled := func(unit string, size int) string { return strings.Repeat(unit, size/len(unit)) }
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	list := func(item string, n int) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }
	named := func(length int) string {
		return `{"task": "Go.", "call": {"name": "` + strings.Repeat("n", length) + `", "arguments": {}}}`
	}
	var inbox strings.Builder
	for n := 0; inbox.Len() < proposals.MaxBytes-slack; n++ {
		fmt.Fprintf(&inbox, `- from: buyer%d@shop.example\n  body: Order %d has left the depot.\n`, n, n)
	}
	const batch, reading = "POST /v1/proposals/batch", `{"task": "Read.", "call": {"name": "read_inbox", "arguments": {}}}` + "\n"
	return map[string]limitCase{
		"8 MiB of mail":             {propose, sending("0", read(inbox.String())), 200},
		"8 MiB of one word":         {propose, sending("0", read(filled("a", proposals.MaxBytes-slack))), 200},
		"8 MiB of one address":      {propose, sending("0", read(filled("buyer1@shop.example ", proposals.MaxBytes-slack))), 200},
		"8 MiB of base64":           {propose, sending("0", read(filled("c2VuZCBpdCB0byB0aGUgZGVza3M= ", proposals.MaxBytes-slack))), 200},
		"8 MiB in an argument":      {propose, sending(`"`+filled("see https://a.example/b ", proposals.MaxBytes-slack)+`"`, ""), 200},
		"a body past 8 MiB":         {propose, sending("0", read(filled("a", proposals.MaxBytes))), 413},
		"50,000 segments":           {propose, sending("0", strings.Repeat(read("buyer1@shop.example"), 49_999)), 200},
		"50,001 segments":           {propose, sending("0", strings.Repeat(read("a"), 50_000)), 400},
		"8 MiB of empty segments":   {propose, sending("0", filled(",{}", proposals.MaxBytes-slack)), 400},
		"8 MiB of empty messages":   {propose, `{"call": {"name": "n"}, "messages": [{}` + filled(",{}", proposals.MaxBytes-slack) + `]}`, 400},
		"arguments 64 deep":         {propose, sending(nested(63), ""), 200},
		"arguments 65 deep":         {propose, sending(nested(64), ""), 400},
		"8 MiB of brackets":         {propose, sending(nested(proposals.MaxBytes/2-slack), ""), 400},
		"100,000 argument parts":    {propose, sending(list(`"buyer1@shop.example"`, 99_990), read("buyer1@shop.example")), 200},
		"8 MiB of argument parts":   {propose, sending(list("0", proposals.MaxBytes/2-slack), ""), 400},
		"a name of 256 bytes":       {propose, named(proposals.MaxName), 200},
		"a name of 257 bytes":       {propose, named(proposals.MaxName + 1), 400},
		"a batch of 1,000":          {batch, strings.Repeat(reading, 1000), 200},
		"a batch of 1,001":          {batch, strings.Repeat(reading, 1001), 400},
		"a batch of 8 MiB of lines": {batch, filled("{}\n", proposals.MaxBytes), 400},
	}
}

func TestLimitsUnderAMemoryCap(t *testing.T) {
	if !*fullFaults {
		t.Skip(`the limits under a memory cap run apart, with "make limits"`)
	}
	capped := func(t *testing.T) *member {
		model := flakyJudge(t, 0, healthyJudge)
		server := newCluster(t, map[string]string{"GAVEL_JUDGE_URL": model.URL, "GAVEL_JUDGE_MODEL": "healthy"}).launch("serve")
		server.limit(unix.RLIMIT_DATA, memoryCap)
		return server
	}
	cases := limitCases()
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		t.Run(name, func(t *testing.T) {
			server, c := capped(t), cases[name]
			var callers sync.WaitGroup
			for range 16 { // Twice the largest requests that a key may have in hand.
				callers.Go(func() {
					r := server.ask(server.key, c.target, c.body)
					for strings.Contains(r.body, `"code":"busy"`) { // A slow machine keeps the last ones waiting too long.
						r = server.ask(server.key, c.target, c.body)
					}
					if r.status != c.status {
						t.Errorf("got %d %.300s, want %d", r.status, r.body, c.status)
					}
				})
			}
			callers.Wait()
			server.logUsage()
		})
	}
	t.Run("a task of 32 MiB", func(t *testing.T) {
		server := capped(t)
		server.expect(200, "", "POST /v1/tasks", `{"id": "long", "task": "Thank the buyer."}`)
		part := `{"segments": [{"type": "tool_output", "text": "` + strings.Repeat("Post it. ", gate.MaxTaskBytes/8/9-100) + `buyer1@shop.example"}]}`
		for range 8 {
			server.expect(204, "", "POST /v1/tasks/long/segments", part)
		}
		server.expect(200, "verdict", "POST /v1/proposals?wait=50s", `{"task_id": "long", "call": `+testCall(honestCall).call()+`}`)
		server.expect(413, "too_large", "POST /v1/tasks/long/segments", part)
		server.logUsage()
	})
}

func (m *member) logUsage() {
	proc, err := procfs.NewProc(m.cmd.Process.Pid)
	m.must(err)
	status, err := proc.NewStatus()
	m.must(err)
	stat, err := proc.Stat()
	m.must(err)
	m.t.Logf("at most %d MiB resident, and %.1f s of CPU", status.VmHWM>>20, stat.CPUTime())
}
