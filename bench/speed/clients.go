package main

import (
	"context"
	_ "embed"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"gavel/client"
)

//go:embed guarded.py
var guardedPython string

const guardedCalls = 200

type clientsCmd struct {
	Python string `help:"A Python that has the gavel package. Without one, only the Go client is timed."`
}

// Run times a guarded read as an agent meets it: the proposal, its redemption, and the append of its result.
func (c clientsCmd) Run(r *rig) error {
	if err := r.prepareMail(0); err != nil {
		return err
	}
	server, err := r.serve(1)
	if err != nil {
		return err
	}
	a := api{server.address, r.secret}
	for _, size := range []int{100 << 10, 10 << 20} {
		id := fmt.Sprint(size)
		if err := a.openTask(id, inboxPages(size, resultBytes)...); err != nil {
			return err
		}
		times, err := timeGoGuard(client.WithTask(r.ctx, id), a)
		if err != nil {
			return err
		}
		fmt.Printf("%4.1f MiB, Go:     median %v\n", float64(size)/(1<<20), times.at(0.5))
		if c.Python == "" {
			continue
		}
		python := exec.CommandContext(r.ctx, c.Python, "-c", guardedPython, id, fmt.Sprint(guardedCalls))
		python.Env = append(python.Environ(), "GAVEL_URL=http://"+a.address, "GAVEL_KEY="+a.secret)
		median, err := python.CombinedOutput()
		if err != nil {
			return fmt.Errorf("%w\n%s", err, median)
		}
		fmt.Printf("%4.1f MiB, Python: median %s", float64(size)/(1<<20), median)
	}
	return nil
}

func timeGoGuard(ctx context.Context, a api) (times timings, err error) {
	guard := &client.Guard{Client: client.New("http://"+a.address, a.secret)}
	read := client.Wrap(guard, "read_inbox", func(context.Context, map[string]int) (string, error) { return "No new mail.", nil })
	for page := range guardedCalls {
		began := time.Now()
		if _, err := read(ctx, map[string]int{"page": page}); err != nil {
			return nil, err
		}
		times = append(times, time.Since(began))
	}
	slices.Sort(times)
	return times, nil
}
