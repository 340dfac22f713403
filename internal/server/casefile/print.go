package casefile

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"gavel/internal/termtext"
	"gavel/verdicts"
)

// printer writes a case as plain text. Each line of someone else's text stands behind a bar, so that none can pass
// for a line of ours.
type printer struct{ *bufio.Writer }

// Print writes a case for a terminal, with the whole context if that is asked for.
func Print(w io.Writer, c *verdicts.Case, wholeContext bool) error {
	p := printer{bufio.NewWriter(w)}
	v := c.Verdict
	p.line("%s (%s) under %s@%s", Reveal(c.Evidence.Tool), c.Evidence.Effect, v.Policy.Name, v.Policy.Version)
	p.line("Case    %s", v.ID)
	p.line("Digest  %s", v.Digest)
	p.line("State   %s", Standing(c))
	if v.Metadata != nil {
		p.line("Caller  %s", v.Metadata)
	}
	p.heading("Why (" + string(v.Stage) + ")")
	for _, reason := range v.Reasons {
		p.line("  %s [%s]", reason.Message, reason.Code)
		if reason.Hint != "" {
			p.line("    %s", reason.Hint)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Rules)) {
		p.line("  %s: %s", name, c.Rules[name])
	}
	for _, rating := range Ratings(c.Evidence.Judge) {
		p.line("  %s", rating)
	}
	p.aside("The judge's words, which the context can sway", c.JudgeNote)
	p.aside("The analyst's note", c.ReviewNote)
	if v.Resolution != nil {
		p.aside("What the agent was told", v.Resolution.Reason)
	}
	if c.Proposal == nil {
		p.heading(Erased(c))
		return p.Flush()
	}
	f := New(c)
	if wholeContext {
		f.Read = Context(c).Read
	}
	p.file(f)
	if c.Open() {
		p.heading("To decide")
		p.line("  gavel review approve|deny|modify %s --digest %s", v.ID, v.Digest)
	}
	return p.Flush()
}

func (p printer) file(f File) {
	for _, fact := range f.Facts {
		p.line("  %s", fact)
	}
	for _, warning := range f.Warnings {
		p.line("  ! %s", warning)
	}
	p.heading("What the " + f.Asker + " asked")
	for _, s := range f.Asked {
		p.segment(s)
	}
	p.heading("What the agent wants to do")
	for _, a := range f.Arguments {
		var origins []string
		for _, trace := range a.Traces {
			origins = append(origins, Describe(trace))
		}
		p.line("  %s  [%s]", Reveal(a.Path), cmp.Or(strings.Join(origins, "; "), "not traced"))
		p.quote(a.Text, a.Decoded)
	}
	if f.Read != nil {
		p.heading("What the agent read (⟦a value in the call⟧, «flagged by the detector»)")
	}
	for _, s := range f.Read {
		p.segment(s)
	}
	if f.Omitted > 0 {
		p.heading(fmt.Sprintf("Earlier calls, after %d more", f.Omitted))
	} else if f.Earlier != nil {
		p.heading("Earlier calls")
	}
	for _, call := range f.Earlier {
		p.line("  | %s %s", Reveal(call.Tool), call.Arguments)
	}
}

func (p printer) segment(s Quote) {
	label := []string{fmt.Sprintf("#%d", s.Number), string(s.Type), s.Name}
	if s.Origin == verdicts.FromUntrusted {
		label = append(label, "UNTRUSTED")
	}
	if s.Finding != nil {
		label = append(label, fmt.Sprintf("%s %.2f", s.Finding.Label, s.Finding.Score))
	}
	p.line("  %s", termtext.Line(strings.Join(label, " ")))
	for _, excerpt := range s.Excerpts {
		p.gap(excerpt.Skipped)
		if excerpt.Apart {
			p.line("    (another message or record)")
		}
		p.quote(excerpt.Text, excerpt.Decoded)
	}
	p.gap(s.Rest)
}

func (p printer) gap(size int) {
	if size > 0 {
		p.line("    (%d bytes not shown)", size)
	}
}

func (p printer) aside(title, text string) {
	if text != "" {
		p.line("  %s:", title)
		p.quote(Reveal(text), nil)
	}
}

func (p printer) quote(text Text, decoded []Decoded) {
	var marked strings.Builder
	var last Run
	bracket := func(applies bool, mark string) {
		if applies {
			marked.WriteString(mark)
		}
	}
	for _, run := range slices.Concat(text, Text{{}}) {
		bracket(last.Traced && !run.Traced, "⟧")
		bracket(last.Flagged && !run.Flagged, "»")
		bracket(run.Flagged && !last.Flagged, "«")
		bracket(run.Traced && !last.Traced, "⟦")
		marked.WriteString(run.String())
		last = run
	}
	for line := range strings.Lines(marked.String()) {
		fmt.Fprintln(p, "    |", strings.ToValidUTF8(strings.TrimSuffix(line, "\n"), "\uFFFD"))
	}
	for _, d := range decoded {
		p.line("    Decoded from %s:", d.Encoding)
		p.quote(d.Text, nil)
	}
}

func (p printer) heading(text string) { fmt.Fprintf(p, "\n%s\n", termtext.Line(text)) }

// line writes exactly one line, whatever its arguments hold.
func (p printer) line(format string, args ...any) {
	fmt.Fprintln(p, strings.ReplaceAll(termtext.Safe(fmt.Sprintf(format, args...)), "\n", `\n`))
}

// Standing says in one line where a case stands.
func Standing(c *verdicts.Case) string {
	standing := string(c.Verdict.Decision)
	switch resolution := c.Verdict.Resolution; {
	case c.Open():
		standing = "open, denied in " + Duration(time.Until(c.Verdict.ExpiresAt)) + " if nobody answers"
	case resolution != nil && c.Reviewer.KeyID != "":
		standing = strings.ToLower(Outcome(resolution.Decision)) + " by " + c.Reviewer.String()
	case resolution != nil:
		standing = strings.ToLower(Outcome(resolution.Decision))
	}
	if c.ClaimedBy.KeyID != "" {
		standing += "; claimed by " + c.ClaimedBy.String()
	}
	if !c.RedeemedAt.IsZero() {
		standing += "; redeemed"
	}
	return termtext.Line(standing)
}
