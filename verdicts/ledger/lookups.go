package ledger

import (
	"context"
	"fmt"
	"math/bits"
	"strings"
)

// lookup is one caller's request for a verdict.
type lookup struct {
	id     string
	record *Record
	err    error
	done   chan struct{}
}

// LookUp is Reader.Record for the many callers who wait for verdicts: those who ask together share one query.
func (l *Ledger) LookUp(ctx context.Context, tenant, id string) (*Record, error) {
	// The wait for earlier queries counts too, or a database that hangs would fail its callers a batch at a time.
	ctx, cancel := context.WithTimeout(ctx, postgresTimeout)
	defer cancel()
	request := &lookup{id: storable(id), done: make(chan struct{})}
	select {
	case l.lookups <- request:
	case <-l.open.Done():
		return nil, errClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	select {
	case <-request.done:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	switch {
	case request.err != nil:
		return nil, request.err
	case request.record == nil || request.record.Tenant != tenant:
		return nil, ErrNotFound
	}
	return new(*request.record), nil
}

func (l *Ledger) lookUpTogether(requests []*lookup) {
	found, err := l.Read(context.Background()).records(requests)
	for _, request := range requests {
		request.record, request.err = found[request.id], err
		close(request.done)
	}
}

func (r Reader) records(requests []*lookup) (map[string]*Record, error) {
	// Each length of list is another statement to keep prepared, so lengths are powers of two.
	ids := make([]any, 1<<bits.Len(uint(len(requests)-1)))
	places := make([]string, len(ids))
	for i := range ids {
		ids[i], places[i] = requests[min(i, len(requests)-1)].id, fmt.Sprint("$", i+1)
	}
	records, err := Collect(r, ScanRecord, SelectRecords+`WHERE v.id IN (`+strings.Join(places, ", ")+`)`, ids...)
	if err != nil {
		return nil, err
	}
	found := make(map[string]*Record, len(records))
	for _, record := range records {
		if err := r.addRawResolution(record); err != nil {
			return nil, err
		}
		found[record.ID] = record
	}
	return found, nil
}
