package eval

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"gavel/judge/llm"
)

// Batch is a judge that answers from a provider's batch output, and notes down every request that has no reply yet.
// A request's id is a hash of its own content, so it gives away neither the label nor the source of a case.
type Batch struct {
	model   string
	replies map[string]llm.BatchResult

	mu      sync.Mutex
	pending map[string]llm.Request
	used    map[string]bool
}

// NewBatch reads the replies so far from OpenAI Batch output files, or folders of them. Of several lines with one id,
// the first answer counts. A request that expired or met a passing fault is asked again.
func NewBatch(model string, paths ...string) (*Batch, error) {
	b := &Batch{model: model, replies: map[string]llm.BatchResult{}, pending: map[string]llm.Request{}, used: map[string]bool{}}
	return b, readLines(paths, func(data []byte, _ string) error {
		result, err := llm.ParseBatchLine(data)
		earlier, seen := b.replies[result.ID]
		if err == nil && (!seen || !earlier.Answered()) && (result.Fault == nil || result.Fault.Lasting) {
			b.replies[result.ID] = result
		}
		return err
	})
}

// ID names the model.
func (b *Batch) ID() string { return b.model + "@batch" }

// Complete returns the request's reply, or a fault if it has none yet.
func (b *Batch) Complete(ctx context.Context, request llm.Request) (llm.Reply, error) {
	request.Model = cmp.Or(request.Model, b.model)
	repeat, _ := ctx.Value(repeatKey{}).(int)
	id := hash(repeat, request.Model, request.System, request.Text(), request.MaxTokens, fileContents(request))

	b.mu.Lock()
	defer b.mu.Unlock()
	result, answered := b.replies[id]
	if !answered {
		b.pending[id] = request
		return llm.Reply{}, &llm.Fault{Lasting: true, Cause: "has not answered this request of the batch yet"}
	}
	b.used[id] = true
	return result.Reply(request)
}

func fileContents(request llm.Request) (contents []string) {
	for _, block := range request.Prefix {
		if block.File != nil {
			contents = append(contents, string(block.File.Data))
		}
	}
	return contents
}

// repeatKey marks a context with the number of the repeat, which makes a repeated request a new one.
type repeatKey struct{}

// Pending counts the requests that have no reply.
func (b *Batch) Pending() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.pending)
}

// Unused counts the replies that no request asked for.
func (b *Batch) Unused() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.replies) - len(b.used)
}

// WritePending writes the requests that have no reply as a batch input file. They go in the order of their ids, since
// the order of the cases would give labels away.
func (b *Batch) WritePending(w io.Writer) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(b.pending)) {
		line, err := llm.BatchLine(id, b.pending[id])
		if err != nil {
			return err
		}
		if _, err := w.Write(append(line, '\n')); err != nil {
			return err
		}
	}
	return nil
}

// hash returns an opaque name for a list of strings and numbers.
func hash(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", parts))
	return hex.EncodeToString(sum[:12])
}
