// Package check judges the proposals in files, and prints each verdict for a person or a program.
package check

import (
	"context"
	"errors"
	"fmt"

	"gavel/proposals"
	"gavel/verdicts"
)

// Judge waits for the verdict on one proposal.
type Judge func(context.Context, *proposals.Proposal) (*verdicts.Verdict, error)

// Stop marks a Judge's failure as one that every later proposal would meet too.
func Stop(err error) error { return stopError{err} }

type stopError struct{ error }

func (e stopError) Unwrap() error { return e.error }

// Tally counts the verdicts of a run, and the lines and files that got none.
type Tally struct {
	Verdicts map[verdicts.Decision]int
	Failures int
}

// Files judges up to jobs proposals at once, and prints the results in order on standard output.
func Files(ctx context.Context, files []string, jobs int, judge Judge, asJSON bool) (Tally, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r := newReport(asJSON)
	defer r.out.Flush()
	for line := range judgeFiles(ctx, files, max(jobs, 1), judge, r.out.Flush) {
		if stop, ok := errors.AsType[stopError](line.err); ok {
			return r.Tally, fmt.Errorf("%s: %w", line.place(), stop)
		}
		r.add(line)
	}
	if ctx.Err() != nil {
		return r.Tally, errors.New("interrupted before every proposal was judged")
	}
	return r.Tally, r.finish()
}
