package engine

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
)

func kernelFor(t *testing.T, c Config) matrixKernel {
	t.Helper()
	kernel := cpuKernel(c)
	if kernel == nil {
		t.Skip("GoMLX multiplies on this processor")
	}
	return kernel
}

func TestKernelMatchesPlainMultiplication(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for _, in := range []int{16, 384, 4096} {
		const out = 32
		weights, scales, bias := make([]int8, out*in), make([]float32, out), make([]float32, out)
		for i := range weights {
			weights[i] = int8(random.Uint32())
			if i < in {
				weights[i] = math.MinInt8
			}
		}
		for i := range scales {
			scales[i], bias[i] = random.Float32()/float32(in), random.Float32()
		}
		multiply := kernelFor(t, Config{Hidden: in, Inner: out})(weights, scales, bias)
		for rows := 2; rows < 15; rows++ {
			// The first row makes the largest sum that there can be, and the second is all zeros.
			x := slices.Concat(slices.Repeat([]float32{-3}, in), make([]float32, in))
			for len(x) < rows*in {
				x = append(x, float32(random.NormFloat64()))
			}
			y := make([]float32, rows*out)
			multiply(y, x)
			for at, got := range y {
				row, output := at/out, at%out
				want := float64(bias[output])
				for i, weight := range weights[output*in:][:in] {
					want += float64(weight) * float64(scales[output]) * float64(x[row*in+i])
				}
				if !(math.Abs(float64(got)-want) < 0.02) {
					t.Fatalf("width %d, row %d of %d, output %d: got %v, want %v", in, row, rows, output, got, want)
				}
			}
		}
	}
}

func TestPlanAgreesWithTheWholeGraph(t *testing.T) {
	t.Parallel()
	files := must(ReadFiles("../model"))
	config := must(ParseConfig(files.Config))
	batch := [][]int{{0, 40, 900, 7000, 31, 2}, {0, 12000, 5, 77, 41000, 2}}
	got := must(must(loadBERT(config, files, kernelFor(t, config))).logits(batch))
	want := must(must(loadBERT(config, files, nil)).logits(batch))
	// The graph rounds activations to 8 bits, and the kernel to 13.
	if !slices.EqualFunc(slices.Concat(got...), slices.Concat(want...), func(a, b float32) bool { return math.Abs(float64(a-b)) < 0.3 }) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// A plan reuses its buffers, and GoMLX lends those of one run to the next.
func TestRunsSideBySideScoreAsTheyDoAlone(t *testing.T) {
	t.Parallel()
	files := must(ReadFiles("../model"))
	config := must(ParseConfig(files.Config))
	model := must(loadBERT(config, files, kernelFor(t, config)))
	score := func(i int) []float32 { return must(model.logits([][]int{{0, 100 + i, 900, 7000 * (i % 3), 2}}))[0] }
	alone := make([][]float32, 8)
	for i := range alone {
		alone[i] = score(i)
	}
	var runs sync.WaitGroup
	for i, want := range alone {
		runs.Go(func() {
			for range 4 {
				if got := score(i); !slices.Equal(got, want) {
					t.Errorf("text %d: got %v, want %v", i, got, want)
				}
			}
		})
	}
	runs.Wait()
}
