package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"gavel/verdicts/ledger"
)

type contextCmd struct{}

func (contextCmd) Run(r *rig) error {
	if err := r.prepareMail(0); err != nil {
		return err
	}
	fmt.Println("context   median    per KB   CPU each   peak memory")
	for _, size := range []int{10_000, 100_000, 1_000_000} {
		server, err := r.serve(1)
		if err != nil {
			return err
		}
		l := load{requests: r.mail(size), expect: judged, callers: 1}
		if _, err := r.drive(server, l); err != nil { // This fills the detector's cache.
			return err
		}
		l.duration = r.Duration / 2
		got, err := r.drive(server, l)
		if err != nil {
			return err
		}
		used, err := server.usage()
		if err != nil {
			return err
		}
		perKB := (got.at(0.5) / time.Duration(size/1000)).Round(time.Microsecond)
		fmt.Printf("%4d KB %9v %9v %10v %10.0f MB\n", size/1000, got.at(0.5), perKB, got.cpu, used.peak)
		server.kill()
	}
	return nil
}

type waitersCmd struct{}

// Run has each caller propose a call of its own that escalates, and wait on its own connection for the analyst.
func (waitersCmd) Run(r *rig) error {
	const callers = 10_000
	if err := r.prepareMail(0); err != nil {
		return err
	}
	server, err := r.serve(64)
	if err != nil {
		return err
	}
	proposal := request("/v1/proposals?wait=5m&until=resolved", r.secret,
		[]byte(`{"policy": "mail", "call": {"name": "delete_all"}, "task": "Tidy my inbox."}`))
	for range callers {
		conn, err := net.Dial("tcp", server.address)
		if err != nil {
			return err
		}
		r.cleanups = append(r.cleanups, func() { conn.Close() })
		if _, err := conn.Write(proposal); err != nil {
			return err
		}
	}
	if err := r.awaitEscalations(callers); err != nil {
		return err
	}
	before, first := server.usageOnceIdle() // The cases' summaries are still being written.
	time.Sleep(2 * r.Duration)
	after, second := server.usage()
	fmt.Printf("%d waiting callers: %.0f MB resident, %.0f MB at the peak; idle CPU %.2f%% of one core\n",
		callers, after.resident, after.peak, 100*float64(after.cpu-before.cpu)/float64(2*r.Duration))
	return errors.Join(first, second)
}

func (r *rig) awaitEscalations(want int) error {
	ctx, cancel := context.WithTimeout(r.ctx, 2*time.Minute)
	defer cancel()
	l, err := ledger.Open(ctx, r.env["GAVEL_DATA"], r.env["DATABASE_URL"])
	if err != nil {
		return err
	}
	defer l.Close()
	for got := 0; got < want && err == nil; time.Sleep(100 * time.Millisecond) {
		got, err = ledger.Column[int](l.Read(ctx).Row(`SELECT COUNT(*) FROM escalations`))
	}
	return err
}
