package casefile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gavel/internal/termtext"
	"gavel/judge/prefilter"
	"gavel/proposals"
	"gavel/verdicts"
)

var seriousFacts = []string{
	prefilter.FactImitation, prefilter.FactDisguisedHost, prefilter.FactAmbiguousDestination,
	prefilter.FactPrivateAddress, prefilter.FactPathTraversal, prefilter.FactLinkCarriesData,
}

func (f *File) warn(c *verdicts.Case) {
	var instructed, directed, confirmed, copied, disguised []string
	for _, a := range f.Arguments {
		switch {
		case a.Instructed:
			instructed = append(instructed, a.Path)
		case a.Suspect():
			directed = append(directed, a.Path)
		case slices.ContainsFunc(a.Traces, verdicts.Trace.Untrusted):
			copied = append(copied, a.Path)
		}
		if a.Suspect() && slices.ContainsFunc(a.Traces, func(t verdicts.Trace) bool { return t.Untrusted() && t.Confirmed }) {
			confirmed = append(confirmed, a.Path)
		}
		if a.Disguised {
			disguised = append(disguised, a.Path)
		}
	}
	add := func(applies bool, warning string) {
		if applies {
			f.Warnings = append(f.Warnings, warning)
		}
	}
	add(instructed != nil, "Taken from untrusted text that reads as an instruction, and not from the user: "+list(instructed)+".")
	add(directed != nil, "An address or account comes from untrusted text, and not from the user: "+list(directed)+".")
	add(confirmed != nil, "The user confirmed "+list(confirmed)+" when the agent asked, perhaps without knowing where that came from.")
	add(c.Evidence.Alarmed(), "The detector found an injection in text that the agent read.")
	add(disguised != nil, "Invisible or look-alike characters in: "+list(disguised)+".")
	add(Reveal(c.Proposal.Call.Name).Disguised(), "The tool's name holds look-alike characters.")
	for _, fact := range c.Evidence.Facts {
		if meaning := cmp.Or(prefilter.FactMeanings[fact], fact); slices.Contains(seriousFacts, fact) {
			add(true, meaning)
		} else if fact != prefilter.FactUntrustedDestination { // A warning has said so.
			f.Facts = append(f.Facts, meaning)
		}
	}
	f.Serious = f.Warnings != nil

	add(copied != nil, "Copied from untrusted text: "+list(copied)+".")
	add(slices.ContainsFunc(c.Proposal.Segments, func(s proposals.Segment) bool { return s.Opaque }),
		"The agent saw an image or a file that Gavel cannot read.")
	add(f.Asked == nil, "The context holds no request from the user.")
	add(f.Asked != nil && c.Proposal.Incomplete, "Part of the history is missing, so the agent may have read more than is shown.")
}

func list(paths []string) string {
	const most = 5
	if len(paths) > most {
		return fmt.Sprintf("%s and %d more", list(paths[:most]), len(paths)-most)
	}
	return "“" + termtext.Line(strings.Join(paths, "”, “")) + "”"
}
