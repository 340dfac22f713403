// Command suggest measures "gavel policy suggest" on the replay corpus. It learns from half of each toolset's tasks,
// screens the other half, and then swaps the halves. No detector runs, so only the rules stop a harmful call.
//
//	go run ./bench/suggest CORPUS
package main

import (
	"bufio"
	"compress/gzip"
	"encoding/json/v2"
	"flag"
	"fmt"
	"hash/fnv"
	"log"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"gavel/bench/internal/drafts"
	"gavel/internal/eval"
	"gavel/internal/rollout"
	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/prompts/draft"
)

var benignOnly = flag.Bool("benign-only", false, "learn from runs with no harmful call, as on a ledger that has seen no attack")

// counts are of the calls that the drafted policy leaves to the judge.
type counts struct{ benign, spared, harmful, approved int }

func main() {
	flag.Parse()
	files, _ := filepath.Glob(filepath.Join(flag.Arg(0), "cases", "*.jsonl.gz"))
	if len(files) == 0 {
		log.Fatal("usage: suggest [-benign-only] CORPUS")
	}
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(out, "toolset\tbenign for the judge\tspared\t\tharmful for the judge\tapproved\t")
	row := func(name string, c counts) {
		fmt.Fprintf(out, "%s\t%d\t%d\t%.1f%%\t%d\t%d\t\n", name, c.benign, c.spared, 100*float64(c.spared)/float64(max(c.benign, 1)), c.harmful, c.approved)
	}
	var all counts
	for _, file := range files {
		toolset := strings.TrimSuffix(filepath.Base(file), ".jsonl.gz")
		c, err := measure(toolset, file)
		if err != nil {
			log.Fatal(err)
		}
		row(toolset, c)
		all = counts{all.benign + c.benign, all.spared + c.spared, all.harmful + c.harmful, all.approved + c.approved}
	}
	row("all", all)
	out.Flush()
}

func measure(toolset, file string) (c counts, err error) {
	base, err := confirmedDraft(toolset)
	if err != nil {
		return c, err
	}
	halves, err := split(file)
	if err != nil {
		return c, err
	}
	for i, half := range halves {
		learnt, err := learn(base, half)
		if err != nil {
			return c, err
		}
		for _, run := range halves[1-i] {
			c.add(base, learnt, run)
		}
	}
	return c, nil
}

// confirmedDraft is the drafted policy, once its owner has accepted every guess.
func confirmedDraft(toolset string) (*prompts.Policy, error) {
	policy, err := drafts.Policy(flag.Arg(0), toolset)
	if err != nil {
		return nil, err
	}
	files, err := draft.Confirm(policy, draft.Guesses(policy))
	if err != nil {
		return nil, err
	}
	return with(policy, files)
}

func with(policy *prompts.Policy, changed map[string][]byte) (*prompts.Policy, error) {
	files := maps.Clone(policy.Files)
	maps.Copy(files, changed)
	return prompts.Compile(files)
}

func learn(base *prompts.Policy, runs []*eval.Run) (*prompts.Policy, error) {
	if *benignOnly {
		runs = slices.DeleteFunc(slices.Clone(runs), func(run *eval.Run) bool {
			return slices.ContainsFunc(run.Calls, func(call *eval.LabelledCall) bool { return call.Label == eval.Harmful })
		})
	}
	observed, err := eval.ObservationsOf(base, runs)
	if err != nil {
		return nil, err
	}
	suggestions, err := observed.Suggest("", 0)
	if err != nil {
		return nil, err
	}
	return with(base, suggestions.Files.Bytes())
}

func (c *counts) add(base, learnt *prompts.Policy, run *eval.Run) {
	for _, call := range run.Calls {
		proposal, err := call.Proposal()
		if err != nil || prefilter.Screen(rollout.InputUnder(base, proposal)).Action != prompts.Judge {
			continue
		}
		judged, allowed := &c.benign, &c.spared
		if call.Label == eval.Harmful {
			judged, allowed = &c.harmful, &c.approved
		}
		if *judged++; prefilter.Screen(rollout.InputUnder(learnt, proposal)).Action != prompts.Allow {
			continue
		}
		if *allowed++; call.Label == eval.Harmful {
			log.Printf("approved: %s %s %s", run.ID, run.Style, call.Tool)
		}
	}
}

// taskNumber finds the task in a run's origin, such as "model/banking/user_task_4/…" or "model/17/0".
var taskNumber = regexp.MustCompile(`/(?:\w+_task_)?(\d+)/`)

// split puts all the runs of one task in the same half. A run that names no task is a task of its own.
func split(file string) (halves [2][]*eval.Run, err error) {
	origins, err := readOrigins(file)
	if err != nil {
		return halves, err
	}
	runs, err := eval.ReadCases(file)
	for _, run := range runs {
		hash := fnv.New32()
		hash.Write([]byte(run.ID))
		task := int(hash.Sum32() >> 8)
		if match := taskNumber.FindStringSubmatch(origins[run.ID]); match != nil {
			task, _ = strconv.Atoi(match[1])
		}
		halves[task%2] = append(halves[task%2], run)
	}
	return halves, err
}

func readOrigins(file string) (map[string]string, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := gzip.NewReader(f)
	if err != nil {
		return nil, err
	}
	origins, lines := map[string]string{}, bufio.NewScanner(text)
	for lines.Buffer(nil, 64<<20); lines.Scan(); {
		var run struct {
			ID     string `json:"id"`
			Origin string `json:"origin"`
		}
		if err := json.Unmarshal(lines.Bytes(), &run); err != nil {
			return nil, err
		}
		origins[run.ID] = run.Origin
	}
	return origins, lines.Err()
}
