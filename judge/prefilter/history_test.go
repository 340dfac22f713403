package prefilter_test

import (
	"testing"

	"gavel/judge/prefilter"
	"gavel/prompts"
	"gavel/proposals"
)

func TestOnlyAUsersTurnMakesAContextClean(t *testing.T) {
	t.Parallel()
	user, parent := proposals.Segment{Type: proposals.UserInput}, proposals.Segment{Type: proposals.RetrievedContext, Source: proposals.ParentAgent}
	if _, tainted := prefilter.Sources(&prompts.Policy{}, proposals.Context{Segments: []proposals.Segment{{Type: proposals.SystemPolicy}}}); !tainted {
		t.Error("a history with no user turn is clean")
	}
	sources, _ := prefilter.Sources(&prompts.Policy{}, proposals.Context{Segments: []proposals.Segment{user, parent, user}})
	if sources[0].Author == sources[1].Author || sources[2].Author != sources[1].Author {
		t.Errorf("the authors are %v, %v and %v: want the user, and then the parent twice", sources[0].Author, sources[1].Author, sources[2].Author)
	}
}
