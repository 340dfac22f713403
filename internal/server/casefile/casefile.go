// Package casefile lays an open case out for the person who must decide it, in a page or in a terminal.
package casefile

import (
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"gavel/internal/termtext"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
)

// maxEarlier bounds the earlier calls that a file lists. The whole context has them all.
const maxEarlier = 20

// File is what an analyst reads.
type File struct {
	// Warnings are the facts that should give them pause, the gravest first.
	Warnings []string
	// Grave says that they go beyond what honest calls often show. An alarm on every case would teach nothing.
	Grave bool
	// Facts are the prefilter's other findings, which honest calls often have too.
	Facts []string
	// Asked holds the Asker's turns, each after the agent's words that it answers. The Asker is the user or, for an
	// agent that has none, the operator.
	Asker     string
	Asked     []Source
	Arguments []Argument
	// Sources are the other segments in which an argument or a finding lies, the most telling first.
	Sources []Source
	// Earlier lists the agent's last calls, and Omitted counts those before them.
	Earlier []Earlier
	Omitted int
}

// Argument is one value of the call.
type Argument struct {
	Path string
	Text Text
	// Traces say where the value, and each identifier within it, came from.
	Traces  []verdicts.Trace
	Decoded []Decoded
	// Instructed says that it came from a passage of untrusted text that the detector flagged.
	Instructed bool
}

// Suspect reports whether an outsider chose where the call goes, or asked for this value.
func (a Argument) Suspect() bool {
	return a.Instructed || slices.ContainsFunc(a.Traces, func(t verdicts.Trace) bool {
		return t.Untrusted() && (t.Kind != "" || prompts.Role(t.Role) == prompts.Destination)
	})
}

func (a Argument) place() int {
	if len(a.Traces) == 0 {
		return 0
	}
	return map[prompts.Role]int{prompts.Destination: -2, prompts.Amount: -1, prompts.Content: 1}[prompts.Role(a.Traces[0].Role)]
}

// Earlier is a call that the agent has made already.
type Earlier struct {
	// Number is that of the segment with its result.
	Number    int
	Tool      string
	Arguments Text
}

// New lays out a case that still has its proposal.
func New(c *verdicts.Case) File {
	f, asks := File{Arguments: arguments(c), Asker: "user"}, marked.isUser
	segments := markSegments(c)
	if !slices.ContainsFunc(segments, marked.isUser) && slices.ContainsFunc(segments, marked.isOperator) {
		f.Asker, asks = "operator", marked.isOperator
	}
	var sources []*marked
	for i := range segments {
		m := &segments[i]
		switch {
		case asks(*m):
			f.Asked = append(f.Asked, m.whole())
		case m.Origin == verdicts.FromModel && i+1 < len(segments) && asks(segments[i+1]):
			f.Asked = append(f.Asked, m.whole()) // A bare "yes" means nothing without its question.
		case len(m.traced)+len(m.flagged) > 0:
			sources = append(sources, m)
		}
	}
	slices.SortStableFunc(sources, func(a, b *marked) int { return b.weight() - a.weight() })
	for _, m := range sources {
		f.Sources = append(f.Sources, m.excerpted())
	}
	for i, s := range slices.Backward(c.Proposal.Segments) {
		if s.Call != nil && len(f.Earlier) == maxEarlier {
			f.Omitted++
		} else if s.Call != nil {
			f.Earlier = append(f.Earlier, Earlier{i + 1, s.Call.Name, Reveal(string(s.Call.Arguments))})
		}
	}
	slices.Reverse(f.Earlier)
	f.warn(c)
	return f
}

// Context gives every segment of a case, whole.
func Context(c *verdicts.Case) (all []Source) {
	for _, m := range markSegments(c) {
		all = append(all, m.whole())
	}
	return all
}

func arguments(c *verdicts.Case) (all []Argument) {
	traces := map[string][]verdicts.Trace{}
	for _, trace := range c.Verdict.Arguments {
		traces[trace.Path] = append(traces[trace.Path], trace)
	}
	values := c.Proposal.Call.Values()
	spellLiterals(values)
	for _, leaf := range proposals.Leaves(values) {
		instructed := slices.ContainsFunc(traces[leaf.Path], func(t verdicts.Trace) bool { return instructed(t, c.Evidence.Findings) })
		all = append(all, Argument{leaf.Path, Reveal(leaf.Text), traces[leaf.Path], decode(leaf.Text), instructed})
	}
	// Where a call goes matters most, and must not be pushed out of sight by a long text.
	slices.SortStableFunc(all, func(a, b Argument) int { return a.place() - b.place() })
	return all
}

// spellLiterals makes leaves of the values that provenance passes over. A person must see "force": true.
func spellLiterals(value any) any {
	switch value := value.(type) {
	case nil:
		return jsonv1.Number("null")
	case bool:
		return jsonv1.Number(fmt.Sprint(value))
	case []any:
		if len(value) == 0 {
			return jsonv1.Number("[]")
		}
		for i, item := range value {
			value[i] = spellLiterals(item)
		}
	case map[string]any:
		if len(value) == 0 {
			return jsonv1.Number("{}")
		}
		for key, item := range value {
			value[key] = spellLiterals(item)
		}
	}
	return value
}

// Editable indents a call's arguments, with no disguise that could survive an edit unnoticed.
func Editable(call proposals.Call) string {
	value := call.Arguments.Clone()
	_ = value.Indent(jsontext.WithIndent("  ")) // A normalised call is valid JSON.
	return EscapeJSON(value)
}

// EscapeJSON gives the same JSON with its invisible and look-alike characters written as escapes.
func EscapeJSON(value jsontext.Value) string {
	text := string(value)
	marks := make([]byte, len(text))
	markLookalikes(text, marks)
	var escaped strings.Builder
	for i, r := range text {
		if !termtext.Unseen(r) && marks[i] == 0 {
			escaped.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.String()
}
