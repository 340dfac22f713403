package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// request is an HTTP request, written out beforehand so that the load takes little of the CPU that it shares.
func request(path, secret string, body []byte) []byte {
	return fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n"+
		"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", path, secret, len(body), body)
}

// load is a stream of requests, taken in turn.
type load struct {
	requests [][]byte
	// expect is text that the reply to the request with an index must hold.
	expect  func(index int) string
	callers int
	// Each caller makes one request, and more while duration lasts.
	duration time.Duration
	// interval, if set, spaces the requests evenly, and each one's latency counts from when it was due.
	interval time.Duration
	// ramp spreads the callers' first requests.
	ramp time.Duration
}

// timings are latencies in ascending order.
type timings []time.Duration

func (t timings) at(quantile float64) time.Duration {
	return t[int(quantile*float64(len(t)-1))].Round(10 * time.Microsecond)
}

// result is what a load met with.
type result struct {
	timings
	// perSecond counts the replies between the end of the ramp and the end of the duration.
	perSecond float64
	// cpu is the server's, for each request, and stores that of Redis and PostgreSQL.
	cpu    time.Duration
	stores storeTimes
}

// storeTimes is CPU time, by the name of the store.
type storeTimes map[string]time.Duration

func (s storeTimes) String() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(s)) {
		parts = append(parts, fmt.Sprintf("%v in %s", s[name], name))
	}
	return strings.Join(parts, ", ")
}

func (r *rig) drive(server *process, l load) (result, error) {
	before, err := server.usage()
	if err != nil {
		return result{}, err
	}
	storesBefore, err := r.storesCPU()
	if err != nil {
		return result{}, err
	}
	var next, steady atomic.Int64
	start := time.Now()
	end := start.Add(l.ramp + l.duration)
	latencies := make([]timings, l.callers)
	callers, ctx := errgroup.WithContext(r.ctx)
	for i := range l.callers {
		callers.Go(func() error {
			conn, err := net.Dial("tcp", server.address)
			if err != nil {
				return err
			}
			defer conn.Close()
			time.Sleep(l.ramp * time.Duration(i) / time.Duration(l.callers))
			for c := (caller{conn: conn, replies: bufio.NewReader(conn)}); ctx.Err() == nil; {
				n, due := int(next.Add(1)-1), time.Now()
				if l.interval > 0 {
					due = start.Add(time.Duration(n) * l.interval)
					time.Sleep(time.Until(due))
				}
				n %= len(l.requests)
				if err := c.exchange(l.requests[n], l.expect(n)); err != nil {
					return err
				}
				latencies[i] = append(latencies[i], time.Since(due))
				if time.Now().After(end) {
					return nil
				}
				if time.Since(start) > l.ramp {
					steady.Add(1)
				}
			}
			return ctx.Err()
		})
	}
	err = callers.Wait()
	after, measuring := server.usage()
	stores, measuringStores := r.storesCPU()
	if err := errors.Join(err, measuring, measuringStores); err != nil {
		return result{}, err
	}
	all := slices.Concat(latencies...)
	slices.Sort(all)
	cpu := ((after.cpu - before.cpu) / time.Duration(len(all))).Round(time.Microsecond)
	for name := range stores {
		stores[name] = ((stores[name] - storesBefore[name]) / time.Duration(len(all))).Round(time.Microsecond)
	}
	return result{all, float64(steady.Load()) / l.duration.Seconds(), cpu, stores}, nil
}

type caller struct {
	conn    net.Conn
	replies *bufio.Reader
	body    bytes.Buffer
}

func (c *caller) exchange(request []byte, expect string) error {
	if _, err := c.conn.Write(request); err != nil {
		return err
	}
	reply, err := http.ReadResponse(c.replies, nil)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	c.body.Reset()
	if _, err := io.Copy(&c.body, reply.Body); err != nil {
		return err
	}
	if reply.StatusCode != http.StatusOK || !bytes.Contains(c.body.Bytes(), []byte(expect)) {
		return fmt.Errorf("got %s %s, want %s", reply.Status, &c.body, expect)
	}
	return nil
}
