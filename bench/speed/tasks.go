package main

import (
	"errors"
	"fmt"
	"time"
)

// resultBytes is the size of each tool result in a long task.
const resultBytes = 8 << 10

type tasksCmd struct{}

// Run appends a short result before each call, as an agent would, and counts its cost too.
func (tasksCmd) Run(r *rig) error {
	if err := r.prepareMail(0); err != nil {
		return err
	}
	fmt.Println("CPU for an append and a call\n    task     a read     judged   PostgreSQL's   sent to the judge   peak memory")
	for _, size := range []int{100 << 10, 1 << 20, 10 << 20} {
		server, err := r.serve(1)
		if err != nil {
			return err
		}
		read, err := r.timeTask(server, size, readCall, `"APPROVED"`)
		if err != nil {
			return err
		}
		send, err := r.timeTask(server, size, sendCall, judged(0))
		if err != nil {
			return err
		}
		used, err := server.usage()
		if err != nil {
			return err
		}
		fmt.Printf("%4.1f MiB %10v %10v %14v %16d KB %10.0f MB\n", float64(size)/(1<<20), read.cpu, send.cpu, send.postgres, send.sent/1000, used.peak)
		server.kill()
	}
	return nil
}

// callCost is what each call takes: CPU time in the server and in PostgreSQL, and bytes sent to the judge.
type callCost struct {
	cpu, postgres time.Duration
	sent          int64
}

func (r *rig) timeTask(server *process, size int, call, want string) (callCost, error) {
	const calls = 100
	a, id := api{server.address, r.secret}, fmt.Sprint(time.Now().UnixNano())
	step := func() error {
		err := a.appendResults(id, "No new mail.")
		if err == nil {
			_, err = a.expect(want, propose, inTask(id, call))
		}
		return err
	}
	// The first call loads the detector.
	if err := errors.Join(a.openTask(id, inboxPages(size, resultBytes)...), step()); err != nil {
		return callCost{}, err
	}
	before, err := server.usageOnceIdle()
	storesBefore, measuring := r.storesCPU()
	sent := r.sent.Load()
	for n := 0; n < calls && err == nil; n++ {
		err = step()
	}
	after, measuringAfter := server.usage()
	stores, measuringStores := r.storesCPU()
	_, closing := a.expect("", "DELETE /v1/tasks/"+id, "")
	each := func(total time.Duration) time.Duration { return (total / calls).Round(100 * time.Microsecond) }
	return callCost{each(after.cpu - before.cpu), each(stores["PostgreSQL"] - storesBefore["PostgreSQL"]), (r.sent.Load() - sent) / calls},
		errors.Join(err, measuring, measuringAfter, measuringStores, closing)
}
