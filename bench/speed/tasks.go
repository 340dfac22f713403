package main

import (
	"errors"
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
	fmt.Println("the server's CPU for an append and a call\n    task     a read     judged   sent to the judge   peak memory")
	for _, size := range []int{100 << 10, 1 << 20, 10 << 20} {
		server, err := r.serve(1)
		if err != nil {
			return err
		}
		read, _, err := r.timeTask(server, size, readCall, `"APPROVED"`)
		if err != nil {
			return err
		}
		send, sent, err := r.timeTask(server, size, sendCall, judged(0))
		if err != nil {
			return err
		}
		used, err := server.usage()
		if err != nil {
			return err
		}
		fmt.Printf("%4.1f MiB %10v %10v %16d KB %10.0f MB\n", float64(size)/(1<<20), read, send, sent/1000, used.peak)
		server.kill()
	}
	return nil
}

// timeTask returns the CPU time and the bytes sent to the judge, for each call in a new task.
func (r *rig) timeTask(server *process, size int, call, want string) (cpu time.Duration, sent int64, err error) {
	const calls = 100
	a, id := api{server.address, r.secret}, fmt.Sprint(time.Now().UnixNano())
	if err := a.openTask(id, inboxPages(size, resultBytes)...); err != nil {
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
	return ((after.cpu - before.cpu) / calls).Round(100 * time.Microsecond), (r.sent.Load() - sent) / calls, err
}

type growthCmd struct{}

func (growthCmd) Run(r *rig) error {
	if err := r.prepareMail(0); err != nil {
		return err
	}
	server, err := r.serve(1)
	if err != nil {
		return err
	}
	return errors.Join(r.grow(server, 3), r.grow(server, 1))
}

// grow has one call in so many escalate, and so stay open with all the text before it. The judge approves the others.
func (r *rig) grow(server *process, every int) error {
	const calls, pageBytes = 300, 8000
	a, id := api{server.address, r.secret}, fmt.Sprint("every-", every)
	before, err := r.ledgerBytes()
	if err := errors.Join(err, a.openTask(id)); err != nil {
		return err
	}
	for n, page := range inboxPages(calls*pageBytes, pageBytes) {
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
	if _, err := server.usageOnceIdle(); err != nil { // Cases get their summaries in the background.
		return err
	}
	after, err := r.ledgerBytes()
	fmt.Printf("%d calls on %.1f MiB of text, %d of them open cases: the ledger grew by %.1f MiB, %.1f times the text\n",
		calls, float64(calls*pageBytes)/(1<<20), calls/every, float64(after-before)/(1<<20), float64(after-before)/(calls*pageBytes))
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
