package server

import (
	"net"
	"net/http"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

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
)

var errRateLimited = &refusal.Error{
	Kind: refusal.Overloaded, Code: "rate_limited", RetryAfter: time.Second,
	Message: "this key is over its rate limit; try again in a second, or raise the server's --rate",
}

// allowance keeps one key's flood from starving the others.
type allowance struct {
	requests *rate.Limiter // nil for no limit
	memory   *semaphore.Weighted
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

// cost is a request's share of its key's memory.
func cost(r *http.Request) int64 {
	if r.ContentLength < 0 {
		return maxBody
	}
	return min(max(r.ContentLength, keyMemory/keyRequests), maxBody)
}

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
