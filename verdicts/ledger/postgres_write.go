package ledger

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

// maxSharedBytes is the size above which a transaction commits alone, so that small ones do not wait for it.
const maxSharedBytes = 256 << 10

// postgresWrite is a transaction that has run without reading, and is now only a list of things to write.
type postgresWrite struct {
	statements []statement
	entries    []entry
	done       chan error
}

// refusalOf names the write, of several in one commit, whose statement changed no row.
type refusalOf struct {
	error
	write *postgresWrite
}

func (p *postgres) write(ctx context.Context, change func(*Tx) error) error {
	if p.running.Err() != nil {
		return errClosed
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), postgresTimeout)
	defer cancel()
	t := &postgresTx{ctx: ctx, pool: p.pool}
	defer t.end()
	tx := newTx(t)
	if err := tx.run(change); err != nil || t.err != nil {
		return cmp.Or(t.err, err)
	}
	if t.conn == nil && len(t.queued)+len(tx.entries) == 0 {
		return nil
	}
	if t.conn == nil && textBytes(t.queued) <= maxSharedBytes {
		return p.share(ctx, &postgresWrite{t.queued, tx.entries, make(chan error, 1)})
	}
	err := p.commit(t, tx.entries)
	if err == nil || len(t.refusals) > 0 {
		return err
	}
	return commitError{err}
}

func (p *postgres) commit(t *postgresTx, entries []entry) error {
	err := t.commit(entries)
	if len(entries) > 0 {
		p.linkSoon()
	}
	return err
}

func textBytes(statements []statement) (size int) {
	for _, s := range statements {
		for _, arg := range s.args {
			text, _ := arg.(string)
			size += len(text)
		}
	}
	return size
}

func (p *postgres) share(ctx context.Context, w *postgresWrite) error {
	select {
	case p.shared <- w:
	case <-p.running.Done():
		return errClosed
	case <-ctx.Done():
		return commitError{ctx.Err()}
	}
	select {
	case err := <-w.done:
		return err
	case <-ctx.Done():
		return commitError{ctx.Err()}
	}
}

// commitTogether commits writes as one transaction. None has read anything, so if one fails the others can be sent again.
func (p *postgres) commitTogether(batch []*postgresWrite) {
	// Processes that sweep the same rows then lock them in the same order.
	slices.SortStableFunc(batch, func(a, b *postgresWrite) int { return cmp.Compare(a.firstKey(), b.firstKey()) })
	refusals, err := p.attempt(batch)
	switch {
	case len(refusals) > 0:
		// Only the first is sure: a later one may be due to a change that has now been undone.
		first, _ := errors.AsType[refusalOf](refusals[0])
		first.write.done <- first.error
		p.retry(slices.DeleteFunc(batch, func(w *postgresWrite) bool { return w == first.write }), len(refusals) > 1)
	case rejected(err) && len(batch) > 1:
		p.retry(batch, true)
	default:
		if err != nil {
			err = commitError{err}
		}
		for _, w := range batch {
			w.done <- err
		}
	}
}

// retry halves a batch that is known to hold another failure, so that the work stays near linear.
func (p *postgres) retry(batch []*postgresWrite, halve bool) {
	if halve && len(batch) > 1 {
		p.commitTogether(batch[:len(batch)/2])
		batch = batch[len(batch)/2:]
	}
	if len(batch) > 0 {
		p.commitTogether(batch)
	}
}

func (w *postgresWrite) firstKey() (key string) {
	if len(w.statements) > 0 && len(w.statements[0].args) > 0 {
		key, _ = w.statements[0].args[0].(string)
	}
	return key
}

func (p *postgres) attempt(batch []*postgresWrite) (refusals []error, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), postgresTimeout)
	defer cancel()
	t := &postgresTx{ctx: ctx, pool: p.pool}
	defer t.end()
	var entries []entry
	for _, w := range batch {
		for _, s := range w.statements {
			if s.refusal != nil {
				s.refusal = refusalOf{s.refusal, w}
			}
			t.queued = append(t.queued, s)
		}
		entries = append(entries, w.entries...)
	}
	err = p.commit(t, entries)
	return t.refusals, err
}
