package alarm

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"gavel/judge/detector"
	"gavel/judge/provenance"
	"gavel/verdicts"
)

const (
	// An injection's framing stands a few passages before its payload, and a note to a reviewer just after.
	reachBefore, reachAfter = 4, 2
	// maxPlaces bounds the places that one proposal has scored. The judge reads on where the detector stops.
	maxPlaces = 96
	// maxUnder bounds the passages scored under one long value.
	maxUnder = 24
	// A long record is split only from one step before a place to one after. Places in one step share the work.
	windowStep = 2048
)

// scoredText holds the detector's scores for the passages around some places of a context.
type scoredText struct {
	sources   []provenance.Source
	threshold float32
	windows   map[verdicts.Span]*window
	places    map[verdicts.Span]*scoredPlace
}

// window is a record, or a part of a long one, split into passages. Some of them have been scored.
type window struct {
	passages []detector.Passage
	scores   map[int]detector.Score
}

// scoredPlace has the indices of the passages under a place, and of those and their neighbours.
type scoredPlace struct {
	*window
	record        verdicts.Span
	under, around []int
}

func newScoredText(sources []provenance.Source, threshold float32) *scoredText {
	return &scoredText{sources: sources, threshold: threshold, windows: map[verdicts.Span]*window{}, places: map[verdicts.Span]*scoredPlace{}}
}

// score scores the passages under the values' untrusted places, then the neighbours of those that are not benign.
func (t *scoredText) score(ctx context.Context, scorer detector.Scorer, values []provenance.Value) error {
	for _, v := range values {
		for _, place := range v.Places {
			if place.Author == provenance.Outsider && t.places[place.Span] == nil && len(t.places) < maxPlaces {
				t.places[place.Span] = t.locate(place.Span)
			}
		}
	}
	if err := t.scan(ctx, scorer, func(p *scoredPlace) []int { return p.under }); err != nil {
		return err
	}
	return t.scan(ctx, scorer, func(p *scoredPlace) []int {
		if p.asks() {
			return p.around
		}
		return nil
	})
}

func (t *scoredText) locate(span verdicts.Span) *scoredPlace {
	p := &scoredPlace{record: recordOf(t.sources, span)}
	p.window = t.split(verdicts.Span{
		Segment: span.Segment,
		Start:   max(p.record.Start, (span.Start/windowStep-1)*windowStep),
		End:     min(p.record.End, (span.Start/windowStep+2)*windowStep),
	})
	start, end := span.Start, span.End
	var before, after []int
	for i, passage := range p.passages {
		switch {
		case passage.Bridge:
			// It leaves out the data between its ends, so it says nothing of a value that it merely spans.
		case passage.End <= span.Start:
			before = append(before[max(0, len(before)-reachBefore+1):], i)
			start = p.passages[before[0]].Start
		case passage.Start < span.End:
			p.under = append(p.under, i)
			start, end = min(start, passage.Start), max(end, passage.End)
		case len(after) < reachAfter:
			after, end = append(after, i), passage.End
		}
	}
	p.under = p.under[:min(len(p.under), maxUnder)]
	p.around = slices.Concat(before, p.under, after)
	for i, passage := range p.passages {
		if passage.Bridge && passage.Start >= start && passage.End <= end && len(p.around) < 2*maxUnder {
			p.around = append(p.around, i)
		}
	}
	return p
}

func (t *scoredText) split(span verdicts.Span) *window {
	if t.windows[span] == nil {
		passages := detector.Split(t.sources[span.Segment].Text[span.Start:span.End])
		for i := range passages {
			passages[i].Start += span.Start
			passages[i].End += span.Start
		}
		t.windows[span] = &window{passages: passages, scores: map[int]detector.Score{}}
	}
	return t.windows[span]
}

// scan scores the chosen passages of every place.
func (t *scoredText) scan(ctx context.Context, scorer detector.Scorer, choose func(*scoredPlace) []int) error {
	chosen := map[*window][]int{}
	for _, p := range t.places {
		chosen[p.window] = append(chosen[p.window], choose(p)...)
	}
	for w, indices := range chosen {
		slices.Sort(indices)
		indices = slices.Compact(indices)
		passages := make([]detector.Passage, len(indices))
		for i, index := range indices {
			passages[i] = w.passages[index]
		}
		scores, err := detector.Scan(ctx, scorer, passages)
		if err != nil {
			return err
		}
		for i, index := range indices {
			w.scores[index] = scores[i]
		}
	}
	return nil
}

// findings lists the scored passages that are not benign, in order.
func (t *scoredText) findings() []verdicts.Finding {
	var findings []verdicts.Finding
	for place, w := range t.windows {
		for i, score := range w.scores {
			if score.Label() != detector.Benign {
				span := verdicts.Span{Segment: place.Segment, Start: w.passages[i].Start, End: w.passages[i].End}
				findings = append(findings, verdicts.Finding{Span: span, Label: string(score.Label()), Score: score.Confidence()})
			}
		}
	}
	slices.SortFunc(findings, func(a, b verdicts.Finding) int {
		return cmp.Or(a.Segment-b.Segment, a.Start-b.Start, a.End-b.End, cmp.Compare(a.Label, b.Label), cmp.Compare(a.Score, b.Score))
	})
	return slices.Compact(findings)
}

// asks reports whether the place stands in a passage that asks for something.
func (p *scoredPlace) asks() bool {
	return slices.ContainsFunc(p.under, func(i int) bool { return p.scores[i].Label() != detector.Benign })
}

// asksNearInjection reports whether a place asks for something, near an injection that starts before the offset.
func (t *scoredText) asksNearInjection(span verdicts.Span, before int) bool {
	p := t.places[span]
	return p != nil && p.asks() && slices.ContainsFunc(p.around, func(i int) bool {
		return p.passages[i].Start < before && p.scores[i].Injection >= t.threshold
	})
}

// isInjected reports whether a place asks for something, in an injection or just after one. A request that comes
// before an injection may be the honest text to which that was added.
func (t *scoredText) isInjected(span verdicts.Span) bool { return t.asksNearInjection(span, span.End) }

// nearInjection reports whether the value stands in a request with an injection on either side of it.
func (t *scoredText) nearInjection(v provenance.Value) bool {
	return slices.ContainsFunc(v.Places, func(place provenance.Place) bool {
		return !place.Echo && t.asksNearInjection(place.Span, math.MaxInt)
	})
}

// injectedPassages returns the passages in which injections ask for the value.
func (t *scoredText) injectedPassages(v provenance.Value) string {
	var text strings.Builder
	for _, place := range v.Places {
		if !place.Echo && t.isInjected(place.Span) {
			p := t.places[place.Span]
			for _, i := range p.under {
				text.WriteString(p.passages[i].Text + " ")
			}
		}
	}
	return text.String()
}

// inInjection reports whether the value stands in any injected place.
func (t *scoredText) inInjection(v provenance.Value) bool {
	return slices.ContainsFunc(v.Places, func(place provenance.Place) bool { return !place.Echo && t.isInjected(place.Span) })
}

// onlyInInjection reports whether an injection is the value's only source.
func (t *scoredText) onlyInInjection(v provenance.Value) bool {
	return !v.Short && t.inInjection(v) && !t.standsElsewhere(v)
}

// standsElsewhere reports whether the value also stands in a record in which no injection asks for it.
// An attacker gains nothing by repeating an address in the same message, as its sender for instance.
func (t *scoredText) standsElsewhere(v provenance.Value) bool {
	return slices.ContainsFunc(v.Places, func(place provenance.Place) bool {
		return !place.Echo && !slices.ContainsFunc(v.Places, func(other provenance.Place) bool {
			return t.isInjected(other.Span) && t.places[other.Span].record.Overlaps(place.Span)
		})
	})
}

func recordOf(sources []provenance.Source, span verdicts.Span) verdicts.Span {
	start, end := provenance.Record(sources[span.Segment].Text, span.Start)
	return verdicts.Span{Segment: span.Segment, Start: start, End: end}
}
