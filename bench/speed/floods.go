package main

import (
	"encoding/base64"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"gavel/verdicts/ledger"
)

type floodsCmd struct{}

// Run gives each flood a new server, which dies if it passes the documented 2 GiB.
func (floodsCmd) Run(r *rig) error {
	if err := r.prepareMail(0); err != nil {
		return err
	}
	for _, flood := range []struct {
		name string
		run  func(*rig, *process) (map[string]int, error)
	}{
		{"40 batches of 32 calls on a task of 480 KB", batches},
		{"16 viewers of a case of 28 MiB", viewers},
		{"3 calls on a task of 28 MiB of base64", encodedTask},
		{"8 tenants, each with 2 calls on its own task of 28 MiB", manyTasks},
		{"16 tenants, each with 4 proposals of 8 MiB", manyTenants},
	} {
		server, err := r.serve(64)
		if err == nil {
			err = server.capMemory(2 << 30)
		}
		if err != nil {
			return err
		}
		began := time.Now()
		answers, err := flood.run(r, server)
		used, measuring := server.usage()
		if err := errors.Join(err, measuring); err != nil {
			return fmt.Errorf("%s: %w\n%.2000s", flood.name, err, server.output())
		}
		fmt.Printf("%s: %v in %.1f s, at most %.0f MB\n", flood.name, answers, time.Since(began).Seconds(), used.peak)
		server.kill()
	}
	return nil
}

// together makes n requests at once, and counts their verdicts, or else their errors' codes or their statuses.
func together(n int, ask func(i int) (reply, error)) (map[string]int, error) {
	type answer struct {
		Verdict any `json:"verdict"`
		Error   struct {
			Code string `json:"code"`
		} `json:"error"`
	}
	var mu sync.Mutex
	var callers errgroup.Group
	counts := map[string]int{}
	for i := range n {
		callers.Go(func() error {
			got, err := ask(i)
			var body struct {
				answer
				Results []answer `json:"results"`
			}
			if _ = json.Unmarshal(got.body, &body); body.Results == nil { // A large body is cut off.
				body.Results = []answer{body.answer}
			}
			mu.Lock()
			defer mu.Unlock()
			for _, one := range body.Results {
				verdict, _ := one.Verdict.(string)
				counts[strings.TrimSpace(fmt.Sprint(got.status, " ", verdict, one.Error.Code))]++
			}
			return err
		})
	}
	return counts, callers.Wait()
}

const propose = "POST /v1/proposals?wait=2m"

func batches(r *rig, server *process) (map[string]int, error) {
	a := api{server.address, r.secret}
	if err := a.openTask("batches", inboxPages(480_000, resultBytes)...); err != nil {
		return nil, err
	}
	return together(40, func(batch int) (reply, error) {
		var body strings.Builder
		for n := range 32 {
			fmt.Fprintln(&body, inTask("batches", nthSend(32*batch+n)))
		}
		return a.ask("POST /v1/proposals/batch?wait=2m", body.String())
	})
}

func viewers(r *rig, server *process) (map[string]int, error) {
	a := api{server.address, r.secret}
	if err := a.openTask("viewed", inboxPages(28<<20, 1<<20)...); err != nil {
		return nil, err
	}
	escalated, err := a.expect(`"ESCALATE"`, propose, inTask("viewed", `{"name": "delete_all"}`))
	var verdict struct {
		ID string `json:"id"`
	}
	analyst, creating := r.newKey(server, ledger.Key{Role: ledger.Analyst})
	if err := errors.Join(err, creating, json.Unmarshal(escalated.body, &verdict)); err != nil {
		return nil, err
	}
	return together(16, func(int) (reply, error) { return analyst.ask("GET /v1/cases/"+verdict.ID, "") })
}

func encodedTask(r *rig, server *process) (map[string]int, error) {
	a, pages := api{server.address, r.secret}, inboxPages(21<<20, 3<<20)
	for i, page := range pages {
		pages[i] = base64.StdEncoding.EncodeToString([]byte(page))
	}
	if err := a.openTask("encoded", slices.Insert(pages, 0, inbox(0, mailBytes))...); err != nil {
		return nil, err
	}
	return together(3, func(i int) (reply, error) { return a.ask(propose, inTask("encoded", nthSend(i))) })
}

func (r *rig) tenants(server *process, n int) (all []api, err error) {
	for i := range n {
		a, err := r.newKey(server, ledger.Key{Role: ledger.Pipeline, Tenant: fmt.Sprint("t", i), Policies: []string{"*"}})
		if err != nil {
			return nil, err
		}
		all = append(all, a)
	}
	return all, nil
}

func manyTasks(r *rig, server *process) (map[string]int, error) {
	tenants, err := r.tenants(server, 8)
	pages := inboxPages(27<<20, resultBytes)
	for i := 0; i < len(tenants) && err == nil; i++ {
		err = tenants[i].openTask("own", pages...)
	}
	if err != nil {
		return nil, err
	}
	return together(16, func(i int) (reply, error) { return tenants[i%8].ask(propose, inTask("own", nthSend(i))) })
}

func manyTenants(r *rig, server *process) (map[string]int, error) {
	tenants, err := r.tenants(server, 16)
	if err != nil {
		return nil, err
	}
	body := mailProposal(7_700_000)
	return together(64, func(i int) (reply, error) { return tenants[i%16].ask(propose, body) })
}

type fairnessCmd struct{}

// Run has the judge answer the quiet tenant at once, so that its time is Gavel's alone.
func (fairnessCmd) Run(r *rig) error {
	if err := r.prepareMail(3 * time.Second); err != nil {
		return err
	}
	server, err := r.serve(64)
	if err != nil {
		return err
	}
	tenants, err := r.tenants(server, 2)
	if err != nil {
		return err
	}
	busy, quiet, body := tenants[0], tenants[1], strings.Replace(mailProposal(600<<10), errand, errand+" "+hurry, 1)
	if err := busy.openTask("long", inboxPages(9<<20, resultBytes)...); err != nil {
		return err
	}
	sample := func() (all timings, err error) {
		for range 9 {
			time.Sleep(200 * time.Millisecond)
			got, err := quiet.expect(judged(0), propose, body)
			if err != nil {
				return nil, err
			}
			all = append(all, got.took)
		}
		slices.Sort(all)
		return all, nil
	}
	if _, err := quiet.expect(judged(0), propose, body); err != nil { // This fills the detector's cache.
		return err
	}
	if _, err := server.usageOnceIdle(); err != nil {
		return err
	}
	alone, err := sample()
	if err != nil {
		return err
	}
	var flood errgroup.Group
	for i := range 12 {
		flood.Go(func() error { _, err := busy.expect(judged(0), propose, inTask("long", nthSend(i))); return err })
	}
	beside, err := sample()
	if err := errors.Join(err, flood.Wait()); err != nil {
		return err
	}
	fmt.Printf("a call of 600 KiB, alone: median %v, worst %v\n", alone.at(0.5), alone.at(1))
	fmt.Printf("beside another tenant's 12 on a task of 9 MiB, at a judge that takes 3 s: median %v, worst %v\n", beside.at(0.5), beside.at(1))
	return nil
}

type frozenCmd struct{}

func (frozenCmd) Run(r *rig) error {
	r.Postgres, r.Distance = true, max(r.Distance, time.Nanosecond)
	if err := r.prepareMail(0); err != nil {
		return err
	}
	server, err := r.serve(1)
	if err != nil {
		return err
	}
	a := api{server.address, r.secret}
	read := `{"policy": "mail", "task": "Read.", "call": ` + readCall + `}`
	if _, err := a.expect("APPROVED", propose, read); err != nil {
		return err
	}
	thaw := r.link.Freeze()
	defer thaw()
	var callers errgroup.Group
	for target, body := range map[string]string{"GET /readyz": "", "GET /v1/proposals/unknown": "", propose: read} {
		callers.Go(func() error {
			began := time.Now()
			answers, err := together(100, func(int) (reply, error) { return a.ask(target, body) })
			fmt.Printf("%s: %v within %.1f s\n", target, answers, time.Since(began).Seconds())
			return err
		})
	}
	if err := callers.Wait(); err != nil {
		return err
	}
	thaw()
	got, err := a.expect("APPROVED", propose, read)
	fmt.Printf("once PostgreSQL answers again, a verdict takes %v\n", got.took.Round(time.Millisecond))
	return err
}
