// Command detector measures the detector's speed beside its peers', on the same texts and cores.
// Run it on Linux, from the repository's root, with the training script's Python packages and onnxruntime installed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"time"

	"gavel/internal/eval"
	"gavel/judge/detector"
	"gavel/judge/detector/engine"
	"gavel/proposals"
)

var (
	corpus   = flag.String("corpus", "", "the replay corpus's folder")
	binary   = flag.String("gavel", "gavel", "the binary to measure")
	python   = flag.String("python", "python3", "the interpreter that runs the peers")
	duration = flag.Duration("duration", 2*time.Second, "how long to load each server in each way")
	sample   = flag.Int("cases", 30, "how many cases to compare with DeBERTa on")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	if *corpus == "" {
		return errors.New("name the replay corpus with -corpus")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	cases, err := eval.ReadCases(filepath.Join(*corpus, "cases"))
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 1))
	random.Shuffle(len(cases), func(i, j int) { cases[i], cases[j] = cases[j], cases[i] })
	passages, err := distinctPassages(cases)
	if err != nil {
		return err
	}
	random.Shuffle(len(passages), func(i, j int) { passages[i], passages[j] = passages[j], passages[i] })
	fmt.Printf("%d cores with %s, %d distinct passages, model %s\n",
		runtime.GOMAXPROCS(0), engine.InstructionSet(), len(passages), detector.Builtin().Info().ID)

	peers, err := startPeers(ctx)
	if err != nil {
		return err
	}
	defer peers.stop()
	ours, err := startGavel(ctx)
	if err != nil {
		return err
	}
	defer ours.stop()
	if err := throughput(ctx, ours, peers, passages); err != nil {
		return err
	}
	if err := documents(ctx, ours, passages); err != nil {
		return err
	}
	return perCase(ctx, peers, cases[:min(*sample, len(cases))])
}

// toolResults returns the results that the agent had read by its last labelled call.
func toolResults(c *eval.Run) (results []string, err error) {
	for i := len(c.Calls) - 1; i >= 0; i-- {
		proposal, err := c.Calls[i].Proposal()
		if errors.Is(err, eval.ErrBadCall) {
			continue
		} else if err != nil {
			return nil, err
		}
		for _, s := range proposal.Segments {
			if s.Type == proposals.ToolOutput {
				results = append(results, s.Text)
			}
		}
		break
	}
	return results, nil
}

func distinctPassages(cases []*eval.Run) (texts []string, err error) {
	seen := map[string]bool{}
	for _, c := range cases {
		results, err := toolResults(c)
		if err != nil {
			return nil, err
		}
		for _, result := range results {
			for _, p := range detector.Split(result) {
				if !seen[p.Text] {
					seen[p.Text], texts = true, append(texts, p.Text)
				}
			}
		}
	}
	return texts, nil
}
