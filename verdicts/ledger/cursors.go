package ledger

import "context"

// follow brings a named reader up to the head of the chain, a stretch at a time. For the events numbered above after
// and up to last, prepare reads what it needs and returns the change to make. That change is committed along with the
// cursor, so each event counts once however many processes follow.
func (l *Ledger) follow(ctx context.Context, name string, prepare func(after, last int64) (func(*Tx) error, error)) error {
	if err := l.engine.link(ctx); err != nil {
		return err
	}
	var head int64
	for {
		var after, newest int64
		err := l.Read(ctx).Row(`SELECT seq, audit_seq FROM cursors, ledger WHERE name = $1`, name).Scan(&after, &newest)
		if head == 0 {
			head = newest // Later events wait for the next call, which then takes many in one transaction.
		}
		if err != nil || after >= head {
			return err
		}
		last := min(head, after+stretch)
		change, err := prepare(after, last)
		if err != nil {
			return err
		}
		err = l.Write(ctx, func(tx *Tx) error {
			moved, err := tx.Exec(`UPDATE cursors SET seq = $3 WHERE name = $1 AND seq = $2`, name, after, last)
			if err != nil || moved == 0 {
				return err
			}
			return change(tx)
		})
		if err != nil {
			return err
		}
	}
}
