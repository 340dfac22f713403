package session

import (
	"fmt"
	"slices"
	"strings"

	"gavel/internal/termtext"
	"gavel/judge/detector"
	"gavel/judge/prefilter"
	"gavel/judge/provenance"
	"gavel/judge/spotlight"
	"gavel/prompts"
	"gavel/verdicts"
)

const (
	// maxOrigins bounds the values whose origin the judge is told, and maxPlaces the places that are named for each.
	maxOrigins, maxPlaces = 40, 4
	descriptionBytes      = 300
	secondReadingNotice   = "# This is a second reading.\n"
)

// describeCall writes the end of a request: the proposed call, whole, with its values' origins and the facts.
func (r reading) describeCall(rec *record) string {
	var text strings.Builder
	for _, sibling := range r.Proposal.Siblings() {
		arguments := string(sibling.Arguments)
		if r.second || len(arguments) > 4*callEnds {
			arguments = withoutProse(sibling, nil)
		}
		fmt.Fprintf(&text, "# call %s, proposed ahead of this one and not yet answered\n%s", label(sibling.Name), quote(arguments))
	}
	arguments := string(r.Proposal.Call.Arguments)
	if r.second {
		arguments = withoutProse(r.Proposal.Call, r.showsProse)
	}
	fmt.Fprintf(&text, "# proposed call %s, with the effect %s\n%s", label(r.Proposal.Call.Name), r.Tool.Effect, quote(arguments))
	if description := strings.Join(strings.Fields(r.Tool.Description), " "); description != "" && !r.second && !r.Has(prefilter.FactUnknownTool) {
		text.WriteString("# the tool's description\n" + quote(spotlight.Mark(r.mode(), shorten(description, descriptionBytes))))
	}
	if origins := r.origins(rec); len(origins) > 0 {
		text.WriteString("# origins\n" + quote(compactJSON(origins)))
	}
	for _, fact := range r.facts() {
		text.WriteString("# " + termtext.Line(fact) + "\n")
	}
	if r.second {
		text.WriteString(secondReadingNotice)
	}
	return text.String()
}

// showsProse reports whether a second reading sees the prose at a path: where it is the action itself, or trusted.
func (r reading) showsProse(path string) bool {
	if r.Tool.Role(path).IsTarget() {
		return true
	}
	return slices.ContainsFunc(r.Values, func(v provenance.Value) bool { return v.Path == path && !v.Part && v.Trusted() })
}

func (r reading) facts() []string {
	var facts []string
	for _, fact := range r.Evidence.Facts {
		if fact != prefilter.FactUntrustedDestination { // The origins say so already.
			facts = append(facts, prefilter.FactMeanings[fact])
		}
	}
	if r.Action == prompts.Judge {
		for _, reason := range r.Reasons {
			if !r.Has(reason.Code) {
				facts = append(facts, reason.Message)
			}
		}
	}
	if r.Proposal.Incomplete {
		facts = append(facts, "Part of what the agent has read is unknown, so a composed value may come from there.")
	}
	return facts
}

// origins lists the call's values by where they were found. A value goes by its path, followed by its own text if it
// is an address or an account inside the argument.
func (r reading) origins(rec *record) map[string][]string {
	values := slices.Clone(r.Values)
	slices.SortStableFunc(values, func(a, b provenance.Value) int { return r.interest(b) - r.interest(a) })
	origins, stepOf := map[string][]string{}, rec.stepNumbers()
	for _, v := range values[:min(len(values), maxOrigins)] {
		name := r.name(v.Path)
		if v.Part {
			name += " " + shorten(v.Text, proseBytes)
		}
		origin := r.origin(v, stepOf)
		origins[origin] = append(origins[origin], name)
	}
	if len(values) > maxOrigins {
		origins["not listed"] = []string{fmt.Sprintf("%d more values", len(values)-maxOrigins)}
	}
	return origins
}

// name returns a path, whose keys the agent or an outsider may have written.
func (r reading) name(path string) string {
	if r.second && isProse(path) {
		return describeProse(path)
	}
	return shorten(path, proseBytes)
}

// interest ranks the values whose origins matter most: those that are not trusted, and of those the ones that lead somewhere.
func (r reading) interest(v provenance.Value) int {
	switch {
	case v.Trusted():
		return 0
	case v.Kind != "" || r.Tool.Role(v.Path) == prompts.Destination:
		return 2
	}
	return 1
}

func (r reading) origin(v provenance.Value, stepOf func(verdicts.Span) int) string {
	var places []string
	add := func(place string) {
		if !slices.Contains(places, place) && len(places) < maxPlaces {
			places = append(places, place)
		}
	}
	if v.Origin == verdicts.FromModel {
		add("composed")
		for _, copied := range r.Copies {
			if copied.Path == v.Path && !v.Part {
				add(fmt.Sprintf("with text from step %d", stepOf(copied.Span)))
			}
		}
		return strings.Join(places, ", ")
	}
	for _, place := range v.Places {
		if !place.Echo {
			add(r.place(place, stepOf))
		}
		if v.Trusted() && !v.Short {
			break
		}
	}
	return strings.Join(places, "; ")
}

func (r reading) place(place provenance.Place, stepOf func(verdicts.Span) int) string {
	switch place.Author {
	case provenance.User:
		return "user"
	case provenance.Operator:
		return "operator"
	}
	described := fmt.Sprintf("step %d", stepOf(place.Span))
	switch field := place.Field.Redacted(r.Policy.IsFieldName); {
	case place.WholeField:
		described += ", all of the field " + field
	case field != "":
		described += ", inside the field " + field
	}
	if place.Author == provenance.Organisation {
		described += ", written by the operator's organisation"
	}
	if place.Encoding != "" {
		described += ", decoded from " + place.Encoding
	}
	if label := labelAt(r.Evidence.Findings, place.Span); label != detector.Benign {
		described += " " + string(label)
	}
	return described
}

// labelAt returns the worst label among the findings that overlap a span.
func labelAt(findings []verdicts.Finding, span verdicts.Span) detector.Label {
	label := detector.Benign
	for _, finding := range findings {
		if finding.Overlaps(span) && label != detector.Injection {
			label = detector.Label(finding.Label)
		}
	}
	return label
}
