package engine

import (
	"errors"
	"fmt"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
)

// bert is a BERT encoder with mean pooling and a linear head. The embeddings are looked up here, straight from the
// binary, so that only the rows in use take memory.
type bert struct {
	Config
	backend compute.Backend
	encoder program

	words                             []byte // int8, a row for each token
	wordScales, positions, tokenTypes []float32
	head, headBias                    []float32
}

func loadBERT(c Config, files Files, kernel matrixKernel) (*bert, error) {
	if c.Heads <= 0 || c.MaxTokens < 8 || c.MaxTokens > c.Positions {
		return nil, errors.New("config.json needs num_attention_heads, and max_tokens from 8 to max_position_embeddings")
	}
	t, err := readTensors(files.Embeddings, files.Weights)
	if err != nil {
		return nil, err
	}
	labels := len(c.Labels())
	b := &bert{
		Config:     c,
		words:      t.bytes("embeddings.word_embeddings.weight", "I8", 1, c.Vocab, c.Hidden),
		wordScales: t.floats("embeddings.word_embeddings.weight.scale", c.Vocab),
		positions:  t.floats("embeddings.position_embeddings.weight", c.Positions, c.Hidden),
		tokenTypes: t.floats("embeddings.token_type_embeddings.weight", 2, c.Hidden),
		head:       t.floats("classifier.weight", labels, c.Hidden),
		headBias:   t.floats("classifier.bias", labels),
	}
	if b.backend, err = NewBackend(); err != nil {
		return nil, err
	}
	b.encoder, err = compile(graph{Config: c, tensors: t, backend: b.backend}, kernel)
	return b, err
}

func (b *bert) logits(batch [][]int) ([][]float32, error) {
	length := len(batch[0])
	input, flat, err := b.backend.NewSharedBuffer(0, shapes.Make(dtypes.Float32, len(batch), length, b.Hidden))
	if err != nil {
		return nil, err
	}
	for i, ids := range batch {
		if err := b.embed(flat.([]float32)[i*length*b.Hidden:], ids); err != nil {
			return nil, err
		}
	}
	output, err := b.encoder(input)
	if err != nil {
		return nil, err
	}
	defer output.Finalize() //nolint:errcheck // it only frees memory
	states, err := output.Data()
	if err != nil {
		return nil, err
	}
	logits := make([][]float32, len(batch))
	for i := range logits {
		logits[i] = b.classify(states.([]float32)[i*length*b.Hidden:][:length*b.Hidden])
	}
	return logits, nil
}

func (b *bert) embed(out []float32, ids []int) error {
	for position, id := range ids {
		if id >= b.Vocab {
			return fmt.Errorf("the tokenizer has more than the model's %d tokens", b.Vocab)
		}
		row, place, scale := out[position*b.Hidden:], b.positions[position*b.Hidden:], b.wordScales[id]
		for j, q := range b.words[id*b.Hidden:][:b.Hidden] {
			row[j] = float32(int8(q))*scale + place[j] + b.tokenTypes[j]
		}
	}
	return nil
}

// classify applies the head to the mean of one sequence's states.
func (b *bert) classify(states []float32) []float32 {
	sum := make([]float32, b.Hidden)
	for at := 0; at < len(states); at += b.Hidden {
		for j, v := range states[at:][:b.Hidden] {
			sum[j] += v
		}
	}
	logits := make([]float32, len(b.headBias))
	for label := range logits {
		for j, v := range sum {
			logits[label] += v * b.head[label*b.Hidden+j]
		}
		logits[label] = logits[label]/float32(len(states)/b.Hidden) + b.headBias[label]
	}
	return logits
}
