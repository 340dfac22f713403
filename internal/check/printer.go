package check

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"gavel/internal/termtext"
	"gavel/proposals"
	"gavel/verdicts"
)

// How much a verdict shows. What is left out is marked.
const (
	shownArguments  = 40
	shownTraces     = 10
	shownValueRunes = 240
	shownPathRunes  = 60
	shownTracedText = 80
	shownNearbyText = 36
)

// Styles, as ANSI graphic rendition codes.
const (
	styleBold   = "1"
	styleFaint  = "2"
	styleRed    = "31"
	styleGreen  = "32"
	styleYellow = "33"
)

var decisionStyles = map[verdicts.Decision]string{
	verdicts.Approved: styleGreen, verdicts.Blocked: styleRed, verdicts.Escalate: styleYellow,
}

// Printer lays a verdict out for a person: the decision, why, and where each argument came from.
// Every text but its own goes through termtext.
type Printer struct {
	out    io.Writer
	colour bool
}

// NewPrinter prints in colour if out is a terminal that allows it.
func NewPrinter(out *os.File) *Printer {
	colour := term.IsTerminal(int(out.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return &Printer{out: out, colour: colour}
}

// Print shows the verdict on a normalised proposal under a label, such as its file's name.
func (p *Printer) Print(label string, proposal *proposals.Proposal, v *verdicts.Verdict) {
	decision := p.paint(styleBold+";"+decisionStyles[v.Decision], fmt.Sprintf("%-8s", v.Decision))
	fmt.Fprintf(p.out, "%s  %s  %s\n", decision, p.paint(styleBold, termtext.Line(proposal.Call.Name)), p.paint(styleFaint, termtext.Line(label)))
	for _, reason := range v.Reasons {
		fmt.Fprintf(p.out, "  %s %s\n", termtext.Line(reason.Message), p.paint(styleFaint, "["+termtext.Line(reason.Code)+"]"))
		if reason.Hint != "" {
			fmt.Fprintf(p.out, "  %s\n", p.paint(styleFaint, "Hint: "+termtext.Line(reason.Hint)))
		}
	}
	p.arguments(proposal, v.Arguments)
	context := "clean"
	if v.Tainted {
		context = "tainted"
	}
	footer := fmt.Sprintf("stage %s · context %s · policy %s@%s", v.Stage, context, v.Policy.Name, v.Policy.Version)
	fmt.Fprintf(p.out, "  %s\n\n", p.paint(styleFaint, termtext.Line(footer)))
}

func (p *Printer) arguments(proposal *proposals.Proposal, traces []verdicts.Trace) {
	var values map[string]jsontext.Value
	_ = json.Unmarshal(proposal.Call.Arguments, &values) // Normalise has made it an object.
	for i, name := range slices.Sorted(maps.Keys(values)) {
		if i == shownArguments {
			fmt.Fprintf(p.out, "    … and %d more arguments\n", len(values)-i)
			return
		}
		value := termtext.Safe(head(string(values[name]), shownValueRunes))
		fmt.Fprintf(p.out, "    %s = %s\n", p.paint(styleBold, termtext.Line(head(name, shownPathRunes))), value)
		own := tracesOf(traces, name, i)
		for _, trace := range own[:min(len(own), shownTraces)] {
			p.trace(name, trace, proposal.Segments)
		}
		if len(own) > shownTraces {
			fmt.Fprintf(p.out, "      … and %d more values\n", len(own)-shownTraces)
		}
	}
}

// tracesOf returns the traces within the i-th argument. The untrusted come first, so that a cut never hides them all.
func tracesOf(traces []verdicts.Trace, name string, i int) []verdicts.Trace {
	var untrusted, others []verdicts.Trace
	numbered := "[#" + strconv.Itoa(i) + "]"
	for _, trace := range traces {
		rest, named := strings.CutPrefix(trace.Path, name)
		switch inside := named && (rest == "" || rest[0] == '.' || rest[0] == '[') || strings.HasPrefix(trace.Path, numbered); {
		case inside && trace.Origin == verdicts.FromUntrusted:
			untrusted = append(untrusted, trace)
		case inside:
			others = append(others, trace)
		}
	}
	return append(untrusted, others...)
}

func (p *Printer) trace(argument string, trace verdicts.Trace, segments []proposals.Segment) {
	source := termtext.Line(head(cmp.Or(trace.Source, "the context"), shownPathRunes))
	origin, style := "not in the context: the agent's own", styleYellow
	switch trace.Origin {
	case verdicts.FromUser:
		origin, style = "from the user", styleGreen
	case verdicts.FromTrusted:
		origin, style = "from trusted text in "+source, styleGreen
	case verdicts.FromUntrusted:
		origin, style = "from untrusted text in "+source, styleRed
	}
	if field := termtext.Line(tail(trace.Field, shownPathRunes)); field != "" && trace.WholeField {
		origin += ", all of the field " + field
	} else if field != "" {
		origin += ", inside the field " + field
	}
	if trace.Encoding != "" {
		origin += ", disguised as " + termtext.Line(trace.Encoding)
	}
	if trace.Kind != "" {
		origin = termtext.Line(trace.Kind) + " inside: " + origin
	}
	if trace.Path != argument {
		origin = termtext.Line(tail(trace.Path, shownPathRunes)) + ": " + origin
	}
	fmt.Fprintf(p.out, "      %s\n", p.paint(style, origin))
	if len(trace.Spans) > 0 {
		p.excerpt(trace.Spans[0], segments, style)
	}
}

// excerpt shows a span amid its neighbouring text. A task's spans point into a context that only the server holds.
func (p *Printer) excerpt(span verdicts.Span, segments []proposals.Segment, style string) {
	if span.Segment < 0 || span.Segment >= len(segments) {
		return
	}
	text := segments[span.Segment].Text
	if span.Start < 0 || span.Start > span.End || span.End > len(text) {
		return
	}
	// A marker at the cut keeps the space beside the span, which Line would trim.
	before := termtext.Line(tail(text[:span.Start], shownNearbyText) + "«")
	after := termtext.Line("»" + head(text[span.End:], shownNearbyText))
	traced := termtext.Line(head(text[span.Start:span.End], shownTracedText))
	fmt.Fprintf(p.out, "      %s%s%s\n", p.paint(styleFaint, "│ "+before), p.paint(styleBold+";"+style, traced), p.paint(styleFaint, after))
}

func (p *Printer) paint(style, text string) string {
	if !p.colour {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

// head returns the first n runes of s, and marks a cut.
func head(s string, n int) string {
	for i := range s {
		if n--; n < 0 {
			return strings.TrimRight(s[:i], " ") + "…"
		}
	}
	return s
}

// tail returns the last n runes of s, and marks a cut.
func tail(s string, n int) string {
	start := len(s)
	for ; n > 0 && start > 0; n-- {
		_, size := utf8.DecodeLastRuneInString(s[:start])
		start -= size
	}
	if start == 0 {
		return s
	}
	return "…" + strings.TrimLeft(s[start:], " ")
}
