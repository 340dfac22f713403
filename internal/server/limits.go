package server

import (
	"net"
	"net/http"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"gavel/internal/membudget"
	"gavel/internal/refusal"
	"gavel/proposals"
	"gavel/verdicts/ledger"
)

const (
	// maxBody bounds every request's body, a batch's too.
	maxBody = proposals.MaxBytes
	// keyMemory bounds the requests that one key has in hand at once. Further ones wait their turn.
	keyMemory = 8 * maxBody
	// keyRequests bounds their number, since the smallest still takes a deep stack. Waiting callers do not count.
	keyRequests = 256
	// requestBytes is the memory that a request takes beside its body.
	requestBytes = 32 << 10
)

var errRateLimited = &refusal.Error{
	Kind: refusal.Overloaded, Code: "rate_limited", RetryAfter: time.Second,
	Message: "this key is over its rate limit; try again in a second", Hint: "the server's --rate sets the limit",
}

var errTooManyCallers = &refusal.Error{
	Kind: refusal.Overloaded, Code: "too_many_callers", RetryAfter: time.Second,
	Message: "too many of this key's requests are waiting", Hint: `ask without "wait", or raise the server's --max-callers`,
}

// allowance keeps one key's flood from starving the others.
type allowance struct {
	requests *rate.Limiter // nil for no limit
	memory   *semaphore.Weighted
	waiting  atomic.Int64
}

func (s *Server) allowance(key ledger.Key) *allowance {
	found, ok := s.allowances.Load(key.ID)
	if !ok {
		fresh := &allowance{memory: semaphore.NewWeighted(keyMemory)}
		if s.Rate > 0 {
			fresh.requests = rate.NewLimiter(rate.Limit(s.Rate), 2*s.Rate)
		}
		found, _ = s.allowances.LoadOrStore(key.ID, fresh)
	}
	return found.(*allowance)
}

func (a *allowance) spend() error {
	if a.requests != nil && !a.requests.Allow() {
		return errRateLimited
	}
	return nil
}

// enter waits for a request's turn, and for the memory to read its body. A caller who could not be kept waiting is
// refused here, before anything is admitted.
func (s *Server) enter(r *http.Request, key ledger.Key, caller *allowance) (leave func(), err error) {
	if err := caller.spend(); err != nil {
		return nil, err
	}
	if caller.waiting.Load() >= int64(s.MaxCallers) && r.URL.Query().Has("wait") {
		return nil, errTooManyCallers
	}
	s.inHand.Add(1)
	share := cost(r)
	if err := membudget.Acquire(r.Context(), caller.memory, share); err != nil {
		s.inHand.Add(-1)
		return nil, err
	}
	endTurn := func() {
		caller.memory.Release(share)
		s.inHand.Add(-1)
	}
	release, err := s.app.Gate.Memory().Bodies.Reserve(r.Context(), key.Tenant, requestBytes+bodySize(r))
	if err != nil {
		endTurn()
		return nil, err
	}
	return func() { release(); endTurn() }, nil
}

// bodySize is the most that will be read of a request's body.
func bodySize(r *http.Request) int {
	if r.ContentLength < 0 {
		return maxBody
	}
	return int(min(r.ContentLength, maxBody))
}

// cost is a request's share of its key's memory.
func cost(r *http.Request) int64 { return int64(max(bodySize(r), keyMemory/keyRequests)) }

// pacedListener accepts slowly while requests queue for their turn, so that a crowd which arrives at once waits in
// the kernel's backlog and not in our memory.
type pacedListener struct {
	net.Listener
	inHand *atomic.Int64
}

func (l pacedListener) Accept() (net.Conn, error) {
	runtime.Gosched() // Connections already accepted get to be counted.
	if l.inHand.Load() > keyRequests {
		time.Sleep(time.Millisecond)
	}
	return l.Listener.Accept()
}
