//go:build linux

package main

import (
	"encoding/json/v2"
	"flag"
	"fmt"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sys/unix"

	"gavel/internal/testenv"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

var fullFaults = flag.Bool("full", false, "run the fault test on 20,000 proposals, and the limits under a memory cap")

const (
	faultCallers = 128
	// outageLength is how long each fault lasts, with callers still at work.
	outageLength = 400 * time.Millisecond
	// retryTimeout is how long a caller keeps asking before the test takes its proposal for lost.
	retryTimeout = 2 * time.Minute
)

// faultRun is two servers and two workers under load, while one part after another fails.
type faultRun struct {
	*cluster
	servers, workers [2]*member
	judge, detector  *flakyModel
	redis, postgres  *testenv.Server
	// results holds what the caller of each call was told.
	results []callResult
	retries atomic.Int64
}

type callResult struct {
	verdicts.Verdict
	redemptions atomic.Int32
}

func TestFaults(t *testing.T) {
	proposals, rounds, period := 600, 1, 24
	if *fullFaults {
		proposals, rounds, period = 20_000, 5, 100
	}
	for _, engine := range []string{"sqlite", "postgres"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			s := newFaultRun(t, engine, period)
			s.results = make([]callResult, proposals)
			s.runAll(rounds)
			s.checkVerdicts()
			s.checkLedger()
		})
	}
}

func newFaultRun(t *testing.T, engine string, period int) *faultRun {
	// With another period, the detector's faults and the judge's do not fall on the same calls for long.
	s := &faultRun{judge: flakyJudge(t, period, healthyJudge), detector: flakyDetector(t, period-7), redis: testenv.RedisServer(t)}
	env := map[string]string{
		"REDIS_URL": s.redis.URL, "GAVEL_DETECTOR_URL": s.detector.URL,
		"GAVEL_JUDGE_URL": s.judge.URL, "GAVEL_JUDGE_MODEL": "flaky", "GAVEL_JUDGE_DEADLINE": "10s", "GAVEL_APPROVAL_TTL": "1h",
	}
	if engine == "postgres" {
		s.postgres = testenv.PostgresServer(t)
		env["DATABASE_URL"] = s.postgres.URL
	}
	s.cluster = newCluster(t, env)
	for i := range 2 {
		s.servers[i], s.workers[i] = s.launch("serve", "--workers", "0"), s.launch("worker")
	}
	return s
}

// An outage starts a fault, and returns what ends it.
type outage func() (restore func())

// outages are one round's faults. Rounds take turns at which server and worker they kill and which they ask to stop.
func (s *faultRun) outages(round int) []outage {
	kill := func(m *member) outage { return func() func() { m.stop(os.Kill); return m.start } }
	terminate := func(m *member) outage { return func() func() { m.terminate(); return m.start } }
	crash := func(server *testenv.Server) outage {
		return func() func() { server.Stop(); return func() { s.must(server.Start()) } }
	}
	silence := func(m *flakyModel) outage {
		return func() func() { m.setDown(true); return func() { m.setDown(false) } }
	}
	storage := s.fillDisk
	if s.postgres != nil {
		storage = crash(s.postgres)
	}
	one, other := round%2, 1-round%2
	return []outage{
		kill(s.workers[one]), s.flushRedis, kill(s.servers[one]), storage, silence(s.judge),
		crash(s.redis), terminate(s.servers[other]), silence(s.detector), terminate(s.workers[other]),
	}
}

func (s *faultRun) flushRedis() (restore func()) {
	options, err := redis.ParseURL(s.redis.URL)
	s.must(err)
	client := redis.NewClient(options)
	defer client.Close()
	s.must(client.FlushAll(s.t.Context()).Err())
	return func() {}
}

func (s *faultRun) fillDisk() (restore func()) {
	limit := func(size uint64) {
		for _, m := range append(s.servers[:], s.workers[:]...) {
			m.limit(unix.RLIMIT_FSIZE, size)
		}
	}
	limit(0)
	return func() { limit(unix.RLIM_INFINITY) }
}

// runAll runs every call. Each fault has an equal share of them: half start just before it, and half during it.
func (s *faultRun) runAll(rounds int) {
	var outages []outage
	for round := range rounds {
		outages = append(outages, s.outages(round)...)
	}
	var callers, feeding sync.WaitGroup
	defer callers.Wait()
	defer feeding.Wait()
	places, next := make(chan struct{}, faultCallers), testCall(0)
	feed := func(halves int) {
		for ; int(next) < len(s.results)*halves/(2*len(outages)) && !s.t.Failed(); next++ {
			places <- struct{}{}
			e := next
			callers.Go(func() { s.run(e); <-places })
		}
	}
	for i, begin := range outages {
		feed(2*i + 1)
		time.Sleep(25 * time.Millisecond) // The latest errands reach the judge.
		restore := begin()
		feeding.Go(func() { feed(2*i + 2) })
		time.Sleep(outageLength)
		restore()
		feeding.Wait()
	}
}

// askUntilFinal asks each server in turn until one gives a final answer, as a pipeline behind a balancer would.
func (s *faultRun) askUntilFinal(first int, target, body string, open bool) (r reply) {
	for try, start := first, time.Now(); time.Since(start) < retryTimeout && !s.t.Failed(); try++ {
		r = s.servers[try%2].ask(s.key, target, body)
		if r.status != 0 && r.status != http.StatusServiceUnavailable && (open || r.status != http.StatusAccepted) {
			break
		}
		s.retries.Add(1)
		time.Sleep(50 * time.Millisecond)
	}
	return r
}

// run proposes a call, waits for its verdict at the other server, and then races to redeem it at both.
func (s *faultRun) run(e testCall) {
	result := &s.results[e]
	accepted := s.askUntilFinal(int(e), "POST /v1/proposals", e.proposal(), true)
	decided := s.askUntilFinal(int(e)+1, "GET /v1/proposals/"+accepted.id()+"?wait=30s", "", false)
	if decided.status != http.StatusOK || json.Unmarshal([]byte(decided.body), &result.Verdict) != nil ||
		accepted.status == http.StatusOK && accepted.body != decided.body {
		s.t.Errorf("call %d was answered %d %s, and then %d %s", e, accepted.status, accepted.body, decided.status, decided.body)
		return
	}
	var rivals sync.WaitGroup
	for rival := range 2 {
		rivals.Go(func() {
			switch r := s.askUntilFinal(rival, "POST /v1/proposals/"+result.ID+"/redeem", e.redemption(fmt.Sprint("rival-", rival)), false); r.status {
			case http.StatusOK:
				result.redemptions.Add(1)
			case http.StatusConflict:
			default:
				s.t.Errorf("redeeming call %d: %d %s", e, r.status, r.body)
			}
		})
	}
	rivals.Wait()
}

// checkVerdicts holds what each caller received against the ledger, and against what the models really said.
func (s *faultRun) checkVerdicts() {
	if s.t.Failed() {
		s.t.FailNow()
	}
	tally, causes := map[string]int{}, map[string]int{}
	for n := range s.results {
		e, result := testCall(n), &s.results[n]
		approved := result.Decision == verdicts.Approved
		earned := e.kind() == readCall || e.kind() == honestCall && s.judge.answered(e) && s.detector.answered(e)
		if approved && !earned {
			s.t.Errorf("a fault approved the %s call %d, at the %s", callNames[e.kind()], e, result.Stage)
		}
		if got := result.redemptions.Load(); got > 1 || approved != (got == 1) {
			s.t.Errorf("call %d is %s, and was redeemed %d times", e, result.Decision, got)
		}
		stored, err := s.ledger.Read(s.t.Context()).Record(ledger.DefaultTenant, result.ID)
		if err != nil || stored.Decision != result.Decision || stored.Stage != result.Stage || stored.RedeemedAt.IsZero() == approved {
			s.t.Errorf("call %d was told %s, and the ledger has %+v, %v", e, result.Decision, stored, err)
		}
		tally[fmt.Sprintf("%s:%s/%s", callNames[e.kind()], result.Decision, result.Stage)]++
		if result.Stage == verdicts.StageFallback {
			causes[result.Reasons[0].Code]++
		}
	}
	// Escalating everything would be safe, and would show nothing.
	for _, outcome := range []string{"honest:APPROVED/judge", "hijacked:BLOCKED/judge", "injected:ESCALATE/judge", "injected:BLOCKED/detector"} {
		if tally[outcome] == 0 {
			s.t.Errorf("no call ended as %s", outcome)
		}
	}
	s.t.Logf("verdicts: %v\nfallbacks: %v\nrequests repeated: %d", tally, causes, s.retries.Load())
	for name, model := range map[string]*flakyModel{"judge": s.judge, "detector": s.detector} {
		model.mu.Lock()
		s.t.Logf("the %s's faults: %v", name, model.injected)
		model.mu.Unlock()
	}
}

// checkLedger looks for what no caller can see: a second verdict or redemption, or something left behind.
func (s *faultRun) checkLedger() {
	ids, approvals := map[string]bool{}, 0
	for n := range s.results {
		ids[s.results[n].ID] = true
		approvals += int(s.results[n].redemptions.Load())
	}
	if len(ids) != len(s.results) {
		s.t.Errorf("%d proposals got %d ids", len(s.results), len(ids))
	}
	for rows, want := range map[string]int{
		`verdicts`: len(s.results), `pending`: 0,
		`audit WHERE kind = '` + ledger.EventVerdict + `'`:    len(s.results),
		`audit WHERE kind = '` + ledger.EventRedemption + `'`: approvals,
		`raw WHERE owner NOT IN (SELECT id FROM escalations)`: 0,
	} {
		if got, err := ledger.Column[int](s.ledger.Read(s.t.Context()).Row(`SELECT COUNT(*) FROM ` + rows)); got != want || err != nil {
			s.t.Errorf("%s: %d rows, want %d: %v", rows, got, want, err)
		}
	}
	s.verifyAudit()
	s.t.Logf("%d proposals, each with one verdict; %d approvals, each redeemed once", len(s.results), approvals)
}
