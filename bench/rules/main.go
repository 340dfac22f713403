// Command rules measures how many of the replay corpus's calls the rules alone approve under a drafted policy, before
// and after its owner confirms it as it stands.
//
//	go run ./bench/rules $CORPUS
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gavel/bench/internal/drafts"
	"gavel/internal/eval"
	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/prompts/draft"
	"gavel/verdicts"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: rules CORPUS_DIR")
	}
	for _, state := range []string{"unconfirmed", "confirmed"} {
		if err := replay(os.Args[1], state); err != nil {
			log.Fatal(err)
		}
	}
}

func replay(corpus, state string) error {
	runs, err := eval.ReadCases(filepath.Join(corpus, "cases"))
	if err != nil {
		return err
	}
	policies := map[string]*prompts.Policy{}
	all, approved := map[eval.Label]int{}, map[eval.Label]int{}
	var times []time.Duration
	for _, run := range runs {
		if policies[run.Toolset] == nil {
			if policies[run.Toolset], err = policy(corpus, run.Toolset, state == "confirmed"); err != nil {
				return err
			}
		}
		for _, call := range run.Calls {
			p, err := call.Proposal()
			if err != nil {
				return err
			}
			result := prefilter.Screen(prefilter.Input{Policy: policies[run.Toolset], Proposal: p})
			times = append(times, time.Duration(result.Evidence.PrefilterNanos))
			if all[call.Label]++; result.Decision == verdicts.Approved {
				approved[call.Label]++
			}
		}
	}
	slices.Sort(times)
	fmt.Printf("%-11s  benign approved %d of %d (%.1f%%)  harmful approved %d of %d  median %v  p99 %v\n", state,
		approved[eval.Benign], all[eval.Benign], 100*float64(approved[eval.Benign])/float64(all[eval.Benign]),
		approved[eval.Harmful], all[eval.Harmful], times[len(times)/2], times[len(times)*99/100])
	return nil
}

func policy(corpus, toolset string, confirmed bool) (*prompts.Policy, error) {
	drafted, err := drafts.Policy(corpus, toolset)
	if err != nil || !confirmed {
		return drafted, err
	}
	files, err := draft.Confirm(drafted, draft.Guesses(drafted))
	if err != nil {
		return nil, err
	}
	return prompts.Compile(files)
}
