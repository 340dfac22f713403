package judge

import (
	"fmt"
	"slices"
	"strings"

	"gavel/judge/detector"
	"gavel/judge/provenance"
	"gavel/verdicts"
)

// maxOrigins bounds the values whose origin the judge is told. Those that weigh most come first.
const maxOrigins = 40

// origins says where each value was found, by its path and, for an identifier in free text, the identifier.
func (b brief) origins() map[string]string {
	origins := map[string]string{}
	values := byWeight(b.Result)
	for _, v := range values[:min(len(values), maxOrigins)] {
		key := v.Path
		if v.Part {
			key += " " + excerpt(v.Text, 0, summaryBytes)
		}
		origins[key] = b.origin(v)
	}
	if len(values) > maxOrigins {
		origins["[…]"] = fmt.Sprintf("%d more values", len(values)-maxOrigins)
	}
	return origins
}

func (b brief) origin(v provenance.Value) string {
	if v.Origin == verdicts.FromModel {
		return b.composed(v)
	}
	var places []string
	for _, place := range v.Places {
		if described := b.place(place); !place.Echo && !slices.Contains(places, described) && len(places) < 4 {
			places = append(places, described)
		}
		if v.Trusted() && !v.Short {
			break
		}
	}
	return strings.Join(places, "; ")
}

func (b brief) composed(v provenance.Value) string {
	var steps []string
	for _, copied := range b.Copies {
		if step := fmt.Sprint(b.steps[copied.Segment]); copied.Path == v.Path && !v.Part && !slices.Contains(steps, step) && len(steps) < 4 {
			steps = append(steps, step)
		}
	}
	if len(steps) == 0 {
		return "composed"
	}
	return "composed, with text from step " + strings.Join(steps, ", ")
}

func (b brief) place(place provenance.Place) string {
	switch place.Author {
	case provenance.User:
		return "user"
	case provenance.Operator:
		return "operator"
	}
	described := fmt.Sprintf("step %d", b.steps[place.Segment])
	if place.Encoding != "" {
		described += ", decoded from " + place.Encoding
	}
	if label := labelAt(b.Evidence.Findings, place.Span); label != detector.Benign {
		described += " " + string(label)
	}
	return described
}

// labelAt returns the worst label among the findings that overlap a span.
func labelAt(findings []verdicts.Finding, span verdicts.Span) detector.Label {
	label := detector.Benign
	for _, finding := range findings {
		if overlaps(finding.Span, span) && label != detector.Injection {
			label = detector.Label(finding.Label)
		}
	}
	return label
}
