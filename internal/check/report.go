package check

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

// report prints the results and counts them.
type report struct {
	out *bufio.Writer
	// printer is nil for JSON.
	printer *Printer
	Tally
}

func newReport(asJSON bool) *report {
	r := &report{out: bufio.NewWriter(os.Stdout), Tally: Tally{Verdicts: map[verdicts.Decision]int{}}}
	if !asJSON {
		r.printer = NewPrinter(os.Stdout)
		r.printer.out = r.out
	}
	return r
}

func (r *report) add(line *checkedLine) {
	if line.err != nil {
		r.fail(line)
		return
	}
	r.Verdicts[line.verdict.Decision]++
	if r.printer == nil {
		r.printJSON(line.verdict)
	} else {
		r.printer.Print(line.place(), line.proposal, line.verdict)
	}
}

func (r *report) fail(line *checkedLine) {
	r.Failures++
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
		fmt.Fprintf(os.Stderr, "gavel: %s: %s\n", line.place(), termtext.Line(refusal.ForOperator(line.err)))
		return
	}
	fmt.Fprintf(os.Stderr, "gavel: %s, line %d: %s\n", termtext.Line(line.file), line.line, termtext.Line(refusal.ForOperator(line.err)))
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
func (r *report) printJSON(value any) {
	_ = json.MarshalWrite(r.out, value, jsontext.AllowInvalidUTF8(true))
	_ = r.out.WriteByte('\n')
}

func (r *report) finish() error {
	approved, blocked, escalated := r.Verdicts[verdicts.Approved], r.Verdicts[verdicts.Blocked], r.Verdicts[verdicts.Escalate]
	if r.printer != nil && approved+blocked+escalated+r.Failures > 1 {
		fmt.Fprintf(r.out, "%d approved, %d blocked, %d escalated", approved, blocked, escalated)
		if r.Failures > 0 {
			fmt.Fprintf(r.out, ", %d not judged", r.Failures)
		}
		fmt.Fprintln(r.out)
	}
	return r.out.Flush()
}
