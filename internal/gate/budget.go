package gate

import (
	"bytes"
	"context"

	"gavel/internal/membudget"
	"gavel/proposals"
	"gavel/verdicts/ledger"
)

// Memory divides what a process may use for context. What is left over is for the detector, connections and garbage.
type Memory struct {
	// Bodies is for requests as they arrived.
	Bodies *membudget.Budget
	// Held is for text that waits on someone else: the judge, or a caller who reads a reply. Admission needs none.
	Held *membudget.Budget
	// working is for indexing and screening, which wait on nothing but processors and the ledger.
	working *membudget.Budget
	texts   *textCache
}

func newMemory(total int64) Memory {
	return Memory{
		Bodies: membudget.New(total / 16), Held: membudget.New(total / 16 * 3), working: membudget.New(total / 16 * 3),
		texts: newTextCache(int(total / 4)),
	}
}

// These estimates were measured on the largest inputs of each kind.
const (
	// screenCost is the memory for each byte of a proposal that is parsed, indexed, traced and stored.
	screenCost = 16
	// indexCost is the memory for each byte of a task's text, and segmentBytes that for each segment, once indexed.
	indexCost, segmentBytes = 6, 1 << 10
	// sourceBytes is the memory that each call takes for each of its task's segments.
	sourceBytes = 400
	// promptCost is the memory for each byte that the judge may be sent, over all copies in both readings.
	promptCost = 6
	// tokenBytes is the most text that the judge's session counts as a token.
	tokenBytes = 3
	// requestBytes is the least that any call takes.
	requestBytes = 32 << 10
)

// bulk is a proposal's size as a budget counts it. Each segment and each value costs as much as a line of text.
func bulk(p *proposals.Proposal) int {
	const line = 100
	return 2*len(p.Call.Arguments) + line*(len(p.Segments)+bytes.Count(p.Call.Arguments, []byte(","))) + contextBytes(p.Segments)
}

func contextBytes(segments []proposals.Segment) (size int) {
	for i := range segments {
		s := &segments[i]
		if size += len(s.Text); s.Call != nil {
			size += len(s.Call.Arguments)
		}
	}
	return size + fileBytes(segments)
}

func fileBytes(segments []proposals.Segment) (size int) {
	for i := range segments {
		if file := segments[i].File; file != nil {
			size += len(file.Data)
		}
	}
	return size
}

func indexedSize(ref ledger.TextRef) int {
	return requestBytes + indexCost*ref.Bytes + segmentBytes*max(ref.Segments, ref.Parts)
}

// startWork reserves the memory to screen a proposal of a size, and returns its task's text if it has a task.
// Calling done again does nothing.
func (m Memory) startWork(ctx context.Context, tenant string, size int, ref ledger.TextRef) (_ *taskText, done func(), err error) {
	size = requestBytes + screenCost*size
	if ref.Generation == "" {
		done, err = m.working.Reserve(ctx, tenant, size)
		return nil, done, err
	}
	release, err := m.working.Reserve(ctx, tenant, size+sourceBytes*ref.Segments+m.texts.uncounted(ref))
	if err != nil {
		return nil, nil, err
	}
	text, unpin := m.texts.use(ref)
	return text, func() { unpin(); release() }, nil
}

// heldSize is the memory that a proposal keeps while it waits for the judge: its text, and the requests made of it.
func heldSize(p *ledger.Pending, maxInputTokens int) int {
	text := p.Size + p.Text.Bytes
	return requestBytes + text + promptCost*(min(text, tokenBytes*maxInputTokens)+p.FileBytes)
}
