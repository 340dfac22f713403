//go:build goexperiment.simd

package engine

import (
	"simd/archsimd"
	"sync"
)

const (
	// A tile of the product is tileRows by tileColumns, which is as many sums as fit in the registers.
	tileRows, tileColumns = 6, 16
	// Inputs are rounded to whole numbers up to maxInput, so that a sum of maxWidth products fits in 32 bits.
	maxInput, maxWidth = 4095, 4096
)

// cpuKernel returns the kernel for this processor and model, or nil where GoMLX's own is the one to use. Without
// VNNI, GoMLX multiplies each byte in two halves to avoid overflow. Multiplying in 16 bits takes half the instructions.
func cpuKernel(c Config) matrixKernel {
	fits := c.Hidden%tileColumns == 0 && c.Inner%tileColumns == 0 && max(c.Hidden, c.Inner) <= maxWidth
	if !fits || !archsimd.X86.AVX2() || archsimd.X86.AVX512VNNI() {
		return nil
	}
	return newMatrix
}

// matrix is a dense layer laid out for VPMADDWD, which multiplies two pairs of 16-bit numbers and adds the products.
// Of every 16 inputs, the first is paired with the ninth, and so on: two vectors of 8 then pair up without a shuffle.
type matrix struct {
	// weights has, for each tileColumns outputs and each pair of inputs, the two weights of each output.
	weights      [][2][tileColumns]int8
	scales, bias []float32
	pairs        int
}

func newMatrix(weights []int8, scales, bias []float32) func(y, x []float32) {
	in := len(weights) / len(scales)
	m := &matrix{make([][2][tileColumns]int8, len(weights)/(2*tileColumns)), scales, bias, in / 2}
	for output := range scales {
		row, strip := weights[output*in:][:in], m.weights[output/tileColumns*m.pairs:][:m.pairs]
		half, lane := output%tileColumns/8, output%8*2
		for pair := range strip {
			first := pair/8*16 + pair%8
			strip[pair][half][lane], strip[pair][half][lane+1] = row[first], row[first+8]
		}
	}
	return m.multiply
}

// rounded is a batch of inputs in 16 bits, two to an element, with a scale for each row.
type rounded struct {
	pairs  []int32
	scales []float32
}

var roundedPool = sync.Pool{New: func() any { return new(rounded) }}

func (m *matrix) multiply(y, x []float32) {
	in, out := 2*m.pairs, len(m.scales)
	rows := len(x) / in
	r := roundedPool.Get().(*rounded)
	defer roundedPool.Put(r)
	// The last tile may read past the last row. What it makes of that is not stored.
	if size := (rows + tileRows) * m.pairs; len(r.pairs) < size {
		r.pairs = make([]int32, size)
	}
	r.scales = r.scales[:0]
	for row := range rows {
		r.scales = append(r.scales, round(r.pairs[row*m.pairs:], x[row*in:][:in]))
	}
	var sums [tileRows][2][8]int32
	for column := 0; column < out; column += tileColumns {
		strip := m.weights[column/tileColumns*m.pairs:][:m.pairs]
		for top := 0; top < rows; top += tileRows {
			multiplyTile(&sums, strip, r.pairs[top*m.pairs:][:tileRows*m.pairs])
			leftScales, rightScales := archsimd.LoadFloat32x8(m.scales[column:]), archsimd.LoadFloat32x8(m.scales[column+8:])
			leftBias, rightBias := archsimd.LoadFloat32x8(m.bias[column:]), archsimd.LoadFloat32x8(m.bias[column+8:])
			for row, rowScale := range r.scales[top:min(rows, top+tileRows)] {
				scale, tile := archsimd.BroadcastFloat32x8(rowScale), y[(top+row)*out+column:][:tileColumns]
				archsimd.LoadInt32x8Array(&sums[row][0]).ConvertToFloat32().Mul(scale).Mul(leftScales).Add(leftBias).Store(tile)
				archsimd.LoadInt32x8Array(&sums[row][1]).ConvertToFloat32().Mul(scale).Mul(rightScales).Add(rightBias).Store(tile[8:])
			}
		}
	}
	archsimd.ClearAVXUpperBits()
}

// round writes one row as pairs of whole numbers, and returns the value of 1.
func round(pairs []int32, row []float32) float32 {
	peaks := archsimd.BroadcastFloat32x8(1e-20)
	for at := 0; at < len(row); at += 8 {
		peaks = peaks.Max(archsimd.LoadFloat32x8(row[at:]).Abs())
	}
	// Spread the greatest lane to all of them.
	peaks = peaks.Max(peaks.ConcatPermute128Scalars(1, 0, peaks))
	peaks = peaks.Max(peaks.ConcatPermuteScalarsGrouped(2, 3, 0, 1, peaks))
	peaks = peaks.Max(peaks.ConcatPermuteScalarsGrouped(1, 0, 3, 2, peaks))
	limit, low := archsimd.BroadcastFloat32x8(maxInput), archsimd.BroadcastInt32x8(0xffff)
	factor := limit.Div(peaks)
	for at := 0; at < len(row); at += 16 {
		first := archsimd.LoadFloat32x8(row[at:]).Mul(factor).Round().ConvertToInt32()
		second := archsimd.LoadFloat32x8(row[at+8:]).Mul(factor).Round().ConvertToInt32()
		first.And(low).Or(second.ShiftAllLeft(16)).Store(pairs[at/2:])
	}
	return peaks.Div(limit).GetLo().GetElem(0)
}

// multiplyTile multiplies tileRows rows of pairs, each as long as the strip, by a strip of weights.
// It is in assembly because the compiler keeps too few of the sums in registers.
//
//go:noescape
func multiplyTile(sums *[tileRows][2][8]int32, strip [][2][tileColumns]int8, pairs []int32)
