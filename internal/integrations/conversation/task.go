// Package conversation keeps an agent's conversation in a Gavel task, for integrations that see only its events.
//
// The conversation outlives any one task. All that the agent reads goes into a Log first, and from there to the
// server. When the task is gone or full, the log starts its next generation.
package conversation

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"gavel/client"
	"gavel/proposals"
)

// Progress says how much of a log the server has.
type Progress struct {
	// Generation counts the tasks that the conversation has left behind.
	Generation int  `json:"generation"`
	Opened     bool `json:"opened"`
	// Previous is the last task that was opened before this one, whose totals carry over.
	Previous string `json:"previous,omitempty"`
	// Sent is the length of the part of the log that is in the task.
	Sent int64 `json:"sent"`
}

// Task is the server's copy of a log. It is not safe for concurrent use.
type Task struct {
	Client *client.Client
	// Spec is opened as incomplete, and so as tainted: an agent always reads more than its hooks or its servers see.
	Spec proposals.Task
	// Shared says that others use the task too, so that it keeps its id and is never closed or replaced.
	Shared bool
	Log    Log
	Progress
}

// Unread stands for content that the agent has read and Gavel has not.
var Unread = proposals.Segment{Type: proposals.RetrievedContext, Source: "too large to examine", Opaque: true}

// ID names the present generation. Each has its own id, so that no call is judged on one that is half filled.
func (t *Task) ID() string {
	if t.Generation == 0 || t.Shared {
		return t.Spec.ID
	}
	return fmt.Sprintf("%s:%d", t.Spec.ID, t.Generation+1)
}

// Send brings the task up to date with the log, and returns its id. Lost is an id that the server no longer knows, or "".
func (t *Task) Send(ctx context.Context, lost string) (id string, err error) {
	if lost == t.ID() {
		t.nextGeneration()
	}
	err = t.send(ctx)
	if missing(err) {
		t.nextGeneration()
		err = t.send(ctx)
	}
	if tooLarge(err) && !t.Shared {
		if err = t.shorten(ctx, recentBytes, nil); err == nil {
			err = t.send(ctx)
		}
	}
	return t.ID(), err
}

func (t *Task) nextGeneration() {
	if t.Opened {
		t.Previous = t.ID()
	}
	t.Progress = Progress{Generation: t.Generation + 1, Previous: t.Previous}
}

func (t *Task) send(ctx context.Context) error {
	if !t.Opened {
		spec := t.Spec
		spec.ID, spec.Continues, spec.Incomplete = t.ID(), t.Previous, true
		if _, err := t.Client.OpenTask(ctx, spec); err != nil {
			return err
		}
		t.Opened = true
	}
	entries, err := read(t.Log, t.Sent)
	for err == nil && len(entries) > 0 {
		batch, size := nextBatch(entries)
		if err = t.Client.AppendTask(ctx, t.ID(), batch...); err == nil {
			entries, t.Sent = entries[len(batch):], t.Sent+size
		}
	}
	return err
}

// nextBatch returns as many of the oldest entries as go well in one request.
func nextBatch(entries []entry) (batch []proposals.Segment, size int64) {
	for _, e := range entries[:min(len(entries), 1000)] {
		if len(batch) > 0 && size+e.size > proposals.MaxBytes/8 {
			break
		}
		batch, size = append(batch, e.Segment), size+e.size
	}
	return batch, size
}

// Close erases the server's copy. A later Send makes a new one.
func (t *Task) Close(ctx context.Context) error {
	if t.Shared {
		return nil
	}
	id := t.ID()
	t.nextGeneration()
	if err := t.Client.CloseTask(ctx, id); !missing(err) {
		return err
	}
	return nil
}

func missing(err error) bool {
	refused, ok := errors.AsType[*client.Error](err)
	return ok && refused.Code == "task_not_found"
}

func tooLarge(err error) bool {
	refused, ok := errors.AsType[*client.Error](err)
	return ok && refused.Status == http.StatusRequestEntityTooLarge
}
