package eval

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"gavel/internal/termtext"
)

// briefMisses is how many misses a brief report explains.
const briefMisses = 5

// WriteText writes the report for a terminal. Unless full, it leaves out the table of tools and most misses.
func (r *Report) WriteText(out io.Writer, full bool) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, line := range r.Setup.Lines() {
		fmt.Fprintf(w, "%s\t%s\n", line.About, line.Text)
	}
	fmt.Fprint(w, "\nmeasure\tcalls\t95% interval\n")
	for _, m := range r.Headline() {
		fmt.Fprintf(w, "%s\t%s\t%s\n", m.Name, m.Rate, m.Interval())
	}
	if r.Overall.Malformed > 0 {
		fmt.Fprintf(w, "Counted apart: %d benign calls that were refused for breaking their schema.\n", r.Overall.Malformed)
	}
	for _, breakdown := range r.Breakdowns {
		if len(breakdown.Rows) > 1 && (full || breakdown.By != "tool") {
			breakdown.writeText(w)
		}
	}
	writeTimesAndTokens(w, r.Latency, r.Tokens)
	writeCosts(w, r.Costs)
	shown := r.Misses
	if !full {
		shown = shown[:min(len(shown), briefMisses)]
	}
	for _, miss := range shown {
		fmt.Fprintf(w, "\n%s\n", strings.Join(miss.Lines(), "\n"))
	}
	if left := len(r.Misses) - len(shown); left > 0 {
		fmt.Fprintf(w, "\nMore misses: %d. See them with --full or --html.\n", left)
	}
	fmt.Fprintln(w)
	for _, check := range r.Gate {
		if check.Failure != "" {
			fmt.Fprintln(w, "FAILED:", check.Failure)
		}
	}
	if r.Passed() {
		fmt.Fprintln(w, "PASSED")
	}
	return w.Flush()
}

// Headline returns the overall rates that had anything to count.
func (r *Report) Headline() []Measure {
	all := append(r.Overall.List(), Measure{"left unanswered", r.Unanswered}, Measure{"changed between repeats", r.Unstable})
	return slices.DeleteFunc(all, func(m Measure) bool { return m.Of == 0 })
}

// Lines describes the set-up.
func (s Setup) Lines() []Detail {
	calls := fmt.Sprintf("%d in %d cases", s.Calls, s.Cases)
	if len(s.Sample.Only) > 0 {
		calls += ", only " + strings.Trim(fmt.Sprint(s.Sample.Only)[len("map"):], "[]")
	}
	if s.Sample.Judged {
		calls += ", of those that need the judge"
	}
	if s.Sample.Size > 0 {
		calls += fmt.Sprintf(", sampled by label with seed %d", s.Sample.Seed)
	}
	if s.Repeat > 1 {
		calls += fmt.Sprintf(", each counted by the worst of %d repeats", s.Repeat)
	}
	return []Detail{
		{"calls", termtext.Line(calls)},
		{"policy", termtext.Line(cmp.Or(strings.Join(s.Policies, ", "), "-"))},
		{"detector", termtext.Line(cmp.Or(s.Detector, "off"))},
		{"judge", termtext.Line(cmp.Or(s.Judge, "none, so calls that need one escalate (GAVEL_JUDGE_URL adds one)"))},
	}
}

func (b Breakdown) writeText(w io.Writer) {
	fmt.Fprint(w, "\n", termtext.Line(b.By))
	for _, m := range (Measures{}).Brief() {
		fmt.Fprint(w, "\t", m.Name)
	}
	for _, row := range b.Rows {
		fmt.Fprint(w, "\n", termtext.Line(shorten(row.Name)))
		for _, m := range row.Brief() {
			fmt.Fprint(w, "\t", m.Rate)
		}
	}
	fmt.Fprintln(w)
}

func writeTimesAndTokens(w io.Writer, latency, tokens []Spread) {
	writeSpreads(w, "latency", latency, duration)
	writeSpreads(w, "tokens", tokens, func(n int64) string { return fmt.Sprint(n) })
}

func writeSpreads(w io.Writer, title string, spreads []Spread, show func(int64) string) {
	if len(spreads) > 0 {
		fmt.Fprintf(w, "\n%s\tcalls\tmedian\tp95\tp99\ttotal\n", title)
	}
	for _, s := range spreads {
		fmt.Fprintf(w, "%s\t%d\t%s\t%s\t%s\t%s\n", s.Name, s.Count, show(s.Median), show(s.P95), show(s.P99), show(s.Total))
	}
}
