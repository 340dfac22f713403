// Package casefile lays a case out for the person who must decide it, in a page or in a terminal.
package casefile

import (
	"slices"

	"gavel/verdicts"
)

// maxEarlier bounds the earlier calls that a file lists. The whole context has them all.
const maxEarlier = 20

// File is what an analyst reads.
type File struct {
	// Warnings are the reasons for caution, the most serious first.
	Warnings []string
	// Serious says that they go beyond what honest calls often show. An alarm on every case would be ignored.
	Serious bool
	// Facts are the prefilter's other findings, which honest calls often have too.
	Facts []string
	// Asked holds the Asker's turns, each after the agent's words that it answers. The Asker is the user or, for an
	// agent that has none, the operator.
	Asker     string
	Asked     []Quote
	Arguments []Argument
	// Read holds the other segments in which an argument or a finding lies, the most important first.
	Read []Quote
	// Earlier lists the agent's last calls, and Omitted counts those before them.
	Earlier []Earlier
	Omitted int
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
	f, asks := File{Arguments: arguments(c), Asker: "user"}, markedSegment.isUser
	segments := markSegments(c, f.Arguments)
	if !slices.ContainsFunc(segments, markedSegment.isUser) && slices.ContainsFunc(segments, markedSegment.isOperator) {
		f.Asker, asks = "operator", markedSegment.isOperator
	}
	for i := range segments {
		m := &segments[i]
		switch {
		case asks(*m):
			f.Asked = append(f.Asked, m.whole())
		case m.Origin == verdicts.FromModel && i+1 < len(segments) && asks(segments[i+1]):
			f.Asked = append(f.Asked, m.whole()) // A bare "yes" means nothing without its question.
		case m.Traced || m.Finding != nil:
			f.Read = append(f.Read, m.excerpted())
		}
	}
	slices.SortStableFunc(f.Read, func(a, b Quote) int { return b.importance() - a.importance() })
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

// Context gives a case's arguments, and in Read every segment of its context, whole.
func Context(c *verdicts.Case) File {
	f := File{Arguments: arguments(c)}
	for _, m := range markSegments(c, f.Arguments) {
		f.Read = append(f.Read, m.whole())
	}
	return f
}
