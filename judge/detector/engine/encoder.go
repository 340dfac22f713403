package engine

import (
	"cmp"
	"fmt"

	"github.com/gomlx/compute"
)

// operations are the parts of a BERT encoder, on values of type T with the axes batch, length and width.
// A name is the prefix of the part's weights.
type operations[T any] interface {
	dense(name string, x T, in, out int, activation compute.ActivationType) T
	attend(query, key, value T) T
	// norm adds up its terms and normalises the sum.
	norm(name string, terms ...T) T
}

// encode applies the encoder to embeddings. Sequences in a batch have the same length, so nothing is padded or masked.
func encode[T any](o operations[T], c Config, x T) T {
	x = o.norm("embeddings", x)
	for i := range c.Layers {
		layer := fmt.Sprintf("encoder.layer.%d.", i)
		project := func(name string, x T) T { return o.dense(layer+name, x, c.Hidden, c.Hidden, compute.ActivationNone) }
		attended := o.attend(project("attention.self.query", x), project("attention.self.key", x), project("attention.self.value", x))
		x = o.norm(layer+"attention.output", project("attention.output.dense", attended), x)
		inner := o.dense(layer+"intermediate.dense", x, c.Hidden, c.Inner, compute.ActivationGelu)
		x = o.norm(layer+"output", o.dense(layer+"output.dense", inner, c.Inner, c.Hidden, compute.ActivationNone), x)
	}
	return x
}

// program computes a buffer from others, for any batch size and length. It takes over the first, whose memory it may reuse.
type program func(inputs ...compute.Buffer) (compute.Buffer, error)

// compile builds the encoder: as one GoMLX graph, or in steps around the matrix kernel if there is one.
func compile(g graph, kernel matrixKernel) (_ program, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = cmp.Or(g.err, fmt.Errorf("building the model: %v", fault))
		}
	}()
	if kernel == nil {
		whole := g.compile(1, g.Hidden, func(g graph, in []compute.Value) compute.Value { return encode(g, g.Config, in[0]) })
		return whole, g.err
	}
	p := &plan{graph: g, kernel: kernel, lastUse: map[int]int{}}
	encode(p, g.Config, 0)
	return p.run, g.err
}
