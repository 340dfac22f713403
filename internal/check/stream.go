package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"gavel/internal/termtext"
	"gavel/proposals"
	"gavel/verdicts"
)

// checkedLine is one proposal of a file and what became of it. Its verdict and err are set once done is closed.
type checkedLine struct {
	file string
	// line is zero for a failure of the whole file.
	line     int
	proposal *proposals.Proposal
	verdict  *verdicts.Verdict
	err      error
	done     chan struct{}
}

func (l *checkedLine) place() string {
	if l.line == 0 {
		return termtext.Line(l.file)
	}
	return fmt.Sprintf("%s:%d", termtext.Line(l.file), l.line)
}

// judgeFiles judges up to jobs proposals at once and yields them in order, until ctx ends. It calls idle before it
// waits, so that a caller who buffers its output can be driven line by line through a pipe.
func judgeFiles(ctx context.Context, files []string, jobs int, judge Judge, idle func() error) iter.Seq[*checkedLine] {
	return func(yield func(*checkedLine) bool) {
		queue := make(chan *checkedLine, jobs-1)
		// Nothing waits for this goroutine: a read of standard input cannot be interrupted.
		go startLines(ctx, files, judge, queue)
		for {
			line, ok := receive(ctx, queue, idle)
			if !ok {
				return
			}
			if receive(ctx, line.done, idle); ctx.Err() != nil || !yield(line) {
				return
			}
		}
	}
}

func receive[T any](ctx context.Context, from <-chan T, idle func() error) (value T, ok bool) {
	select {
	case value, ok = <-from:
		return value, ok
	default:
	}
	_ = idle() // A buffered writer keeps its error for the last flush.
	select {
	case value, ok = <-from:
	case <-ctx.Done():
	}
	return value, ok
}

func startLines(ctx context.Context, files []string, judge Judge, queue chan<- *checkedLine) {
	defer close(queue)
	turns := turns{}
	for _, file := range files {
		for line := range readLines(file) {
			line.done = make(chan struct{})
			select {
			case queue <- line:
			case <-ctx.Done():
				return
			}
			if line.err != nil {
				close(line.done)
				continue
			}
			earlier := turns.take(line)
			go func() {
				defer close(line.done)
				for _, done := range earlier {
					<-done
				}
				line.verdict, line.err = judge(ctx, line.proposal)
			}()
		}
	}
}

// turns keeps in the file's order the proposals whose verdicts depend on each other: those that share an
// idempotency key or a task.
type turns map[proposalLink]<-chan struct{}

type proposalLink struct{ key, task string }

func (t turns) take(line *checkedLine) (earlier []<-chan struct{}) {
	for _, link := range []proposalLink{{key: line.proposal.IdempotencyKey}, {task: line.proposal.TaskID}} {
		if done, ok := t[link]; ok {
			earlier = append(earlier, done)
		}
		if link != (proposalLink{}) {
			t[link] = line.done
		}
	}
	return earlier
}

// readLines yields each proposal of a file, or the reason why it or the file cannot be read.
func readLines(file string) iter.Seq[*checkedLine] {
	return func(yield func(*checkedLine) bool) {
		name, in := "stdin", io.Reader(os.Stdin)
		if file != "-" {
			opened, err := os.Open(file)
			if err != nil {
				yield(&checkedLine{file: file, err: errors.Unwrap(err)})
				return
			}
			defer opened.Close()
			name, in = file, opened
		}
		// An empty file must not pass for one whose calls were all approved.
		failure := errors.New("there is no proposal in it")
		for entry, err := range proposals.Split(in) {
			if failure = err; err != nil {
				break
			}
			line := &checkedLine{file: name, line: entry.Line, err: entry.Err}
			if line.err == nil {
				line.proposal, line.err = proposals.Parse(entry.Data)
			}
			if !yield(line) {
				return
			}
		}
		if failure != nil {
			yield(&checkedLine{file: name, err: failure})
		}
	}
}
