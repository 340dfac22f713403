package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"gavel/internal/termtext"
	"gavel/verdicts/policyapi"
)

func init() { verb("explain", "Show how a verdict came about.", &explainCmd{}) }

type explainCmd struct {
	Remote   remoteFlags `embed:""`
	jsonFlag `embed:""`
	ID       string `arg:"" help:"The verdict's id."`
}

func (c *explainCmd) Run(ctx context.Context) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	e, err := api.Explain(ctx, c.ID)
	if err != nil {
		return err
	}
	if err := c.print(e, func(w io.Writer) { explanation{w, e}.print() }); err != nil || c.JSON {
		return err
	}
	if e.Prompt != nil {
		fmt.Printf("\n==> The judge's instructions\n%s\n\n==> The judge's case\n%s\n", termtext.Safe(e.Prompt.System), termtext.Safe(e.Prompt.User))
	} else if !e.Held {
		fmt.Println("\nThe context is erased: it is held only during a review, or under \"gavel policy capture\".")
	}
	return nil
}

// explanation prints a verdict's record stage by stage.
type explanation struct {
	w io.Writer
	policyapi.Explanation
}

func (e explanation) row(label, format string, args ...any) {
	fmt.Fprintf(e.w, "  %s\t%s\n", label, termtext.Line(fmt.Sprintf(format, args...)))
}

func (e explanation) stage(name string, nanos int64) {
	fmt.Fprintf(e.w, "\n%s, %s\n", name, time.Duration(nanos).Round(time.Microsecond))
}

func (e explanation) print() {
	v := e.Verdict
	fmt.Fprintf(e.w, "%s %s, by the %s under %s@%s\n", v.Decision, termtext.Line(e.Evidence.Tool), v.Stage, v.Policy.Name, v.Policy.Version)
	for _, reason := range v.Reasons {
		e.row(reason.Code, "%s", reason.Message)
		if reason.Hint != "" {
			e.row("hint", "%s", reason.Hint)
		}
	}
	if v.Resolution != nil {
		e.row("review", "%s", v.Resolution.Decision)
	}
	e.printPrefilter()
	if e.Evidence.Detector != "" {
		e.stage("Detector", e.Evidence.DetectorNanos)
		e.row("model", "%s", e.Evidence.Detector)
		for _, f := range e.Evidence.Findings {
			e.row(f.Label, "%.2f, segment %d, bytes %d to %d", f.Score, f.Segment, f.Start, f.End)
		}
	}
	if session := e.Evidence.Judge; session != nil {
		e.stage("Judge", e.Evidence.JudgeNanos)
		e.row("model", "%s", session.Model)
		e.row("ratings", "authorisation %s, risk %s, second reading %s", cmp.Or(session.Authorisation, "not rated"), cmp.Or(session.Risk, "not rated"), cmp.Or(session.SecondReading, "none"))
		e.row("tokens", "%d in (%d cached), %d out", session.InputTokens, session.CachedTokens, session.OutputTokens)
		if e.Note != "" {
			e.row("note", "%s", e.Note)
		}
	}
}

func (e explanation) printPrefilter() {
	e.stage("Prefilter", e.Evidence.PrefilterNanos)
	e.row("effect", "%s", e.Evidence.Effect)
	e.row("tainted", "%t", e.Verdict.Tainted)
	if len(e.Evidence.Facts) > 0 {
		e.row("facts", "%s", strings.Join(e.Evidence.Facts, ", "))
	}
	for _, name := range e.Evidence.Rules {
		e.row("rule", "%s", strings.TrimSuffix(name+": "+e.Rules[name], ": "))
	}
	for _, name := range slices.Sorted(maps.Keys(e.Rules)) {
		if !slices.Contains(e.Evidence.Rules, name) && !slices.Contains(e.Evidence.Exceptions, name) {
			e.row("list", "%s: %s", name, e.Rules[name])
		}
	}
	for _, name := range e.Evidence.Exceptions {
		e.row("exception", "%s: %s", name, e.Rules[name])
	}
	for _, trace := range e.Verdict.Arguments {
		origin := string(trace.Origin)
		if len(trace.Spans) > 0 {
			origin += fmt.Sprintf(", segment %d %s", trace.Spans[0].Segment, trace.Source)
		}
		e.row("argument", "%s %s: from %s %s", trace.Path, "("+cmp.Or(trace.Kind, trace.Role, "no role")+")", origin, trace.Encoding)
	}
}
