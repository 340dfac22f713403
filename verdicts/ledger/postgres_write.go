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

// errCommitAlone says that a shared commit has been undone. The cause may be any of its writes, or two of them
// together, so each is sent again by itself.
var errCommitAlone = errors.New("the shared commit failed")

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
		if err := p.share(ctx, &postgresWrite{t.queued, tx.entries, make(chan error, 1)}); !errors.Is(err, errCommitAlone) {
			return err
		}
	}
	err := p.commit(t, tx.entries)
	if err == nil || t.refused {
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

// commitTogether commits writes as one transaction. None has read anything, so they can be sent again if that fails.
func (p *postgres) commitTogether(batch []*postgresWrite) {
	// Processes that sweep the same rows then lock them in the same order.
	slices.SortStableFunc(batch, func(a, b *postgresWrite) int { return cmp.Compare(a.firstKey(), b.firstKey()) })
	refused, err := p.attempt(batch)
	if refused || rejected(err) {
		err = errCommitAlone
	} else if err != nil {
		err = commitError{err}
	}
	for _, w := range batch {
		w.done <- err
	}
}

func (w *postgresWrite) firstKey() (key string) {
	if len(w.statements) > 0 && len(w.statements[0].args) > 0 {
		key, _ = w.statements[0].args[0].(string)
	}
	return key
}

func (p *postgres) attempt(batch []*postgresWrite) (refused bool, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), postgresTimeout)
	defer cancel()
	t := &postgresTx{ctx: ctx, pool: p.pool}
	defer t.end()
	var entries []entry
	for _, w := range batch {
		t.queued, entries = append(t.queued, w.statements...), append(entries, w.entries...)
	}
	err = p.commit(t, entries)
	return t.refused, err
}
