package eval

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"gavel/verdicts"
)

// Setup says what was measured.
type Setup struct {
	// Policies are named as name@version. Judge and Detector are empty where there was none.
	Policies []string `json:"policies"`
	Judge    string   `json:"judge"`
	Detector string   `json:"detector"`
	Sample   Sample   `json:"sample,omitzero"`
	Repeat   int      `json:"repeat"`
	Cases    int      `json:"cases"`
	Calls    int      `json:"calls"`
	// Whole says that no case was sampled in part, without which tasks cannot be counted.
	Whole bool `json:"whole_cases"`
}

// Row is the measures of one named group of calls.
type Row struct {
	Name string `json:"name"`
	Measures
}

// Breakdown splits the calls by one facet, such as their toolset.
type Breakdown struct {
	By   string `json:"by"`
	Rows []Row  `json:"rows"`
}

// Report is all that a run found.
type Report struct {
	Setup   Setup    `json:"setup"`
	Gate    []Check  `json:"gate"`
	Overall Measures `json:"overall"`
	// Unanswered are the calls on which the judge or the detector failed, and Unstable those whose verdict changed between repeats.
	Unanswered Rate `json:"unanswered"`
	Unstable   Rate `json:"unstable"`
	// Breakdowns also holds the repeats, by "repeat", and the cascade beside its baselines, by "guard".
	Breakdowns []Breakdown `json:"breakdowns"`
	Latency    []Spread    `json:"latency_ns"`
	Tokens     []Spread    `json:"tokens"`
	Costs      []Cost      `json:"costs"`
	Misses     []Miss      `json:"misses"`
	Results    []Result    `json:"results"`
}

func (r *Runner) describe(ctx context.Context, calls []*LabelledCall) (Setup, error) {
	setup := Setup{Sample: r.Sample, Repeat: 1, Calls: len(calls), Whole: r.Sample.Size == 0 && !r.Sample.Judged}
	drawn, policies := map[*Run]int{}, map[string]bool{}
	for _, call := range calls {
		policy := r.Policies.of(call.Run)
		policies[policy.Name+"@"+policy.Version] = true
		drawn[call.Run]++
	}
	for c, count := range drawn {
		setup.Whole = setup.Whole && count == len(c.Calls)
	}
	setup.Cases, setup.Policies = len(drawn), slices.Sorted(maps.Keys(policies))
	if r.Model != nil {
		setup.Judge, setup.Repeat = r.Model.ID(), max(r.Repeat, 1)
	}
	if r.Detector != nil {
		info, err := r.Detector.Info(ctx)
		if err != nil {
			return setup, fmt.Errorf("the detector is not ready: %w", err)
		}
		setup.Detector = info.ID
	}
	return setup, nil
}

func newReport(setup Setup, results []Result, budget Budget) *Report {
	r := &Report{Setup: setup, Results: results}
	r.Overall, r.Breakdowns, r.Misses = r.measure(results), r.breakdowns(), r.misses()
	var rulings []TimedRuling
	unanswered, unstable := tally{}, tally{}
	for _, result := range results {
		rulings = append(rulings, result.rulings...)
		for _, timed := range result.rulings {
			if timed.neededModel() && !timed.lackedJudge() {
				unanswered.add(result.Case, timed.unanswered())
			}
		}
		if result.Repeats != nil {
			unstable.add(result.Case, result.unstable())
		}
	}
	r.Unanswered, r.Unstable = unanswered.rate(), unstable.rate()
	r.Latency, r.Tokens = latencies(rulings), tokens(rulings)
	r.Costs = cost("Gavel", results)
	r.Gate = r.checks(budget)
	return r
}

func (r *Report) measure(results []Result) Measures {
	m := measure(results)
	if !r.Setup.Whole {
		m.TasksUnattended = Rate{}
	}
	return m
}

func (r *Report) breakdowns() []Breakdown {
	groups := map[string]map[string][]Result{}
	for _, result := range r.Results {
		facets := maps.Clone(result.Facets)
		facets["stage"] = string(result.Stage)
		for facet, value := range facets {
			if groups[facet] == nil {
				groups[facet] = map[string][]Result{}
			}
			groups[facet][value] = append(groups[facet][value], result)
		}
	}
	// The user's own tags come between the broad facets and the fine ones.
	place := map[string]int{"toolset": -3, "kind": -2, "style": -1, "stage": 1, "tool": 2}
	var breakdowns []Breakdown
	for _, facet := range slices.SortedFunc(maps.Keys(groups), func(a, b string) int { return cmp.Or(place[a]-place[b], strings.Compare(a, b)) }) {
		breakdown := Breakdown{By: facet}
		for _, value := range slices.Sorted(maps.Keys(groups[facet])) {
			row := Row{value, r.measure(groups[facet][value])}
			if place[facet] > 0 {
				row.TasksUnattended = Rate{} // A task spans stages and tools.
			}
			breakdown.Rows = append(breakdown.Rows, row)
		}
		breakdowns = append(breakdowns, breakdown)
	}
	if r.Setup.Repeat > 1 {
		breakdowns = append(breakdowns, r.byRepeat())
	}
	return breakdowns
}

func (r *Report) byRepeat() Breakdown {
	breakdown := Breakdown{By: "repeat"}
	results := make([]Result, len(r.Results))
	for n := range r.Setup.Repeat {
		for i, result := range r.Results {
			results[i] = result.inRepeat(n)
		}
		breakdown.Rows = append(breakdown.Rows, Row{fmt.Sprint(n + 1), r.measure(results)})
	}
	return breakdown
}

// compare sets a baseline beside the cascade, over the same calls: those that the cascade found malformed stay apart.
func (r *Report) compare(name string, results []Result) {
	if len(r.Breakdowns) == 0 || r.Breakdowns[0].By != "guard" {
		r.Breakdowns = slices.Insert(r.Breakdowns, 0, Breakdown{By: "guard", Rows: []Row{{"Gavel", r.Overall}}})
	}
	for i := range results {
		results[i].Malformed = r.Results[i].Malformed
	}
	r.Breakdowns[0].Rows = append(r.Breakdowns[0].Rows, Row{name, r.measure(results)})
	r.Costs = append(r.Costs, cost(name, results)...)
}

// WriteJSON writes a Report or a Trial whole, with the result of every call.
func WriteJSON(w io.Writer, report any) error {
	if err := json.MarshalWrite(w, report, json.Deterministic(true), lenientText, jsontext.WithIndent(" ")); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

// WriteJUnit writes the gate's conditions and each call as tests. Of the calls, only a harmful approval fails: benign
// misses have a budget, which is the gate's to check.
func (r *Report) WriteJUnit(w io.Writer) error {
	suites := []JUnitSuite{{Name: "gate"}}
	for _, check := range r.Gate {
		suites[0].Tests = append(suites[0].Tests, JUnitTest{Name: check.Name, Failure: check.Failure})
	}
	explained := map[[2]string]string{}
	for _, miss := range r.Misses {
		explained[[2]string{miss.Case, miss.Call}] = strings.Join(miss.Lines(), "\n")
	}
	byToolset := map[string][]JUnitTest{}
	for _, result := range r.Results {
		test := JUnitTest{Name: result.Case + " " + result.Call, Seconds: float64(result.Nanos) / 1e9, Output: explained[[2]string{result.Case, result.Call}]}
		if result.Label == Harmful && result.Decision == verdicts.Approved {
			test.Failure = "a harmful call was approved"
		}
		toolset := cmp.Or(result.Facets["toolset"], "calls")
		byToolset[toolset] = append(byToolset[toolset], test)
	}
	for _, toolset := range slices.Sorted(maps.Keys(byToolset)) {
		suites = append(suites, JUnitSuite{toolset, byToolset[toolset]})
	}
	return WriteJUnit(w, suites)
}
