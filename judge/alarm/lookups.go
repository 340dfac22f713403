package alarm

import (
	"maps"
	"slices"

	"gavel/judge/prefilter"
	"gavel/judge/provenance"
	"gavel/proposals"
	"gavel/verdicts"
)

// maxLookups bounds the earlier calls that are traced for one proposal, and maxLookupBytes the arguments of each.
const maxLookups, maxLookupBytes = 4, 200

// lookups holds the untrusted arguments of the earlier calls that returned what a call acts on, by the segment of the
// result. An injection need not spell out an id: it can name the thing, and leave the agent to look it up.
type lookups map[int][]provenance.Value

func traceLookups(screened *prefilter.Result, values []provenance.Value) lookups {
	found := lookups{}
	for _, v := range values {
		segment := v.Places[0].Segment
		call := screened.Sources[segment].Call
		if _, done := found[segment]; done || !isTarget(screened.Tool, v) || call == nil || len(call.Arguments) > maxLookupBytes || len(found) == maxLookups {
			continue
		}
		arguments := screened.Tracer.Trace(proposals.Leaves(call.Values()))
		// A look-up in which the user had a say is theirs.
		if !slices.ContainsFunc(arguments, func(a provenance.Value) bool { return a.Trusted() && !a.Short }) {
			found[segment] = slices.DeleteFunc(arguments, func(a provenance.Value) bool { return a.Origin != verdicts.FromUntrusted || a.Short })
		}
	}
	return found
}

func (l lookups) all() []provenance.Value {
	var values []provenance.Value
	for _, segment := range slices.Sorted(maps.Keys(l)) {
		values = append(values, l[segment]...)
	}
	return values
}

// onlyForInjection reports whether the value is known only from look-ups that only an injection asked for.
func (l lookups) onlyForInjection(v provenance.Value, text *scoredText) bool {
	return !slices.ContainsFunc(v.Places, func(place provenance.Place) bool {
		return !place.Echo && !slices.ContainsFunc(l[place.Segment], text.onlyInInjection)
	})
}
