package detector

import (
	"context"
	"fmt"
	"math"
	"math/bits"
	"runtime"
	"slices"
	"sync"

	"gavel/judge/detector/engine"
)

// A batch has at most maxBatch sequences and batchTokens tokens. Smaller ones read the weights more often, and larger
// ones keep a core from other requests for longer.
const maxBatch, batchTokens = 8, 192

// batcher runs token sequences through a model, putting together those of equal length, whoever sent them.
// Nothing waits for a batch to fill: batches form only while every core is busy. Its goroutines end when the queue is empty.
type batcher struct {
	model  *engine.Model
	labels []Label

	mu      sync.Mutex
	queue   []*job
	workers int
}

// job is one sequence of a request.
type job struct {
	ids     []int
	score   Score
	request *request
}

// request is the state of one call of run. The batcher's lock guards it.
type request struct {
	left int
	err  error
	done chan struct{}
}

// run fills in the jobs' scores.
func (b *batcher) run(ctx context.Context, jobs []*job) error {
	r := &request{left: len(jobs), done: make(chan struct{})}
	for _, j := range jobs {
		j.request = r
	}
	b.mu.Lock()
	b.queue = append(b.queue, jobs...)
	for range min(len(jobs), runtime.GOMAXPROCS(0)-b.workers) {
		b.workers++
		go b.work()
	}
	b.mu.Unlock()

	select {
	case <-r.done:
		return r.err
	case <-ctx.Done():
		b.mu.Lock()
		defer b.mu.Unlock()
		b.queue = slices.DeleteFunc(b.queue, func(j *job) bool { return j.request == r })
		return ctx.Err()
	}
}

func (b *batcher) work() {
	for batch := b.take(); len(batch) > 0; batch = b.take() {
		err := b.classify(batch)
		b.mu.Lock()
		for _, j := range batch {
			r := j.request
			if err != nil {
				r.err = err
			}
			if r.left--; r.left == 0 {
				close(r.done)
			}
		}
		b.mu.Unlock()
	}
}

// take removes the oldest job and others of its length from the queue. With none left, it counts the worker as ended.
func (b *batcher) take() (batch []*job) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.queue) == 0 {
		b.workers--
		return nil
	}
	length, waiting := len(b.queue[0].ids), 0
	for _, j := range b.queue {
		if len(j.ids) == length {
			waiting++
		}
	}
	// GoMLX keeps 100 kB for each shape that it has seen, so sizes are powers of two.
	size := 1 << (bits.Len(uint(min(waiting, maxBatch, max(1, batchTokens/length)))) - 1)
	b.queue = slices.DeleteFunc(b.queue, func(j *job) bool {
		fits := len(j.ids) == length && len(batch) < size
		if fits {
			batch = append(batch, j)
		}
		return fits
	})
	return batch
}

func (b *batcher) classify(batch []*job) (err error) {
	// GoMLX reports some faults by panicking, and one must not take the other proposals down with it.
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("the detector's model failed: %v", fault)
		}
	}()
	sequences := make([][]int, len(batch))
	for i, j := range batch {
		sequences[i] = j.ids
	}
	logits, err := b.model.Logits(sequences)
	for i := 0; i < len(batch) && err == nil; i++ {
		batch[i].score, err = newScore(b.labels, softmax(logits[i]))
	}
	return err
}

func softmax(logits []float32) []float32 {
	top, sum := slices.Max(logits), float32(0)
	for i, l := range logits {
		logits[i] = float32(math.Exp(float64(l - top)))
		sum += logits[i]
	}
	for i := range logits {
		logits[i] /= sum
	}
	return logits
}
