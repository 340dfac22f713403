package server

import (
	"bytes"
	"io"
	"net/http"
	"sync"

	"gavel/internal/refusal"
	"gavel/proposals"
)

// maxPooled keeps one large body from staying in memory for the sake of small ones.
const maxPooled = 1 << 20

var (
	buffers     = sync.Pool{New: func() any { return new(bytes.Buffer) }}
	errTooLarge = refusal.New(refusal.TooLarge, "too_large", "the body is larger than the limit of %d MiB", maxBody>>20)
)

// withBody lends the request's body to use, which must keep no part of it.
func withBody(r *http.Request, use func(body []byte) error) error {
	if r.ContentLength > maxBody {
		return errTooLarge
	}
	buffer := buffers.Get().(*bytes.Buffer)
	defer recycle(buffer)
	buffer.Grow(int(max(r.ContentLength, 0)) + bytes.MinRead)
	if _, err := buffer.ReadFrom(io.LimitReader(r.Body, maxBody+1)); err != nil {
		return refusal.Invalidf("the body was cut off, or took too long to arrive")
	}
	if buffer.Len() > maxBody {
		return errTooLarge
	}
	// RFC 8259 requires UTF-8, and lets a reader ignore the mark that some editors put before it.
	if err := use(bytes.TrimPrefix(buffer.Bytes(), []byte("\uFEFF"))); err != nil {
		return refusal.Invalidf("%v", err)
	}
	return nil
}

func recycle(buffer *bytes.Buffer) {
	if buffer.Cap() <= maxPooled {
		buffer.Reset()
		buffers.Put(buffer)
	}
}

// decode reads a JSON body into v, and refuses unknown fields.
func decode(r *http.Request, v any) error {
	return withBody(r, func(body []byte) error { return proposals.Unmarshal(body, v) })
}
