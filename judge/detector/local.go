package detector

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"gavel/judge/detector/engine"
	"gavel/judge/detector/model"
)

// localChunk is how many passages of one request are queued at once. A short request waits for about one chunk of each long one.
const localChunk = 64

// Loader names a model that has been found, and loads it on request.
type Loader struct {
	Info func() Info
	Load func() (*engine.Model, error)
}

// Builtin returns the model that is embedded in the binary.
func Builtin() Loader {
	files := engine.Files{Config: model.Config, Tokenizer: model.Tokenizer, Embeddings: model.Embeddings, Weights: model.Weights}
	return fromFiles(model.Name, files, true)
}

// Trained returns a model that the training script wrote to a folder.
func Trained(folder string, files engine.Files) Loader {
	return fromFiles(filepath.Base(folder), files, false)
}

func fromFiles(name string, files engine.Files, builtin bool) Loader {
	return Loader{
		Info: sync.OnceValue(func() Info { return Info{ID: name + "@" + files.Hash(), Builtin: builtin} }),
		Load: func() (*engine.Model, error) { return engine.Load(files) },
	}
}

// Local is a Scorer that runs a model in this process.
type Local struct {
	info  func() Info
	load  func() (*batcher, error)
	score scoreFunc
}

// NewLocal returns a Scorer that loads and tests the model on first need, and remembers up to cacheSize scores.
func NewLocal(loader Loader, cacheSize int) *Local {
	l := &Local{info: loader.Info}
	l.load = sync.OnceValues(func() (*batcher, error) {
		b, err := start(loader)
		if err != nil {
			return nil, fmt.Errorf("detector %s: %w", loader.Info().ID, err)
		}
		return b, nil
	})
	l.score = cached(cacheSize, localChunk, func(ctx context.Context, texts []string) ([]Score, error) {
		b, err := l.load()
		if err != nil {
			return nil, err
		}
		return b.score(ctx, texts)
	})
	return l
}

func start(loader Loader) (*batcher, error) {
	m, err := loader.Load()
	if err != nil {
		return nil, err
	}
	b := &batcher{model: m}
	if b.labels, err = parseLabels(m.Labels); err != nil {
		return nil, err
	}
	return b, selfTest(context.Background(), b.score)
}

// Load loads and tests the model now, for a server that must not report ready without it.
func (l *Local) Load() error {
	_, err := l.load()
	return err
}

// Score implements Scorer.
func (l *Local) Score(ctx context.Context, texts []string) ([]Score, error) {
	return l.score(ctx, texts)
}

// Info implements Scorer, without loading the model.
func (l *Local) Info(context.Context) (Info, error) { return l.info(), nil }

// score gives each text the worst score of its windows of tokens.
func (b *batcher) score(ctx context.Context, texts []string) ([]Score, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	jobs := make([][]*job, len(texts))
	for i, text := range texts {
		for _, ids := range windows(b.model.Tokenize(text), b.model.MaxTokens) {
			jobs[i] = append(jobs[i], &job{ids: ids})
		}
	}
	if err := b.run(ctx, slices.Concat(jobs...)); err != nil {
		return nil, err
	}
	scores := make([]Score, len(texts))
	for i := range scores {
		scores[i] = jobs[i][0].score
		for _, j := range jobs[i][1:] {
			scores[i] = Worst([]Score{scores[i], j.score})
		}
	}
	return scores, nil
}

// windows cuts a sequence that is over the limit into overlapping ones, each between the same two special tokens.
func windows(ids []int, limit int) [][]int {
	if len(ids) <= limit {
		return [][]int{ids}
	}
	first, body, last, size := ids[:1], ids[1:len(ids)-1], ids[len(ids)-1:], limit-2
	var all [][]int
	for at := 0; at+size < len(body); at += size / 2 {
		all = append(all, slices.Concat(first, body[at:at+size], last))
	}
	return append(all, slices.Concat(first, body[len(body)-size:], last))
}
