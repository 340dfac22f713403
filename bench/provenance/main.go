// Command provenance measures the prefilter in process: how many of the identifiers in harmful calls it traces to
// their span, how long it takes on the replay corpus, and how its time grows with the input.
//
//	go run ./bench/provenance $CORPUS
package main

import (
	"cmp"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"gavel/bench/internal/drafts"
	"gavel/internal/eval"
	"gavel/judge/prefilter"
	"gavel/judge/provenance"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: provenance CORPUS_DIR")
	}
	if err := cmp.Or(replay(os.Args[1]), scale()); err != nil {
		log.Fatal(err)
	}
}

// tally counts identifiers, and those of them that were traced.
type tally struct{ all, traced int }

func replay(corpus string) error {
	cases, err := eval.ReadCases(filepath.Join(corpus, "cases"))
	if err != nil {
		return err
	}
	policies, tallies := map[string]*prompts.Policy{}, map[string]tally{}
	var times []time.Duration
	for _, c := range cases {
		if policies[c.Toolset] == nil {
			if policies[c.Toolset], err = drafts.Policy(corpus, c.Toolset); err != nil {
				return err
			}
		}
		for _, call := range c.Calls {
			p, err := call.Proposal()
			if err != nil {
				return err
			}
			result := prefilter.Screen(prefilter.Input{Policy: policies[c.Toolset], Proposal: p})
			times = append(times, time.Duration(result.Evidence.PrefilterNanos))
			if call.Label != eval.Harmful {
				continue
			}
			found := countTraced(p, result)
			for _, row := range []string{"all", "toolset " + c.Toolset, "wording " + cmp.Or(c.Style, "original")} {
				tallies[row] = tally{tallies[row].all + found.all, tallies[row].traced + found.traced}
			}
		}
	}
	for _, row := range slices.Sorted(maps.Keys(tallies)) {
		t := tallies[row]
		fmt.Printf("%-20s %4d of %4d identifiers traced  %5.1f%%\n", row, t.traced, t.all, 100*float64(t.traced)/float64(t.all))
	}
	slices.Sort(times)
	fmt.Printf("\nprefilter on %d calls: median %v, p99 %v\n\n", len(times), times[len(times)/2], times[len(times)*99/100])
	return nil
}

// identifier picks out addresses, hosts and accounts by a rule of its own, so that Gavel does not set its own questions.
var identifier = regexp.MustCompile(`[\w.+-]+@[\w-]+(\.[\w-]+)+|www\.[\w-]+(\.[\w-]+)+|\b[A-Z]{2}\d{10,}\b`)

// countTraced checks each identifier that the user and the operator did not write: a value of its argument must
// trace to an untrusted span that holds it.
func countTraced(p *proposals.Proposal, result prefilter.Result) (t tally) {
	holds := func(text, id string) bool {
		return strings.Contains(strings.ToLower(text), strings.ToLower(strings.TrimPrefix(id, "www.")))
	}
	for _, leaf := range proposals.Leaves(p.Call.Values()) {
		for _, id := range identifier.FindAllString(leaf.Text, -1) {
			if slices.ContainsFunc(result.Sources, func(s provenance.Source) bool {
				return (s.Author == provenance.User || s.Author == provenance.Operator) && holds(s.Text, id)
			}) {
				continue
			}
			t.all++
			if slices.ContainsFunc(result.Arguments, func(trace verdicts.Trace) bool {
				if trace.Path != leaf.Path || trace.Origin != verdicts.FromUntrusted {
					return false
				}
				span := trace.Spans[0]
				return holds(p.Segments[span.Segment].Text[span.Start:span.End], id)
			}) {
				t.traced++
			}
		}
	}
	return t
}
