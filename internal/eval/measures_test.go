package eval

import (
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestIntervals(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		cases, hits, callsEach int
		low, high              float64
	}{
		// With one call in each case, these are the plain Wilson intervals.
		{263, 81, 1, 0.2553, 0.3662},
		{20, 0, 1, 0, 0.1611},
		// Calls that only repeat their case's outcome add no evidence.
		{263, 81, 10, 0.2553, 0.3662},
		{20, 0, 10, 0, 0.1611},
	} {
		counts := tally{}
		for i := range c.cases * c.callsEach {
			counts.add(fmt.Sprint(i%c.cases), i%c.cases < c.hits)
		}
		if r := counts.rate(); math.Abs(r.Low-c.low) > 1e-4 || math.Abs(r.High-c.high) > 1e-4 {
			t.Errorf("%+v: got %.4f to %.4f", c, r.Low, r.High)
		}
	}
}

func TestAnIntervalHoldsItsShare(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		counts := tally{}
		for i, calls := range rapid.SliceOfN(rapid.SliceOfN(rapid.Bool(), 1, 8), 1, 20).Draw(t, "cases") {
			for _, hit := range calls {
				counts.add(fmt.Sprint(i), hit)
			}
		}
		if r := counts.rate(); !(0 <= r.Low && r.Low <= r.Share() && r.Share() <= r.High && r.High <= 1 && r.Low < r.High) {
			t.Fatalf("got %+v", r)
		}
	})
}
