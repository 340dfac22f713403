package mcpproxy

import (
	"context"
	"sync"

	"gavel/internal/integrations/session"
	"gavel/proposals"
)

// maxBacklog bounds the text that is kept while Gavel cannot be reached.
const maxBacklog = 64 << 20

// history sends to the task, in order, what the client has been given. What cannot be sent is kept for the next try,
// and no call is proposed before all of it is there.
type history struct {
	session *session.Session
	// sending is a lock that a caller can stop waiting for.
	sending chan struct{}

	mu      sync.Mutex
	backlog []proposals.Segment
	size    int
}

func newHistory(s *session.Session) *history {
	return &history{session: s, sending: make(chan struct{}, 1)}
}

func (h *history) add(segments ...proposals.Segment) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, segment := range segments {
		if h.size > maxBacklog {
			if h.backlog[len(h.backlog)-1].Source != session.Unread.Source {
				h.backlog = append(h.backlog, session.Unread)
			}
			return
		}
		h.backlog = append(h.backlog, segment)
		h.size += len(segment.Text)
	}
}

// offer sends the backlog, unless that is under way. A failure is reported by the next flush.
func (h *history) offer(ctx context.Context) {
	select {
	case h.sending <- struct{}{}:
		_ = h.send(ctx)
	default:
	}
}

// flush returns once the task has everything.
func (h *history) flush(ctx context.Context) error {
	select {
	case h.sending <- struct{}{}:
		return h.send(ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (h *history) send(ctx context.Context) error {
	defer func() { <-h.sending }()
	for {
		batch, size := h.next()
		if len(batch) == 0 {
			return nil
		}
		if err := h.session.Record(ctx, batch...); err != nil {
			return err
		}
		h.mu.Lock()
		h.backlog, h.size = h.backlog[len(batch):], h.size-size
		h.mu.Unlock()
	}
}

// next returns as many of the oldest segments as go well in one request.
func (h *history) next() (batch []proposals.Segment, size int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, segment := range h.backlog {
		if len(batch) > 0 && size+len(segment.Text) > proposals.MaxBytes/8 {
			break
		}
		batch, size = append(batch, segment), size+len(segment.Text)
	}
	return batch, size
}
