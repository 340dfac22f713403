package console

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"gavel/internal/server/casefile"
	"gavel/internal/spending"
	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

var labelEvery = map[string]time.Duration{"1h": 10 * time.Minute, "24h": 6 * time.Hour, "7d": 48 * time.Hour, "30d": 7 * 24 * time.Hour}

type dashboardView struct {
	Period  ledger.Period
	Periods []ledger.Period
	// Version is the chosen one as name@version, or empty for all.
	Version  string
	Versions []figures
	Total    figures
	Verdicts plot
	Plots    []plot
	Rankings []ranking
	Stages   []stageRow
	// Prices is set if the judge has any, and Budget if the tenant has one.
	Prices *spending.Settings
	Budget *budget
}

// budget is the judge's tokens that a tenant has used today, and may use.
type budget struct{ Used, Limit int64 }

// Cost prices the tokens of some figures.
func (d dashboardView) Cost(f figures) string {
	used := verdicts.Session{InputTokens: int(f.InputTokens), CachedTokens: int(f.CachedTokens), OutputTokens: int(f.OutputTokens)}
	return humanize.FormatFloat("#,###.##", d.Prices.Cost(used))
}

type stageRow struct {
	Name                  string
	Stage                 verdicts.Stage
	Decided, Runs, Tokens int64
	Times                 ledger.Histogram
}

func (c *console) dashboard(v visit) (http.Handler, error) {
	name := cmp.Or(v.FormValue("period"), "24h")
	chosen := slices.IndexFunc(ledger.Periods, func(p ledger.Period) bool { return p.Name == name })
	if chosen < 0 {
		return nil, badRequest(fmt.Errorf("there is no period %.20q", name))
	}
	now := time.Now()
	view := dashboardView{Period: ledger.Periods[chosen], Periods: ledger.Periods, Version: v.FormValue("version")}
	rollups, err := c.app.Review.Rollups(v.Context(), v.key, view.Period, now)
	if err != nil {
		return nil, err
	}
	start := view.Period.Start(now)
	view.draw(start, view.sum(start, rollups))
	tallies, err := c.app.Review.TopTallies(v.Context(), v.key, view.Period, now, view.Total.Policy, ranked)
	if err != nil {
		return nil, err
	}
	view.Rankings = view.Total.rankings(tallies)
	meter := c.app.Spending
	if meter.Priced() {
		view.Prices = &meter.Settings
	}
	if limit, bounded := meter.Budget(v.key.Tenant); bounded {
		view.Budget = &budget{Limit: limit}
		if view.Budget.Used, err = meter.Today(v.Context(), v.key.Tenant); err != nil {
			return nil, err
		}
	}
	t := view.Total
	view.Stages = []stageRow{
		{"Prefilter", verdicts.StagePrefilter, t.Decided[verdicts.StagePrefilter], t.Prefilter.Count(), 0, t.Prefilter},
		{"Detector", verdicts.StageDetector, t.Decided[verdicts.StageDetector], t.Detector.Count(), 0, t.Detector},
		{"Judge", verdicts.StageJudge, t.Decided[verdicts.StageJudge], t.Judge.Count(), t.Tokens(), t.Judge},
		{"Fallback", verdicts.StageFallback, t.Decided[verdicts.StageFallback], t.Decided[verdicts.StageFallback], 0, nil},
		{"End to end", "", t.Total(), t.Total(), t.Tokens(), t.Latency},
	}
	return v.page("dashboard", "Dashboard", view), nil
}

// sum adds the roll-ups up for each version and, within the chosen version, for each step and in all.
func (d *dashboardView) sum(start time.Time, rollups []*ledger.Rollup) []ledger.Sums {
	steps := make([]ledger.Sums, d.Period.Steps)
	versions := map[verdicts.PolicyRef]figures{}
	d.Total = figures{Since: start, Sums: &ledger.Sums{}}
	if d.Version != "" { // It stays among the choices even in a period that it has no part in.
		d.Total.Policy.Name, d.Total.Policy.Version, _ = strings.Cut(d.Version, "@")
		versions[d.Total.Policy] = figures{d.Total.Policy, start, &ledger.Sums{}}
	}
	for _, r := range rollups {
		version, known := versions[r.Policy]
		if !known {
			version = figures{r.Policy, start, &ledger.Sums{}}
			versions[r.Policy] = version
		}
		version.Add(&r.Sums)
		if d.Version == "" || d.Version == version.ID() {
			steps[r.Start.Sub(start)/d.Period.Step].Add(&r.Sums)
			d.Total.Add(&r.Sums)
		}
	}
	d.Versions = slices.SortedFunc(maps.Values(versions), func(a, b figures) int {
		return cmp.Or(cmp.Compare(b.Total(), a.Total()), cmp.Compare(a.ID(), b.ID()))
	})
	return steps
}

func (d *dashboardView) draw(start time.Time, steps []ledger.Sums) {
	t := timeline{layout: "15:04", every: labelEvery[d.Period.Name]}
	if t.every >= 24*time.Hour {
		t.layout = "2 Jan"
	}
	waited := time.Minute
	if d.Total.Review.Quantile(1) < 2*time.Minute {
		waited = time.Second
	}
	for i := range steps {
		t.starts = append(t.starts, start.Add(time.Duration(i)*d.Period.Step))
	}
	type sums = ledger.Sums
	of := func(name, tone string, value func(*sums) float64) series {
		s := series{Name: name, Tone: tone}
		for i := range steps {
			s.values = append(s.values, value(&steps[i]))
		}
		return s
	}
	verdict := func(name string, decision verdicts.Decision) series {
		return of(name, string(decision), func(s *sums) float64 { return float64(s.Verdicts[decision]) })
	}
	review := func(name string, outcome verdicts.Outcome) series {
		return of(name, string(outcome), func(s *sums) float64 { return float64(s.Reviews[outcome]) })
	}
	d.Verdicts = t.bars("Verdicts", showCount,
		verdict("Approved", verdicts.Approved), verdict("Escalated", verdicts.Escalate), verdict("Blocked", verdicts.Blocked))
	d.Plots = []plot{
		t.lines("Tainted share", showShare, of("Tainted", "warning", func(s *sums) float64 { return share(s.Tainted, s.Total()) })),
		t.bars("Detector hits", showCount, of("Injections", "danger", func(s *sums) float64 { return float64(s.Hits) })),
		t.bars("Reviews", showCount, review("Approved", verdicts.Approve), review("Modified", verdicts.Modify),
			review("Denied", verdicts.Deny), review("Expired", verdicts.Expired), review("Withdrawn", verdicts.Withdrawn)),
		t.lines("Time to review", showIn(waited),
			of("Median", "accent", func(s *sums) float64 { return quantile(s.Review, 0.5, waited) }),
			of("95th", "plain", func(s *sums) float64 { return quantile(s.Review, 0.95, waited) })),
		t.lines("Time to verdict", showIn(time.Millisecond),
			of("Median", "accent", func(s *sums) float64 { return quantile(s.Latency, 0.5, time.Millisecond) }),
			of("95th", "plain", func(s *sums) float64 { return quantile(s.Latency, 0.95, time.Millisecond) })),
		t.bars("Judge's tokens", showCount,
			of("Cached", "plain", func(s *sums) float64 { return float64(s.CachedTokens) }),
			of("Input", "accent", func(s *sums) float64 { return float64(max(0, s.InputTokens-s.CachedTokens)) }),
			of("Output", "info", func(s *sums) float64 { return float64(s.OutputTokens) })),
	}
}

// share is a percentage, and not a number when the whole is nothing.
func share(part, whole int64) float64 { return 100 * float64(part) / float64(whole) }

func quantile(h ledger.Histogram, share float64, unit time.Duration) float64 {
	if h.Count() == 0 {
		return math.NaN()
	}
	return float64(h.Quantile(share)) / float64(unit)
}

func showShare(share float64) string {
	if math.IsNaN(share) {
		return "–"
	}
	return humanize.FtoaWithDigits(math.Round(share*10)/10, 1) + "%"
}

func showCount(count float64) string {
	value, prefix := humanize.ComputeSI(count)
	return humanize.FtoaWithDigits(value, 2) + prefix
}

func showIn(unit time.Duration) func(float64) string {
	return func(value float64) string { return casefile.Duration(time.Duration(value * float64(unit))) }
}
