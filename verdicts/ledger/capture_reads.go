package ledger

import (
	"context"
	"errors"
)

// ReadSnapshot returns a proposal's snapshot for a person to read, or nil once it is erased. If it is captured, the
// read enters the audit chain first, with its purpose.
func (l *Ledger) ReadSnapshot(ctx context.Context, reader Key, id, purpose string) (*Snapshot, error) {
	snapshot, err := l.Read(ctx).Snapshot(reader.Tenant, id)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	if err == nil && !snapshot.CapturedUntil.IsZero() {
		err = l.AuditCaptureRead(ctx, reader, id, purpose, id)
	}
	if err != nil {
		return nil, err
	}
	return snapshot, nil
}

// AuditCaptureRead records that the key's holder has read captured proposals.
func (l *Ledger) AuditCaptureRead(ctx context.Context, reader Key, subject, purpose string, ids ...string) error {
	return l.Write(ctx, func(tx *Tx) error {
		return tx.Audit(reader.Tenant, EventCaptureRead, reader.ID, subject, map[string]any{"purpose": purpose, "cases": ids})
	})
}
