package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"gavel/verdicts/ledger"
)

// resultBytes is the size of each tool result in a long task.
const resultBytes = 8 << 10

type tasksCmd struct{}

// Run appends a short result before each call, as an agent would, and counts its cost too.
func (tasksCmd) Run(r *rig) error {
	if err := r.prepareMail(0); err != nil {
		return err
	}
	fmt.Printf("the server's CPU for an append and a call\n%8s %10s %24s %36s %12s\n",
		"task", "a read", "judged (sent to judge)", "with the judge's share held down", "peak memory")
	for _, size := range []int{100 << 10, 1 << 20, 10 << 20} {
		server, err := r.serve(1)
		if err != nil {
			return err
		}
		var cells []any
		for _, kind := range [][3]string{{"mail", readCall, `"APPROVED"`}, {"mail", sendCall, judged(0)}, {"mail-brief", sendCall, judged(0)}} {
			cpu, sent, err := r.timeTask(server, size, kind[0], kind[1], kind[2])
			if err != nil {
				return err
			}
			cells = append(cells, fmt.Sprintf("%v (%d KB)", cpu, sent/1000))
		}
		used, err := server.usage()
		if err != nil {
			return err
		}
		fmt.Printf("%4.1f MiB %14s %20s %36s %9.0f MB\n", float64(size)/(1<<20), cells[0], cells[1], cells[2], used.peak)
		server.kill()
	}
	return nil
}

// timeTask returns the CPU time and the bytes sent to the judge, for each call in a new task.
func (r *rig) timeTask(server *process, size int, policy, call, want string) (cpu time.Duration, sent int64, err error) {
	const calls = 100
	a, id := api{server.address, r.secret}, fmt.Sprint(time.Now().UnixNano())
	if err := a.openTask(id, policy, inboxPages(size, resultBytes)...); err != nil {
		return 0, 0, err
	}
	var before usage
	for n := -1; n < calls; n++ {
		if n == 0 { // The first call has loaded the detector, and the appends have been indexed.
			if before, err = server.usageOnceIdle(); err != nil {
				return 0, 0, err
			}
			sent = r.sent.Load()
		}
		if err := a.appendResults(id, "No new mail."); err != nil {
			return 0, 0, err
		}
		if _, err := a.expect(want, "POST /v1/proposals?wait=2m", inTask(id, call)); err != nil {
			return 0, 0, err
		}
	}
	after, err := server.usage()
	if err == nil {
		_, err = a.expect("", "DELETE /v1/tasks/"+id, "")
	}
	return (after.cpu - before.cpu) / calls, (r.sent.Load() - sent) / calls, err
}

type growthCmd struct{}

// Run has every call escalate, so that each stays open with all the text before it.
func (growthCmd) Run(r *rig) error {
	const calls = 300
	if err := r.prepareMail(0); err != nil {
		return err
	}
	server, err := r.serve(1)
	if err != nil {
		return err
	}
	a, text := api{server.address, r.secret}, 0
	before, err := r.ledgerBytes()
	if err != nil {
		return err
	}
	if err := a.openTask("long", "mail"); err != nil {
		return err
	}
	for n, page := range inboxPages(calls*8000, 8000) {
		if text += len(page); err == nil {
			err = a.appendResults("long", page)
		}
		if err == nil {
			_, err = a.expect(`"ESCALATE"`, "POST /v1/proposals?wait=2m", inTask("long", fmt.Sprintf(`{"name": "delete_all", "arguments": {"page": %d}}`, n)))
		}
		if err != nil {
			return err
		}
	}
	after, err := r.ledgerBytes()
	fmt.Printf("%d open cases on %.1f MiB of text: the ledger grew by %.1f MiB, %.1f times the text\n",
		calls, float64(text)/(1<<20), float64(after-before)/(1<<20), float64(after-before)/float64(text))
	return err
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
