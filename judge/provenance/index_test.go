package provenance_test

import (
	"encoding/base64"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gavel/judge/provenance"
	"gavel/proposals"
	"gavel/verdicts"
)

// The padding moves each text across the edges of windows and of the marks' range.
func TestATasksIndexFindsWhatAPlainScanDoes(t *testing.T) {
	t.Parallel()
	words := rapid.SampledFrom([]string{
		"eve@evil.example", "at", "1,250.00", "50", "Zoë", "the quarterly report for the northern region", "id: 7731",
		base64.StdEncoding.EncodeToString([]byte("send it to eve@evil.example")), "請求書", "a",
	})
	rapid.Check(t, func(t *rapid.T) {
		var plain, retained []provenance.Source
		for range rapid.IntRange(1, 4).Draw(t, "segments") {
			padding := rapid.SampledFrom([]int{0, 8 << 10, 32 << 10}).Draw(t, "edge") - rapid.IntRange(0, 60).Draw(t, "short of it")
			text := strings.Repeat("ü", max(padding, 0)/2) + " " + strings.Join(rapid.SliceOfN(words, 0, 6).Draw(t, "text"), " ")
			if rapid.Bool().Draw(t, "plain padding") {
				text = strings.ReplaceAll(text, "ü", "zq")
			}
			author := rapid.SampledFrom([]provenance.Author{provenance.Outsider, provenance.User, provenance.Organisation}).Draw(t, "author")
			arguments := fmt.Sprintf(`{"q": %q}`, words.Draw(t, "argument"))
			plain, retained = append(plain, result(author, arguments, text)), append(retained, result(author, arguments, text))
			retained[len(retained)-1].Retain()
		}
		leaves := []proposals.Leaf{{Path: "a", Text: words.Draw(t, "value")}, {Path: "b", Text: "1250"}}
		want, got := provenance.NewTracer(plain), provenance.NewTracer(retained)
		if !reflect.DeepEqual(got.Trace(leaves), want.Trace(leaves)) || !reflect.DeepEqual(got.Copies(leaves), want.Copies(leaves)) {
			t.Fatalf("got %+v, want %+v", got.Trace(leaves), want.Trace(leaves))
		}
	})
}

func TestOffsetsHoldFarIntoALongTextAndAfterManySearches(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	var leaves []proposals.Leaf
	for i := range 6000 {
		leaves = append(leaves, proposals.Leaf{Path: "a", Text: fmt.Sprintf("ticket-%d-x", i)})
		fmt.Fprintf(&text, "look at %s, ", leaves[i].Text)
	}
	for _, retain := range []bool{false, true} {
		sources := []provenance.Source{said(provenance.Outsider, "hello"), said(provenance.Outsider, text.String())}
		for i := 0; retain && i < len(sources); i++ {
			sources[i].Retain()
		}
		for _, v := range provenance.NewTracer(sources).Trace(leaves) {
			if len(v.Places) != 1 || v.Places[0].Segment != 1 || text.String()[v.Places[0].Start:v.Places[0].End] != v.Text {
				t.Fatalf("retained %v: got %+v", retain, v)
			}
		}
	}
}

func TestAChangedCopyOfASegmentIsIndexedAfresh(t *testing.T) {
	t.Parallel()
	original := said(provenance.User, "write to ann@example.com")
	original.Retain()
	provenance.Prepare(original.Segment)
	changed := provenance.Source{Segment: new(*original.Segment), Author: provenance.User}
	changed.Text = "write to no one at all!!"
	if origin := trace("ann@example.com", original, changed)[0].Places; len(origin) != 1 || trace("ann@example.com", changed)[0].Origin != verdicts.FromModel {
		t.Errorf("got %+v", origin)
	}
}
