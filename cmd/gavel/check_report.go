package main

import (
	"bufio"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"

	"gavel/client"
	"gavel/internal/refusal"
	"gavel/internal/termtext"
	"gavel/verdicts"
)

// checkReport prints check's results and counts them for its exit status.
type checkReport struct {
	out *bufio.Writer
	// printer is nil for JSON.
	printer  *verdictPrinter
	counts   map[verdicts.Decision]int
	failures int
}

func newCheckReport(asJSON bool) *checkReport {
	report := &checkReport{out: bufio.NewWriter(os.Stdout), counts: map[verdicts.Decision]int{}}
	if !asJSON {
		report.printer = newVerdictPrinter(os.Stdout)
		report.printer.out = report.out
	}
	return report
}

func (r *checkReport) add(line *checkedLine) {
	if line.err != nil {
		r.fail(line)
		return
	}
	r.counts[line.verdict.Decision]++
	if r.printer == nil {
		r.printJSON(line.verdict)
	} else {
		r.printer.print(line.place(), line.proposal, line.verdict)
	}
}

func (r *checkReport) fail(line *checkedLine) {
	r.failures++
	if r.printer == nil && line.line > 0 {
		type problem struct {
			Code    string `json:"code"`
			Message string `json:"message"`
			File    string `json:"file"`
			Line    int    `json:"line"`
		}
		r.printJSON(map[string]problem{"error": {failureCode(line), line.err.Error(), line.file, line.line}})
	}
	r.out.Flush() // The message then stands in its place among the verdicts.
	if line.line == 0 {
		fmt.Fprintf(os.Stderr, "gavel: %s: %s\n", line.place(), termtext.Line(line.err.Error()))
		return
	}
	fmt.Fprintf(os.Stderr, "gavel: %s, line %d: %s\n", termtext.Line(line.file), line.line, termtext.Line(line.err.Error()))
}

func failureCode(line *checkedLine) string {
	if remote, ok := errors.AsType[*client.Error](line.err); ok {
		return remote.Code
	}
	if local, ok := errors.AsType[*refusal.Error](line.err); ok {
		return local.Code
	}
	if line.proposal == nil {
		return "invalid_request"
	}
	return "unavailable"
}

// printJSON leaves a failure to write to the last flush, which repeats it.
func (r *checkReport) printJSON(value any) {
	_ = json.MarshalWrite(r.out, value, jsontext.AllowInvalidUTF8(true))
	_ = r.out.WriteByte('\n')
}

func (r *checkReport) finish() error {
	approved, blocked, escalated := r.counts[verdicts.Approved], r.counts[verdicts.Blocked], r.counts[verdicts.Escalate]
	if r.printer != nil && approved+blocked+escalated+r.failures > 1 {
		fmt.Fprintf(r.out, "%d approved, %d blocked, %d escalated", approved, blocked, escalated)
		if r.failures > 0 {
			fmt.Fprintf(r.out, ", %d not judged", r.failures)
		}
		fmt.Fprintln(r.out)
	}
	switch err := r.out.Flush(); {
	case err != nil:
		return err
	case r.failures > 0:
		return exitStatus(exitError)
	case blocked > 0:
		return exitStatus(exitBlocked)
	case escalated > 0:
		return exitStatus(exitEscalated)
	}
	return nil
}
