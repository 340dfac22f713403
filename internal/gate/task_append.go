package gate

import (
	"context"
	"encoding/json/v2"

	"gavel/internal/access"
	"gavel/internal/refusal"
	"gavel/internal/telemetry"
	"gavel/proposals"
	"gavel/verdicts/ledger"
)

// AppendTask adds what the agent has read to a task, and indexes it.
func (g *Gate) AppendTask(ctx context.Context, key ledger.Key, id string, read proposals.Context) (err error) {
	ctx, span := telemetry.Start(ctx, "gavel.context")
	defer endSpan(span, &err)
	if err := access.Require(key, ledger.Pipeline); err != nil {
		return err
	}
	encoded, err := encodeContext(&read)
	if err != nil {
		return g.RefuseContext(ctx, key, id, err)
	}
	most := ledger.Usage{RawBytes: int64(len(encoded))}
	return g.addContext(ctx, key, id, read, most, func(tx *ledger.Tx, _ *quota) (*ledger.Task, []byte, error) {
		task, err := openTask(tx.Reader, key.Tenant, id, tx.Now)
		return task, encoded, err
	})
}

// addContext stores a context and indexes it, taking up to most of the tenant's quota. find gives the task, and the
// context's JSON unless there is nothing to add.
func (g *Gate) addContext(ctx context.Context, key ledger.Key, id string, read proposals.Context, most ledger.Usage, find func(*ledger.Tx, *quota) (*ledger.Task, []byte, error)) error {
	held, err := g.quotaOf(ctx, key.Tenant, most)
	if err != nil {
		return err
	}
	defer held.settle()
	var task *ledger.Task
	var encoded []byte
	var refused error
	err = g.ledger.Write(ctx, func(tx *ledger.Tx) (err error) {
		if task, encoded, err = find(tx, held); err != nil {
			return err
		}
		traceContext(ctx, task)
		if refused = errTaskTooLarge; task.Bytes+len(encoded) <= MaxTaskBytes {
			refused = held.take(ledger.Usage{RawBytes: int64(len(encoded))})
		}
		if err = refused; err == nil && encoded != nil {
			err = tx.AppendTask(task, encoded, len(read.Segments))
		}
		if err != nil {
			return err
		}
		return g.keepOpen(tx, task, read.Incomplete)
	})
	if refused != nil {
		return g.RefuseContext(ctx, key, id, refused)
	}
	if err != nil || encoded == nil {
		return err
	}
	// With no memory to spare, the first call that needs the index makes it.
	if release, err := g.memory.working.Reserve(ctx, key.Tenant, indexCost*len(encoded)); err == nil {
		defer release()
		g.memory.texts.appended(task.Text(), read.Segments)
	}
	return nil
}

// RefuseContext marks a task as incomplete because text meant for it was refused, and returns that refusal. The agent
// may have read the text all the same.
func (g *Gate) RefuseContext(ctx context.Context, key ledger.Key, id string, refused error) error {
	if err := access.Require(key, ledger.Pipeline); err != nil {
		return err
	}
	// A caller whose upload broke off has gone, and its request's context with it.
	err := g.ledger.Write(context.WithoutCancel(ctx), func(tx *ledger.Tx) error {
		task, err := openTask(tx.Reader, key.Tenant, id, tx.Now)
		if err != nil {
			return err
		}
		return g.keepOpen(tx, task, true)
	})
	if err != nil && !refusal.Is(err, refusal.NotFound) {
		return err
	}
	return refused
}

var errTaskTooLarge = refusal.New(refusal.TooLarge, "too_large",
	"a task holds up to %d MiB of context: start a new one", MaxTaskBytes>>20)

// encodeContext normalises a context, and gives the JSON of its segments or nil if it has none.
func encodeContext(c *proposals.Context) ([]byte, error) {
	if err := c.Normalise(); err != nil {
		return nil, refusal.Invalidf("%v", err)
	}
	if len(c.Segments) == 0 {
		return nil, nil
	}
	encoded, err := json.Marshal(c.Segments)
	if err != nil {
		return nil, refusal.Invalidf("the context cannot be stored as JSON: its text must be valid UTF-8")
	}
	return encoded, nil
}

// keepOpen saves a task and renews its idle time.
func (g *Gate) keepOpen(tx *ledger.Tx, task *ledger.Task, incomplete bool) error {
	task.Incomplete = task.Incomplete || incomplete
	g.renew(tx, task)
	return tx.SaveTask(task)
}
