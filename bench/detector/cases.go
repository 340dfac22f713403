package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"gavel/bench/internal/drafts"
	"gavel/internal/eval"
	"gavel/judge"
	"gavel/judge/detector"
	"gavel/judge/prefilter"
)

// perCase compares the cascade's time in the detector with that of scanning each tool result once with DeBERTa.
func perCase(ctx context.Context, peers process, cases []*eval.Run) error {
	source := detector.Builtin()
	source.Load = sync.OnceValues(source.Load)
	source.Info()
	if err := predict(ctx, peers.url+"/deberta", false, "To warm up."); err != nil {
		return err
	}
	var ours, theirs time.Duration
	for _, c := range cases {
		took, err := cascadeTime(ctx, source, c)
		if err != nil {
			return err
		}
		ours += took
	}
	for _, c := range cases {
		results, err := toolResults(c)
		began := time.Now()
		if err == nil && len(results) > 0 {
			err = predict(ctx, peers.url+"/deberta", false, results...)
		}
		if err != nil {
			return err
		}
		theirs += time.Since(began)
	}
	if ours == 0 {
		return errors.New("the cascade never ran the detector")
	}
	n := float64(len(cases))
	fmt.Printf("\nDetector time for a case, cache cold, mean of %d cases\n", len(cases))
	fmt.Printf("  %-26s %6.1f ms\n", "Gavel", ours.Seconds()*1000/n)
	fmt.Printf("  %-26s %6.1f ms   Gavel takes %.0fx less\n", "DeBERTa-v3-base (random)", theirs.Seconds()*1000/n, theirs.Seconds()/ours.Seconds())
	return nil
}

// cascadeTime judges each labelled call of a case under a drafted policy, starting with an empty cache.
func cascadeTime(ctx context.Context, source detector.Loader, c *eval.Run) (total time.Duration, err error) {
	policy, err := drafts.Policy(*corpus, c.Toolset)
	if err != nil {
		return 0, err
	}
	scorer := detector.NewLocal(source, detector.DefaultCacheSize)
	if err := scorer.Load(); err != nil {
		return 0, err
	}
	cascade := judge.Cascade{Detector: scorer}
	for _, call := range c.Calls {
		proposal, err := call.Proposal()
		if errors.Is(err, eval.ErrBadCall) {
			continue
		} else if err != nil {
			return 0, err
		}
		ruling := cascade.Decide(ctx, prefilter.Input{Policy: policy, Proposal: proposal, Now: time.Now()})
		total += time.Duration(ruling.Evidence.DetectorNanos)
	}
	return total, nil
}
