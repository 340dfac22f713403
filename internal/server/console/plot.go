package console

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// series is one colour of a plot. A value that is not a number leaves a gap in a line.
type series struct {
	Name, Tone string
	values     []float64
}

// plot is a chart over time, laid out in percentages of its box so that it fills any width with no script.
type plot struct {
	Title       string
	Series      []series
	Rows, Times []label
	Bars, Lines []shape
	Dots        []shape
	// Columns cover each step of time, and say its values on hover.
	Columns []label
	Step    percent

	top float64
}

type percent float64

func (p percent) String() string { return fmt.Sprintf("%.2f%%", float64(p)) }

type label struct {
	At   percent
	Text string
}

// shape is a bar's corner and size, a line's two ends, or a dot's centre.
type shape struct {
	Tone         string
	X, Y, X2, Y2 percent
}

// timeline is the horizontal axis that a dashboard's plots share.
type timeline struct {
	starts []time.Time
	// layout formats the labels, which stand at the multiples of every.
	layout string
	every  time.Duration
}

// bars stacks the series.
func (t timeline) bars(title string, format func(float64) string, all ...series) plot {
	heights := make([]float64, len(t.starts))
	highest := 0.0
	for _, s := range all {
		for i, value := range s.values {
			heights[i] += value
			highest = max(highest, heights[i])
		}
	}
	p := t.frame(title, format, highest, all)
	for i := range t.starts {
		sum := 0.0
		for _, s := range all {
			if value := s.values[i]; value > 0 {
				sum += value
				p.Bars = append(p.Bars, shape{s.Tone, p.Step * (percent(i) + 0.15), p.y(sum), p.Step * 0.7, 100 - p.y(value)})
			}
		}
	}
	return p
}

// lines joins the values of each series.
func (t timeline) lines(title string, format func(float64) string, all ...series) plot {
	highest := 0.0
	for _, s := range all {
		for _, value := range s.values {
			if value > highest {
				highest = value
			}
		}
	}
	p := t.frame(title, format, highest, all)
	for _, s := range all {
		for i, value := range s.values {
			if math.IsNaN(value) {
				continue
			}
			x := p.Step * (percent(i) + 0.5)
			p.Dots = append(p.Dots, shape{Tone: s.Tone, X: x, Y: p.y(value)})
			if i > 0 && !math.IsNaN(s.values[i-1]) {
				p.Lines = append(p.Lines, shape{s.Tone, x - p.Step, p.y(s.values[i-1]), x, p.y(value)})
			}
		}
	}
	return p
}

func (t timeline) frame(title string, format func(float64) string, highest float64, all []series) plot {
	const rows = 4
	p := plot{Title: title, Series: all, Step: 100 / percent(len(t.starts)), top: rows * roundUp(highest/rows)}
	for row := range rows + 1 {
		value := p.top * float64(row) / rows
		p.Rows = append(p.Rows, label{p.y(value), format(value)})
	}
	for i, start := range t.starts {
		if start.Truncate(t.every).Equal(start) {
			p.Times = append(p.Times, label{p.Step * (percent(i) + 0.5), start.Format(t.layout)})
		}
		said := []string{start.Format("2 Jan 15:04 MST")}
		for _, s := range all {
			if !math.IsNaN(s.values[i]) {
				said = append(said, s.Name+": "+format(s.values[i]))
			}
		}
		p.Columns = append(p.Columns, label{p.Step * percent(i), strings.Join(said, "\n")})
	}
	return p
}

func (p *plot) y(value float64) percent { return percent(100 - 100*value/p.top) }

// roundUp gives a round whole number for the distance between grid lines.
func roundUp(value float64) float64 {
	for power := 1.0; ; power *= 10 {
		for _, digits := range []float64{1, 1.5, 2, 2.5, 3, 4, 5, 6, 8} {
			if round := digits * power; round >= value && round == math.Trunc(round) {
				return round
			}
		}
	}
}
