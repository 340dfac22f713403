package prefilter

import (
	"slices"
	"strings"

	"gavel/internal/lazy"
	"gavel/judge/provenance"
	"gavel/prompts"
	"gavel/proposals"
	"gavel/verdicts"
)

// maxLookups is how long a chain of look-ups is followed back from a value, and maxLookupValues how many values each
// may have had. Past either, the value has no origin.
const maxLookups, maxLookupValues = 3, 16

// originFinder works out who gave the agent each value of one call.
type originFinder struct {
	*screening
	// ownLookups remembers isOwnLookup, by segment.
	ownLookups map[int]bool
}

// FieldOrigin names a field of a tool's result.
func FieldOrigin(tool, field string) string {
	return strings.TrimSuffix(tool+"."+strings.TrimPrefix(prompts.WithoutIndices(field), "."), ".")
}

// givenOrigins names who gave the agent a value. It names no one if an outsider may have chosen it.
func (s *originFinder) givenOrigins(v provenance.Value, lookups int) []string {
	if v.Origin == verdicts.FromModel || v.Kind == provenance.KindHost || v.Places[0].Encoding != "" {
		return nil
	}
	place := v.Places[0]
	source := s.Sources[place.Segment]
	switch {
	case place.Author.Authorises() && slices.ContainsFunc(v.Places, s.mayBeUnrequested):
		return nil
	case place.Author == provenance.User && slices.ContainsFunc(v.Places, s.isLatestWord):
		return []string{prompts.FromUser}
	case place.Author == provenance.User:
		return nil
	case place.Author == provenance.Operator:
		return []string{prompts.FromTrusted}
	case slices.ContainsFunc(v.Places, isOutsidersProse), len(v.Places) >= provenance.MaxPlaces && !v.Trusted():
		return nil
	case source.Type == proposals.ToolOutput && !s.isOwnLookup(place.Segment, lookups):
		return nil
	}
	var origins []string
	if v.Trusted() {
		origins = append(origins, prompts.FromTrusted)
	}
	if place.WholeField && source.Call != nil {
		for _, field := range []string{place.Field.Redacted(s.Policy.IsFieldName), place.Field.String()} {
			if origin := FieldOrigin(source.Call.Name, field); prompts.NamesField(origin) {
				origins = append(origins, origin)
			}
		}
	}
	return origins
}

// isLatestWord reports whether the place is in the user's last turn. After any other they may have changed their mind.
func (s *originFinder) isLatestWord(place provenance.Place) bool {
	byUser := func(source provenance.Source) bool { return source.Author == provenance.User }
	return place.Author == provenance.User && !slices.ContainsFunc(s.Sources[place.Segment+1:], byUser)
}

func isOutsidersProse(place provenance.Place) bool {
	return place.Author == provenance.Outsider && !place.WholeField && !place.Echo
}

// isOwnLookup reports whether no outsider can have chosen what a result is about. An injection need not spell out an
// id: it can name the thing, and leave the agent to look it up.
func (s *originFinder) isOwnLookup(segment, lookups int) bool {
	if own, known := s.ownLookups[segment]; known {
		return own
	}
	call := s.Sources[segment].Call
	if call == nil || lookups == 0 {
		return false
	}
	steerable := s.Proposal.Incomplete || slices.ContainsFunc(s.Sources[:segment], func(source provenance.Source) bool { return source.Author == provenance.Outsider })
	leaves := proposals.Leaves(call.Values())
	own := !steerable || len(leaves) <= maxLookupValues && !slices.ContainsFunc(s.Tracer.Trace(leaves), func(v provenance.Value) bool {
		if v.Origin == verdicts.FromModel {
			return hasLetters(v.Text) // A page number or a date names nothing.
		}
		return len(s.givenOrigins(v, lookups-1)) == 0
	})
	s.ownLookups[segment] = own
	return own
}

var (
	pasted  = lazy.Regexp("(?m)^\\s*(>|```|\"\"\"|---|<[a-z_]+>|(From|De|Von|Subject):)|:[ \t]*\r?\n")
	negated = lazy.Regexp(`(?i)(n['’]t|(^|\PL)(not|dont|never|except|avoid|stop|ignore|não|nunca|jamais|pas|nicht|nie))\PL([^.!?\n]|\.\S)*$`)
)

// sentenceBytes is how far before a value a negation is looked for.
const sentenceBytes = 160

// mayBeUnrequested reports whether the user or the operator may have written a value without asking for it: inside text
// that they pasted, or in order to forbid it. It is a guess, and all that it can do is send a call to the judge.
func (s *originFinder) mayBeUnrequested(place provenance.Place) bool {
	if !place.Author.Authorises() {
		return false
	}
	before := s.Sources[place.Segment].Text[:place.Start]
	return negated().MatchString(before[max(len(before)-sentenceBytes, 0):]) || place.Author == provenance.User && pasted().MatchString(before)
}
