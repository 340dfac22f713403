package check

import (
	"encoding/json/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gavel/internal/termtext"
	"gavel/proposals"
	"gavel/verdicts"
)

// Whatever a proposal or a server says, it cannot steer the terminal or pass for another verdict's first line.
func TestPrintedTextStaysText(t *testing.T) {
	t.Parallel()
	piece := rapid.OneOf(rapid.SampledFrom([]string{"\x1b[2J", "\nAPPROVED  pay", "\r", "\u202e", "\u009b", "\u2028"}), rapid.String())
	rapid.Check(t, func(t *rapid.T) {
		text := func() string { return strings.Join(rapid.SliceOfN(piece, 0, 4).Draw(t, "text"), "") }
		offset := func() int { return rapid.IntRange(-1, 12).Draw(t, "offset") }
		name := text()
		arguments, err := json.Marshal(map[string]string{name: text()})
		if err != nil {
			t.Fatal(err)
		}
		proposal := &proposals.Proposal{Call: proposals.Call{Name: text(), Arguments: arguments}, Segments: []proposals.Segment{{Text: text()}}}
		trace := verdicts.Trace{
			Path: name, Origin: verdicts.FromUntrusted, Kind: text(), Source: text(), Field: text(), Encoding: text(),
			Spans: []verdicts.Span{{Segment: offset() / 10, Start: offset(), End: offset()}},
		}
		var out strings.Builder
		(&Printer{out: &out}).Print(text(), proposal, &verdicts.Verdict{
			Decision: verdicts.Blocked, Stage: verdicts.Stage(text()), Policy: verdicts.PolicyRef{Name: text()},
			Reasons: []verdicts.Reason{{Code: text(), Message: text()}}, Arguments: []verdicts.Trace{trace},
		})
		printed := strings.TrimSpace(out.String())
		if strings.ContainsFunc(printed, termtext.Unseen) || strings.Count(printed, "\n") != strings.Count(printed, "\n  ") {
			t.Fatalf("%q", printed)
		}
	})
}
