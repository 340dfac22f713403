package mcpproxy

import (
	"context"
	"sync"

	"gavel/internal/integrations/conversation"
	"gavel/proposals"
)

// maxBacklog bounds the text that is kept while Gavel cannot be reached.
const maxBacklog = 64 << 20

// history sends to the task, in order, what the client has been given. Adding to it never waits for Gavel.
type history struct {
	task *conversation.Task
	// sending is the task's lock, which a caller can stop waiting for.
	sending chan struct{}

	mu      sync.Mutex
	backlog []proposals.Segment
	// unsent is the size of what has been added since the task was last up to date.
	unsent int
}

func newHistory(task *conversation.Task) *history {
	task.Log = new(conversation.MemoryLog)
	return &history{task: task, sending: make(chan struct{}, 1)}
}

func (h *history) add(segment proposals.Segment) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.unsent > maxBacklog {
		return
	}
	h.backlog = append(h.backlog, segment)
	if h.unsent += len(segment.Text); h.unsent > maxBacklog {
		h.backlog = append(h.backlog, conversation.Unread)
	}
}

// offer sends the backlog, unless that is under way. A failure is reported by the next flush.
func (h *history) offer(ctx context.Context) {
	select {
	case h.sending <- struct{}{}:
		_, _ = h.send(ctx, "")
	default:
	}
}

// flush returns the task's id once it has everything. Lost is as for conversation.Task.Send.
func (h *history) flush(ctx context.Context, lost string) (string, error) {
	select {
	case h.sending <- struct{}{}:
		return h.send(ctx, lost)
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (h *history) send(ctx context.Context, lost string) (string, error) {
	defer func() { <-h.sending }()
	h.mu.Lock()
	backlog, size := h.backlog, h.unsent
	h.backlog = nil
	h.mu.Unlock()
	if err := conversation.Add(h.task.Log, backlog...); err != nil {
		return "", err
	}
	id, err := h.task.Send(ctx, lost)
	if err == nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.unsent -= size; size > maxBacklog {
			// More may have been dropped while this was being sent.
			h.backlog = append(h.backlog, conversation.Unread)
		}
	}
	return id, err
}
