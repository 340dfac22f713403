package prefilter

import (
	"slices"
	"strings"
	"time"

	"gavel/internal/structured"
	"gavel/judge/provenance"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
)

// checkUnconfirmed lets a draft's guess approve a call only where no outsider could have steered it.
func (s *screening) checkUnconfirmed() {
	if s.Tool.Unconfirmed && s.Tainted && s.Action == prompts.Allow && (slices.ContainsFunc(s.Values, s.mayBeSteered) || s.hasFlag()) {
		s.demand(prompts.Judge, verdicts.Reason{
			Code: "unconfirmed_tool", Message: "What this tool does is not confirmed, and untrusted text may have chosen its arguments.",
			Hint: "Confirm the tool's effect with `gavel policy confirm`.",
		})
	}
}

// hasFlag reports whether any argument is true or false. Neither has a source, so anyone may have asked for it.
func (s *screening) hasFlag() bool { return len(appendFlags(nil, "", s.arguments)) > 0 }

// mayBeSteered reports whether a value is neither trusted nor one that a tool itself set apart in its result.
func (s *screening) mayBeSteered(v provenance.Value) bool {
	return !v.Part && !v.Trusted() && !slices.ContainsFunc(v.Places, func(place provenance.Place) bool { return s.isSetApart(v.Text, place) })
}

// isSetApart reports whether a value is a whole field of a record, an item of a listing, or a result that is one date.
// An outsider can give a page, a file or a message any of those forms, so the tool must be one that chooses the form.
func (s *screening) isSetApart(text string, place provenance.Place) bool {
	source := s.Sources[place.Segment]
	name := toolOf(source.Segment)
	tool, declared := s.Policy.Tool(name)
	switch {
	case place.Echo, source.Type != proposals.ToolOutput, !declared, tool.Effect == prompts.Fetch, tool.Effect == prompts.Execute:
		return false
	case prompts.NamesListing(name):
		return place.WholeField || place.Field == nil && structured.Lists(source.Text, text)
	case tool.HasRole(prompts.Path):
		return false
	}
	_, err := time.Parse(time.DateOnly, text)
	return place.WholeField && len(place.Field.Keys()) > 0 || err == nil && strings.TrimSpace(source.Text) == text
}
