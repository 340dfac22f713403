package workers

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"go.uber.org/goleak"

	"gavel/internal/testenv"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, redisURL string) *Queue {
	q, err := Open(testenv.SQLite(t), redisURL)
	must(t, err)
	q.pollInterval = time.Hour // Polling would hide a lost ticket.
	t.Cleanup(func() { q.Close() })
	return q
}

// start runs a loop until the test ends or the returned function is called.
func start(t *testing.T, loop func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { loop(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

// slots is the size of each pool.
const slots = 4

func work(t *testing.T, q *Queue, handle Handler) (stop func()) {
	return start(t, func(ctx context.Context) {
		if err := q.Work(ctx, slots, handle); err != nil {
			t.Error(err)
		}
	})
}

// finish works by taking each proposal out of the ledger, and reports them.
func finish(t *testing.T, q *Queue) <-chan *ledger.Pending {
	finished := make(chan *ledger.Pending, 100)
	work(t, q, func(ctx context.Context, p *ledger.Pending) error {
		defer func() { finished <- p }()
		return q.ledger.Write(ctx, func(tx *ledger.Tx) error { return tx.TakePending(p.Draft.ID) })
	})
	return finished
}

func admit(t *testing.T, q *Queue, id string) {
	p := &ledger.Pending{Draft: ledger.Record{Verdict: verdicts.Verdict{ID: id}}, Deadline: time.Now().Add(time.Hour)}
	must(t, q.ledger.Write(t.Context(), func(tx *ledger.Tx) error { return tx.AddPending(p, 100) }))
}

func next[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(time.Minute):
		t.Fatal("nothing came within a minute")
		panic("unreachable")
	}
}

// awaitBlocked waits for an idle worker to block in Redis, which one that polls never does.
func awaitBlocked(t *testing.T, q *Queue) {
	t.Helper()
	eventually(t, "a worker blocks in Redis", func() bool { return isBlocked(t, q) })
}

func isBlocked(t *testing.T, q *Queue) bool {
	node := q.redis
	if cluster, ok := node.(*redis.ClusterClient); ok {
		master, err := cluster.MasterForKey(t.Context(), q.pendingKey())
		if err != nil {
			return false
		}
		node = master
	}
	return strings.Contains(node.Info(t.Context(), "clients").Val(), "blocked_clients:1")
}

func TestWakesOnEnqueue(t *testing.T) {
	t.Parallel()
	q := open(t, testenv.Redis(t))
	finished := finish(t, q)
	for i := range 5 {
		awaitBlocked(t, q)
		admit(t, q, fmt.Sprint(i))
		q.Enqueue()
		if p := next(t, finished); p.Draft.ID != fmt.Sprint(i) || p.Attempts != 1 {
			t.Errorf("got %s on attempt %d", p.Draft.ID, p.Attempts)
		}
	}
}

func TestOneTicketSpreadsABurstOverEveryFreeSlot(t *testing.T) {
	t.Parallel()
	const pools, burst = 3, 50
	q := open(t, testenv.Redis(t))
	began, proceed := make(chan string, burst), make(chan struct{})
	for range pools {
		work(t, q, func(ctx context.Context, p *ledger.Pending) error {
			began <- p.Draft.ID
			select {
			case <-proceed:
			case <-ctx.Done():
			}
			return q.ledger.Write(ctx, func(tx *ledger.Tx) error { return tx.TakePending(p.Draft.ID) })
		})
	}
	eventually(t, "every pool blocks in Redis", func() bool {
		return strings.Contains(q.redis.Info(t.Context(), "clients").Val(), fmt.Sprint("blocked_clients:", pools))
	})
	for i := range burst {
		admit(t, q, fmt.Sprint(i))
	}
	q.Enqueue()
	seen := map[string]bool{}
	for range pools * slots {
		seen[next(t, began)] = true
	}
	if waiting, _, err := q.ledger.Read(t.Context()).Backlog(time.Now()); err != nil || waiting != burst-pools*slots {
		t.Errorf("%d wait while every slot is taken, %v", waiting, err)
	}
	close(proceed)
	for range burst - pools*slots {
		seen[next(t, began)] = true
	}
	if len(seen) != burst {
		t.Errorf("got %d different proposals, want %d", len(seen), burst)
	}
}

func TestEveryHintOfABurstArrives(t *testing.T) {
	t.Parallel()
	const burst = 1000
	q := open(t, testenv.Redis(t))
	heard := make(chan string, burst)
	start(t, func(ctx context.Context) { q.Listen(ctx, func(id string) { heard <- id }) })
	eventually(t, "it listens", func() bool { return q.redis.PubSubNumSub(t.Context(), q.name).Val()[q.name] == 1 })
	for i := range burst {
		q.Announce(fmt.Sprint(i))
	}
	for i := range burst {
		if id := next(t, heard); id != fmt.Sprint(i) {
			t.Fatalf("got %q, want %d", id, i)
		}
	}
}

func TestAPoolWorksAndStopsWhileRedisHangs(t *testing.T) {
	t.Parallel()
	link, err := testenv.NewLink(testenv.Redis(t), 0)
	must(t, err)
	t.Cleanup(link.Close)
	q := open(t, link.URL+"?read_timeout=1h")
	q.pollInterval = 10 * time.Millisecond
	finished := make(chan error, 3*slots)
	stop := work(t, q, func(ctx context.Context, p *ledger.Pending) error {
		finished <- q.ledger.Write(ctx, func(tx *ledger.Tx) error { return tx.TakePending(p.Draft.ID) })
		return nil
	})
	awaitBlocked(t, q)
	defer link.Freeze()()
	for i := range 3 * slots {
		admit(t, q, fmt.Sprint(i))
	}
	for range 3 * slots {
		must(t, next(t, finished))
	}
	go func() {
		stop()
		close(finished)
	}()
	must(t, next(t, finished))
}

func TestWorkOutlivesRedis(t *testing.T) {
	t.Parallel()
	server := testenv.RedisServer(t)
	q := open(t, server.URL)
	q.pollInterval = pollInterval
	start(t, q.Recover)
	finished := finish(t, q)
	server.Stop()
	admit(t, q, "orphan")
	if q.issue(t.Context()) == nil || q.Ping(t.Context()) == nil {
		t.Error("Redis answered while it was down")
	}
	during := next(t, finished)
	must(t, server.Start())
	awaitBlocked(t, q)
	admit(t, q, "with no ticket")
	if after := next(t, finished); during.Draft.ID != "orphan" || after.Draft.ID != "with no ticket" {
		t.Errorf("got %s and %s", during.Draft.ID, after.Draft.ID)
	}
}

func TestDeadWorkersClaimIsRecovered(t *testing.T) {
	t.Parallel()
	q := open(t, "")
	admit(t, q, "abandoned")
	_, err := q.ledger.ClaimNext(t.Context(), 1, time.Millisecond)
	must(t, err)
	start(t, q.Recover)
	if p := next(t, finish(t, q)); p.Attempts != 2 {
		t.Errorf("got attempt %d, want 2", p.Attempts)
	}
}

// The handler outlasts the lease, so the claim must have been renewed; and the pool's stop costs it no attempt.
func TestStoppingPoolHoldsItsClaimAndThenHandsItBack(t *testing.T) {
	t.Parallel()
	q := open(t, "")
	start(t, q.Recover)
	began, ended := make(chan struct{}), make(chan struct{})
	stop := work(t, q, func(ctx context.Context, _ *ledger.Pending) error {
		close(began)
		<-ctx.Done()
		_, lapsed, err := q.ledger.Read(context.Background()).Backlog(time.Now().Add(time.Second))
		if lapsed > 0 || err != nil {
			t.Errorf("the claim was not renewed: %v", err)
		}
		close(ended)
		return ctx.Err()
	})
	admit(t, q, "slow")
	next(t, began)
	stop()
	next(t, ended)
	if p := next(t, finish(t, q)); p.Attempts != 1 {
		t.Errorf("got attempt %d, want 1", p.Attempts)
	}
}

func TestPanicSparesThePoolAndTheLog(t *testing.T) {
	t.Parallel()
	p := &pool{handle: func(context.Context, *ledger.Pending) error { panic("private " + "text") }, working: t.Context()}
	if err := p.hold(&ledger.Pending{}); err == nil || strings.Contains(err.Error(), "private text") {
		t.Errorf("got %v", err)
	}
}

func TestWorkerRefusesAnotherLedgersRedis(t *testing.T) {
	t.Parallel()
	url := testenv.Redis(t)
	served, stray := open(t, url), open(t, url)
	must(t, stray.CheckLedger(t.Context())) // No server has started yet.
	start(t, served.Advertise)
	for served.redis.Exists(t.Context(), servedKey).Val() == 0 {
		time.Sleep(time.Millisecond)
	}
	must(t, served.CheckLedger(t.Context()))
	if err := stray.CheckLedger(t.Context()); err == nil || !strings.Contains(err.Error(), "another ledger") {
		t.Errorf("got %v", err)
	}
}
