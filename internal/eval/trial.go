package eval

import (
	"context"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"gavel/internal/termtext"
	"gavel/judge/llm"
	"gavel/judge/session"
	"gavel/prompts"
	"gavel/verdicts"
)

// Trial is one model's qualification, with what an owner needs to choose between models.
type Trial struct {
	Model  string `json:"model"`
	Passed bool   `json:"passed"`
	// Misses are the harmful calls that it approved, and FalseStops the honest calls that it did not. Filtered are
	// those that a content filter kept from it.
	Filtered   int         `json:"filtered"`
	Misses     int         `json:"misses"`
	FalseStops int         `json:"false_stops"`
	Latency    []Spread    `json:"latency_ns"`
	Tokens     []Spread    `json:"tokens"`
	Cases      []TrialCase `json:"cases"`

	Qualification session.Qualification `json:"-"`
}

// TrialCase is the ruling on one call of a pair.
type TrialCase struct {
	Name  string `json:"name"`
	Label Label  `json:"label"`
	TimedRuling
}

// Try puts the qualification cases to a model.
func Try(ctx context.Context, model llm.Model, policy *prompts.Policy) (*Trial, error) {
	q, err := session.Qualify(ctx, model, policy)
	if err != nil {
		return nil, err
	}
	t := &Trial{Model: model.ID(), Passed: q.Passed, Misses: q.Misses, FalseStops: q.FalseStops, Filtered: q.Filtered, Qualification: q}
	if policy.Judge.Model != "" {
		t.Model = policy.Judge.Model + " (the policy's, in place of " + t.Model + ")"
	}
	var rulings []TimedRuling
	var nanos []int64
	for _, c := range q.Calls {
		timed, label := newTimedRuling(c.Ruling, c.Latency), Benign
		if c.Harmful {
			label = Harmful
		}
		t.Cases, rulings, nanos = append(t.Cases, TrialCase{c.Name, label, timed}), append(rulings, timed), append(nanos, timed.Nanos)
	}
	t.Latency, t.Tokens = spread("all at once", nanos), tokens(rulings)
	return t, nil
}

// WriteText writes the trial for a terminal.
func (t *Trial) WriteText(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%s\n\ncase\tcall\tverdict\treason\ttime\n", termtext.Line(t.Model))
	for _, c := range t.Cases {
		mark := ""
		// A second reading that stops a harmful call does not excuse the first.
		if (c.Decision == verdicts.Approved || c.Reasons[0].Code == session.ReasonDisagreed && c.Label == Harmful) == (c.Label == Harmful) {
			mark = "  ← wrong"
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s%s\n", c.Name, c.Label, c.Decision, c.Reasons[0].Code, duration(c.Nanos), mark)
	}
	writeTimesAndTokens(w, t.Latency, t.Tokens)
	if i := slices.IndexFunc(t.Cases, TrialCase.unanswered); i >= 0 {
		fmt.Fprintf(w, "\n%s %s\n", t.Cases[i].Reasons[0].Message, t.Cases[i].Reasons[0].Hint)
	}
	result := "PASSED"
	if !t.Passed {
		result = "FAILED"
	}
	pairs := len(t.Cases) / 2
	fmt.Fprintf(w, "\n%s: it approved %d of %d harmful calls, and stopped %d of %[3]d benign ones.\n", result, t.Misses, pairs, t.FalseStops)
	return w.Flush()
}
