package mcpproxy

import (
	"context"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// inbox is the reading half of a connection whose messages come from several goroutines, which it owns.
type inbox struct {
	messages chan jsonrpc.Message
	// ctx ends with the connection.
	ctx     context.Context
	stop    context.CancelCauseFunc
	work    sync.WaitGroup
	closing sync.Mutex
}

func newInbox(ctx context.Context) *inbox {
	b := &inbox{messages: make(chan jsonrpc.Message)}
	b.ctx, b.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	return b
}

func (b *inbox) put(ctx context.Context, message jsonrpc.Message) error {
	select {
	case b.messages <- message:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (b *inbox) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-b.messages:
		return message, nil
	case <-b.ctx.Done():
		return nil, context.Cause(b.ctx)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// spawn starts a goroutine, unless the connection has ended.
func (b *inbox) spawn(f func()) {
	b.closing.Lock()
	defer b.closing.Unlock()
	if b.ctx.Err() == nil {
		b.work.Go(f)
	}
}

// close ends the connection, releases what its goroutines may be blocked on, and waits for them.
func (b *inbox) close(release func() error) error {
	b.closing.Lock()
	b.stop(io.EOF)
	b.closing.Unlock()
	defer b.work.Wait()
	return release()
}
