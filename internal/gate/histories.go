package gate

import (
	"maps"
	"slices"
	"sync"
	"time"

	"gavel/proposals"
	"gavel/verdicts/ledger"
)

const (
	historyBytes = 128 << 20
	// historyIdle also bounds how long a task that another process has closed stays in this one's memory.
	historyIdle = 5 * time.Minute
)

// histories keeps the decoded context of busy tasks, so that a proposal reads only what was appended since the last.
type histories struct {
	mu           sync.Mutex
	byGeneration map[string]history
	bytes        int
}

// history is a task's first parts. Its segments are shared, and never changed.
type history struct {
	actor        proposals.Actor
	segments     []proposals.Segment
	parts, bytes int
	used         time.Time
}

func (h *histories) get(r ledger.Reader, task *ledger.Task) (_ history, err error) {
	h.mu.Lock()
	known, ok := h.byGeneration[task.Generation]
	h.mu.Unlock()
	if !ok {
		if known.actor, err = r.TaskActor(task); err != nil {
			return known, err
		}
	}
	if known.parts < task.Parts {
		added, err := r.TaskSegments(task, known.parts)
		if err != nil {
			return known, err
		}
		known.segments, known.parts, known.bytes = slices.Concat(known.segments, added), task.Parts, task.Bytes
	}
	known.used = time.Now()

	h.mu.Lock()
	defer h.mu.Unlock()
	if total := h.bytes + known.bytes - h.byGeneration[task.Generation].bytes; total <= historyBytes {
		if h.byGeneration == nil {
			h.byGeneration = map[string]history{}
		}
		h.byGeneration[task.Generation], h.bytes = known, total
	}
	return known, nil
}

func (h *histories) forget(task *ledger.Task) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.bytes -= h.byGeneration[task.Generation].bytes
	delete(h.byGeneration, task.Generation)
}

func (h *histories) forgetIdle() {
	h.mu.Lock()
	defer h.mu.Unlock()
	maps.DeleteFunc(h.byGeneration, func(_ string, known history) bool {
		idle := time.Since(known.used) > historyIdle
		if idle {
			h.bytes -= known.bytes
		}
		return idle
	})
}
