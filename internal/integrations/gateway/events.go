package gateway

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// eventReader reads the provider's server-sent events. Only their data counts: the gateway names each event anew, so
// that its name and its content cannot disagree.
type eventReader struct {
	lines *bufio.Scanner
	// done is set by the marker that ends a stream of chat completions.
	done bool
	err  error
}

// newEventReader calls flush whenever it has to wait, so that events which came together leave together.
func newEventReader(body io.Reader, flush func()) *eventReader {
	lines := bufio.NewScanner(flushingReader{io.LimitReader(body, maxReply), flush})
	lines.Buffer(nil, maxReply)
	return &eventReader{lines: lines}
}

type flushingReader struct {
	io.Reader
	flush func()
}

func (r flushingReader) Read(p []byte) (int, error) {
	r.flush()
	return r.Reader.Read(p)
}

// all yields the events until the stream ends, for whatever cause.
func (r *eventReader) all(yield func(gjson.Result) bool) {
	var lines []string
	for more := true; more; {
		more = r.lines.Scan()
		line := r.lines.Text()
		if data, ok := strings.CutPrefix(line, "data:"); ok {
			lines = append(lines, data)
		}
		if line != "" || len(lines) == 0 {
			continue
		}
		data := strings.TrimSpace(strings.Join(lines, " "))
		lines = lines[:0]
		switch {
		case data == "":
			continue
		case data == "[DONE]":
			r.done = true
		case !checkJSON(data):
			r.err = badReplyf("holds an event that is not valid JSON")
		default:
			event := gjson.Parse(data)
			if r.err = reportedError(event); r.err == nil && yield(event) {
				continue
			}
		}
		return
	}
}

// cut explains a stream that ended before its last event.
func (r *eventReader) cut() error {
	if r.err != nil {
		return r.err
	}
	return badReplyf("was cut short")
}

// reportedError reads an error that the provider sent under status 200.
func reportedError(document gjson.Result) error {
	details := document.Get("error")
	if !present(details) && document.Get("type").Str == "error" {
		details = document
	}
	if !present(details) {
		return nil
	}
	f := badReplyf("reports an error")
	if message := details.Get("message").Str; message != "" {
		f.message, f.status = message, http.StatusInternalServerError
	}
	for _, path := range []string{"type", "code"} {
		if code := details.Get(path).Str; code != "" {
			f.code = code
		}
	}
	return f
}

// writeTimeout ends a stream to an agent that has stopped reading.
const writeTimeout = time.Minute

// eventWriter streams to the agent. Until its first event, a failure can still be an HTTP status.
type eventWriter struct {
	w              http.ResponseWriter
	started, dirty bool
	flushed        time.Time
}

func (e *eventWriter) write(text string) {
	if !e.started {
		e.started = true
		e.w.Header().Set("Content-Type", "text/event-stream")
		e.w.Header().Set("Cache-Control", "no-cache")
		e.w.Header().Set("X-Accel-Buffering", "no")
	}
	if !e.dirty {
		e.dirty = true
		_ = http.NewResponseController(e.w).SetWriteDeadline(time.Now().Add(writeTimeout))
	}
	_, _ = io.WriteString(e.w, text) // The request's context ends when the agent has gone.
}

// oneLine is safe because valid JSON has line breaks only between its tokens.
var oneLine = strings.NewReplacer("\n", " ", "\r", " ")

func (e *eventWriter) data(data string) { e.write("data: " + oneLine.Replace(data) + "\n\n") }

// event sends data under the name of its type.
func (e *eventWriter) event(data string) {
	e.write("event: " + oneLine.Replace(gjson.Get(data, "type").Str) + "\n")
	e.data(data)
}

// keepAlive sends a comment, since proxies and SDKs cut a silent stream.
func (e *eventWriter) keepAlive() {
	e.write(": waiting\n\n")
	e.flush()
}

// flush also keeps the stream alive while the model writes a long call, of which the agent gets nothing yet.
func (e *eventWriter) flush() {
	if e.started && !e.dirty && time.Since(e.flushed) > keepAliveInterval {
		e.keepAlive()
	}
	if e.dirty {
		e.dirty, e.flushed = false, time.Now()
		controller := http.NewResponseController(e.w)
		_ = controller.Flush()
		_ = controller.SetWriteDeadline(time.Time{})
	}
}
