// Command console times the console's pages over HTTP on a large ledger of made-up records.
//
//	go run ./bench/console
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"syscall"
	"time"

	"gavel/internal/app"
	"gavel/internal/server/console"
	"gavel/judge"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
	"gavel/workers"
)

var (
	total    = flag.Int("verdicts", 1_000_000, "verdicts in the ledger")
	open     = flag.Int("open", 10_000, "open cases among them")
	requests = flag.Int("requests", 20, "requests for each page")
	keep     = flag.String("data", "", "a folder in which to keep the ledger and reuse it")
	database = flag.String("postgres", "", "the URL of a scratch PostgreSQL database to fill instead")
)

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) (err error) {
	dir := *keep
	if dir == "" {
		if dir, err = os.MkdirTemp("", "gavel-console"); err != nil {
			return err
		}
		defer os.RemoveAll(dir)
	}
	l, err := ledger.Open(ctx, dir, *database)
	if err != nil {
		return err
	}
	defer l.Close()
	queue, err := workers.Open(l, "")
	if err != nil {
		return err
	}
	defer queue.Close()
	a, err := app.New(ctx, app.Config{Ledger: l, Queue: queue, Judge: &judge.Cascade{}, Served: policyVersion(versions - 1)})
	if err != nil {
		return err
	}
	key, secret, err := l.CreateKey(ctx, ledger.Key{Role: ledger.Analyst})
	if err != nil {
		return err
	}
	if events, _, _ := l.Read(ctx).Head(); events < int64(*total) {
		began := time.Now()
		if err := fill(ctx, l, key); err != nil {
			return err
		}
		fmt.Printf("Wrote %d verdicts, %d of them open cases, in %.0f s.\n", *total, *open, time.Since(began).Seconds())
	}
	cases, err := a.Review.Cases(ctx, key, verdicts.QueueQuery{Limit: 1})
	if err != nil || cases.Total == 0 {
		return errors.Join(err, errors.New("the ledger has no open case"))
	}
	server := httptest.NewServer(console.New(a))
	defer server.Close()
	return measure(server.URL+console.Path, secret, cases.Cases[0].Verdict.ID)
}

func measure(base, secret, id string) error {
	token, err := read(http.PostForm(base+"sign-in", url.Values{"key": {secret}}))
	if err != nil {
		return err
	}
	fmt.Printf("%-28s %10s %10s %10s\n", "Page", "Median", "Slowest", "Mean CPU")
	for _, page := range [][2]string{
		{"queue", ""},
		{"queue, last page", fmt.Sprint("?offset=", max(0, *open-50))},
		{"queue, filtered", "?effect=pay&claim=none"},
		{"queue, search", "?q=send+approval"},
		{"queue, search by value", "?q=ana@example.com"},
		{"queue, search, no match", "?q=nothing"},
		{"case", "cases/" + id},
		{"dashboard, 24 hours", "dashboard"},
		{"dashboard, 30 days", "dashboard?period=30d"},
		{"policies with shadow", "policies"},
		{"audit", "audit"},
		{"audit, one case", "audit?subject=" + id},
		{"audit, reviews", "audit?kind=review"},
		{"audit, one day", "audit?since=15d&until=14d"},
		{"audit, search", "audit?q=BLOCKED+send_email"},
		{"audit, from the dashboard", "audit?kind=verdict&outcome=ESCALATE&reason=approval_required&since=30d"},
		{"audit, no match, one step", "audit?q=nothing"},
	} {
		request, err := http.NewRequest(http.MethodGet, base+page[1], nil)
		if err != nil {
			return err
		}
		request.Header.Set(console.LoginHeader, string(token))
		times, before := make([]float64, *requests), cpuMillis()
		for i := range times {
			began := time.Now()
			if _, err := read(http.DefaultClient.Do(request)); err != nil {
				return fmt.Errorf("%s: %w", page[0], err)
			}
			times[i] = time.Since(began).Seconds() * 1000
		}
		slices.Sort(times)
		fmt.Printf("%-28s %7.1f ms %7.1f ms %7.1f ms\n", page[0], times[len(times)/2], times[len(times)-1], (cpuMillis()-before)/float64(len(times)))
	}
	return nil
}

// cpuMillis is the processor time of the server and the client together, which other load on the machine leaves alone.
func cpuMillis() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on a bad argument.
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e6
}

func read(response *http.Response, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s from %s", response.Status, response.Request.URL.Path)
	}
	return io.ReadAll(response.Body)
}
