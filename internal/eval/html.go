package eval

import (
	_ "embed" // The page's template.
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"

	"gavel/internal/termtext"
	"gavel/verdicts"
)

//go:embed report.html
var pageSource string

var page = template.Must(template.New("report").Funcs(template.FuncMap{
	"safe":     termtext.Safe,
	"percent":  percent,
	"duration": duration,
	"width":    func(share float64) string { return fmt.Sprintf("%.2f", 100*share) },
	"minus":    func(a, b float64) float64 { return a - b },
	"stack":    func(rates ...Rate) []Rate { return rates },
}).Parse(pageSource))

// WriteHTML writes the report as one page that needs no script, font or network.
func (r *Report) WriteHTML(w io.Writer) error { return page.Execute(w, r) }

// Bin is one column of the latency plot.
type Bin struct {
	// From is the shortest time in the bin, and Decade marks those that the axis names.
	From   int64
	Decade bool
	// Heights has each stage's calls as a share of the tallest column.
	Heights map[verdicts.Stage]float64
	Calls   int
}

// Histogram sorts the calls by their latency, on a logarithmic scale that spans whole decades.
func (r *Report) Histogram() []Bin {
	const perDecade = 6
	var places []int
	for _, result := range r.Results {
		places = append(places, int(perDecade*math.Log10(float64(max(result.Nanos, 10_000)))))
	}
	if places == nil {
		return nil
	}
	first := slices.Min(places) / perDecade * perDecade
	bins := make([]Bin, (slices.Max(places)/perDecade+1)*perDecade-first)
	for i := range bins {
		bins[i] = Bin{From: int64(math.Round(math.Pow(10, float64(first+i)/perDecade))), Decade: i%perDecade == 0, Heights: map[verdicts.Stage]float64{}}
	}
	tallest := 0
	for _, place := range places {
		bins[place-first].Calls++
		tallest = max(tallest, bins[place-first].Calls)
	}
	for i, place := range places {
		bins[place-first].Heights[r.Results[i].Stage] += 1 / float64(tallest)
	}
	return bins
}
