package engine

import (
	"fmt"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
)

// graph builds GoMLX programs from fused operations. As in GoMLX's own graphs, an error panics.
type graph struct {
	Config
	*tensors
	backend compute.Backend
	fn      compute.Function
}

// compile builds a program of count inputs, each of the given width.
func (g graph) compile(count, width int, build func(graph, []compute.Value) compute.Value) program {
	builder := g.backend.Builder("detector")
	g.fn = builder.Main()
	shape := shapes.MakeDynamic(dtypes.Float32, []int{shapes.DynamicDim, shapes.DynamicDim, width}, []string{"batch", "length", ""})
	parameters := make([]compute.Value, count)
	for i := range parameters {
		parameters[i] = must(g.fn.Parameter(fmt.Sprint("input", i), shape, nil))
	}
	if err := g.fn.Return([]compute.Value{build(g, parameters)}, nil); err != nil {
		panic(err)
	}
	executable, donated := must(builder.Compile()), make([]bool, count)
	donated[0] = true
	return func(inputs ...compute.Buffer) (compute.Buffer, error) {
		outputs, err := executable.Execute(inputs, donated, 0)
		if err != nil {
			return nil, err
		}
		return outputs[0], nil
	}
}

func (g graph) attend(query, key, value compute.Value) compute.Value {
	heads := func(x compute.Value) compute.Value { return g.reshape(x, g.Heads, g.Hidden/g.Heads) }
	attended, _, err := g.fn.FusedScaledDotProductAttention(heads(query), heads(key), heads(value), compute.AttentionAxesLayoutBSHD, nil)
	return g.reshape(must(attended, err), g.Hidden)
}

// dense multiplies in 8 bits. The backend scales each token's activations on their own, so batch mates have no effect.
func (g graph) dense(name string, x compute.Value, in, out int, activation compute.ActivationType) compute.Value {
	weight := must(g.fn.Constant(g.int8s(name+".weight", out, in), out, in))
	return must(g.fn.FusedQuantizedDense(x, weight, g.vector(name+".bias", out), compute.FusedQuantizedDenseConfig{
		WeightQuantization: &compute.Quantization{Scheme: compute.QuantLinear, Scale: g.vector(name+".weight.scale", out)},
		WeightLayout:       compute.DenseLayoutOutputsInput,
		QuantizedMatmul:    true,
		Activation:         compute.ActivationConfig{Type: activation},
	}))
}

func (g graph) norm(name string, terms ...compute.Value) compute.Value {
	x := terms[0]
	for _, term := range terms[1:] {
		x = must(g.fn.Add(x, term))
	}
	gain, bias := g.vector(name+".LayerNorm.weight", g.Hidden), g.vector(name+".LayerNorm.bias", g.Hidden)
	return must(g.fn.FusedLayerNorm(x, gain, bias, compute.FusedLayerNormConfig{Epsilon: g.Epsilon}))
}

// reshape changes the axes after the batch and the length.
func (g graph) reshape(x compute.Value, sizes ...int) compute.Value {
	axes := []compute.DynamicDimensionSpec{{Name: "batch", Value: must(g.fn.DynamicDimensionSize(x, 0))}, {Name: "length"}}
	for _, size := range sizes {
		axes = append(axes, compute.DynamicDimensionSpec{Static: size})
	}
	return must(g.fn.DynamicReshape(x, axes...))
}

func (g graph) vector(name string, size int) compute.Value {
	return must(g.fn.Constant(g.floats(name, size), size))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
