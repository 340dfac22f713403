package console

import (
	"encoding/base64"
	"html/template"
	"net/http"
	"path"

	"gavel/internal/server/casefile"
	"gavel/verdicts"
	"gavel/verdicts/policyapi"
)

// firstArguments is how many of a call's values are in view at first. The suspect ones are sorted to the front.
const firstArguments = 12

// lastTurns is how many turns of a long conversation are in view at first.
const lastTurns = 4

type caseView struct {
	*verdicts.Case
	File casefile.File
	// Test is the policy test made of a case that has just been decided.
	Test *policyapi.SavedTest
}

type argumentView struct {
	casefile.Argument
	caseID string
}

// Link leads to the place in the whole context where a trace found the value.
func (a argumentView) Link(t verdicts.Trace) string {
	return CaseLink("", a.caseID) + "/context#" + casefile.Anchor(t.Spans[0])
}

func (c caseView) arguments(from, to int) (views []argumentView) {
	all := c.File.Arguments
	for _, argument := range all[min(from, len(all)):min(to, len(all))] {
		views = append(views, argumentView{argument, c.Verdict.ID})
	}
	return views
}

func (c caseView) FirstArguments() []argumentView { return c.arguments(0, firstArguments) }
func (c caseView) OtherArguments() []argumentView {
	return c.arguments(firstArguments, len(c.File.Arguments))
}
func (c caseView) EarlierTurns() []casefile.Quote {
	return c.File.Asked[:max(0, len(c.File.Asked)-lastTurns)]
}
func (c caseView) LastTurns() []casefile.Quote { return c.File.Asked[len(c.EarlierTurns()):] }
func (c caseView) Fields() []casefile.Field    { return casefile.Fields(c.Proposal.Call) }
func (c caseView) JSON() string                { return casefile.Editable(c.Proposal.Call) }
func (c caseView) Erased() string              { return casefile.Erased(c.Case) }

// FirstAnchor names the most important place in the context that an outsider wrote, if there is one.
func (c caseView) FirstAnchor() string {
	for _, argument := range c.File.Arguments {
		for _, trace := range argument.Traces {
			if trace.Untrusted() && len(trace.Spans) > 0 {
				return casefile.Anchor(trace.Spans[0])
			}
		}
	}
	return ""
}

// TestLink holds the test in a link. The server keeps no copy, since the case's text is erased.
func (c caseView) TestLink() template.URL {
	return template.URL("data:application/yaml;base64," + base64.StdEncoding.EncodeToString([]byte(c.Test.Text)))
}

// TestName is the name under which to save the test.
func (c caseView) TestName() string { return path.Base(c.Test.File) }

func (c *console) showCase(v visit) (http.Handler, error) { return c.casePage(v, nil) }

// casePage shows an open case with the means to decide it, and any other verdict as a record.
func (c *console) casePage(v visit, test *policyapi.SavedTest) (http.Handler, error) {
	found, err := c.app.Review.Case(v.Context(), v.key, v.PathValue("id"))
	if err != nil {
		return nil, err
	}
	view, name := caseView{Case: found, Test: test}, "record"
	if found.Proposal != nil {
		view.File = casefile.New(found)
		if found.Open() {
			name = "case"
		}
	}
	return v.page(name, found.Evidence.Tool, view), nil
}

// caseStatus is what an open case's page asks for every few seconds.
func (c *console) caseStatus(v visit) (http.Handler, error) {
	found, err := c.app.Review.CaseSummary(v.Context(), v.key, v.PathValue("id"))
	return v.page("status", "", caseView{Case: found}), err
}

func (c *console) showContext(v visit) (http.Handler, error) {
	found, err := c.app.Review.Case(v.Context(), v.key, v.PathValue("id"))
	if err != nil || found.Proposal == nil {
		return seeOther(CaseLink("", v.PathValue("id"))), err
	}
	return v.page("context", "Context", caseView{Case: found, File: casefile.Context(found)}), nil
}

func (c *console) claim(v visit) (http.Handler, error) {
	return noContent, c.app.Review.ClaimCase(v.Context(), v.key, v.PathValue("id"))
}

func (c *console) release(v visit) (http.Handler, error) {
	return noContent, c.app.Review.ReleaseCase(v.Context(), v.key, v.PathValue("id"))
}
