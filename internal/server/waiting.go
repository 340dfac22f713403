package server

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
)

// crowd is the number of waiting callers beyond which the next are parked. Too low, and busy pipelines reconnect for
// every verdict. Too high, and their buffers and stacks fill memory.
const crowd = 1000

// waiting is the rest of a handler's work, which may take minutes. It must keep no hold on the request.
type waiting func(context.Context) (any, error)

func (rest waiting) run(ctx context.Context) (_ any, err error) {
	defer contain(&err)
	return rest(ctx)
}

func (s *Server) wait(w http.ResponseWriter, r *http.Request, caller *allowance, work waiting) {
	caller.waiting.Add(1)
	rest := waiting(func(ctx context.Context) (any, error) {
		defer caller.waiting.Add(-1)
		return work(ctx)
	})
	defer s.waiters.Add(-1)
	if s.waiters.Add(1) > crowd && s.park(w, rest) {
		return
	}
	result, err := rest.run(r.Context())
	respond(w, r, result, err)
}

// park takes a connection from net/http, which spends several times as much memory on an open request as a wait
// needs. The reply then closes the connection. It reports false for HTTP/2, whose connections are shared.
func (s *Server) park(w http.ResponseWriter, rest waiting) bool {
	// First, because from the hijack on net/http no longer waits for this request at shutdown.
	s.parked.Add(1)
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		s.parked.Done()
		return false
	}
	go func() {
		defer s.parked.Done()
		defer conn.Close()
		// Noticing a caller who hangs up would cost a second goroutine. The wait has an end of its own.
		result, err := rest.run(context.Background())
		respond(&parkedReply{conn, http.Header{}}, new(http.Request), result, err)
	}()
	return true
}

// parkedReply writes one HTTP/1.1 reply of known length straight to a connection.
type parkedReply struct {
	net.Conn
	header http.Header
}

func (p *parkedReply) Header() http.Header { return p.header }

// WriteHeader leaves any failure for the write of the body to meet.
func (p *parkedReply) WriteHeader(status int) {
	p.header.Set("Connection", "close")
	head := bytes.NewBuffer(fmt.Appendf(nil, "HTTP/1.1 %d %s\r\n", status, http.StatusText(status)))
	_ = p.header.Write(head)
	_, _ = p.Write(append(head.Bytes(), "\r\n"...))
}
