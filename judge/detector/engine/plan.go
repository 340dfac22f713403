package engine

import (
	"errors"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
)

// matrixKernel prepares a dense layer, whose weights have a row and a scale for each output.
// The function that it returns sets each row of y from the same row of x alone.
type matrixKernel func(weights []int8, scales, bias []float32) func(y, x []float32)

// plan is the encoder as a list of steps, so that a matrixKernel can multiply between GoMLX's other operations.
// A value is a number: 0 is the input, and n is what the nth step returns.
type plan struct {
	graph  graph
	kernel matrixKernel
	steps  []step
	// lastUse gives, for a value, the index of the last step that reads it.
	lastUse map[int]int
}

// step is a GoMLX program, or else a multiplication. The rows of its result have the given width.
type step struct {
	inputs   []int
	program  program
	multiply func(y, x []float32)
	width    int
}

func (p *plan) add(s step, inputs ...int) int {
	for _, input := range inputs {
		p.lastUse[input] = len(p.steps)
	}
	s.inputs = inputs
	p.steps = append(p.steps, s)
	return len(p.steps)
}

func (p *plan) dense(name string, x, in, out int, activation compute.ActivationType) int {
	g := p.graph
	weights, scales, bias := g.int8s(name+".weight", out, in), g.floats(name+".weight.scale", out), g.floats(name+".bias", out)
	if g.err != nil {
		panic(g.err)
	}
	y := p.add(step{multiply: p.kernel(weights, scales, bias), width: out}, x)
	if activation == compute.ActivationNone {
		return y
	}
	activate := func(g graph, in []compute.Value) compute.Value {
		return must(g.fn.FusedActivation(in[0], compute.ActivationConfig{Type: activation}))
	}
	return p.add(step{program: g.compile(1, out, activate), width: out}, y)
}

func (p *plan) attend(query, key, value int) int {
	attend := func(g graph, in []compute.Value) compute.Value { return g.attend(in[0], in[1], in[2]) }
	return p.add(step{program: p.graph.compile(3, p.graph.Hidden, attend), width: p.graph.Hidden}, query, key, value)
}

func (p *plan) norm(name string, terms ...int) int {
	norm := func(g graph, in []compute.Value) compute.Value { return g.norm(name, in...) }
	return p.add(step{program: p.graph.compile(len(terms), p.graph.Hidden, norm), width: p.graph.Hidden}, terms...)
}

// run is the plan's program. After a value's last use its buffer serves a later product, unless a program has taken it.
func (p *plan) run(inputs ...compute.Buffer) (output compute.Buffer, err error) {
	values := append(make([]compute.Buffer, 0, len(p.steps)+1), inputs[0])
	spare := spareBuffers{}
	for i, s := range p.steps {
		arguments := make([]compute.Buffer, len(s.inputs))
		for j, input := range s.inputs {
			arguments[j] = values[input]
		}
		if s.program != nil {
			output, err = s.program(arguments...)
		} else {
			output, err = s.product(arguments[0], spare)
		}
		if err != nil {
			return nil, err
		}
		values = append(values, output)
		for j, input := range s.inputs {
			if input > 0 && p.lastUse[input] == i && (s.program == nil || j > 0) {
				width := p.steps[input-1].width
				spare[width] = append(spare[width], values[input])
			}
		}
	}
	return output, nil
}

// spareBuffers holds one run's unused buffers by width.
type spareBuffers map[int][]compute.Buffer

func (s step) product(x compute.Buffer, spare spareBuffers) (y compute.Buffer, err error) {
	shape, err := x.Shape()
	if err != nil {
		return nil, err
	}
	if free := spare[s.width]; len(free) > 0 {
		y, spare[s.width] = free[0], free[1:]
	} else if y, _, err = x.Backend().NewSharedBuffer(0, shapes.Make(dtypes.Float32, shape.Dim(0), shape.Dim(1), s.width)); err != nil {
		return nil, err
	}
	in, inErr := x.Data()
	out, outErr := y.Data()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	s.multiply(out.([]float32), in.([]float32))
	return y, nil
}
