package console

import (
	"encoding/base64"
	"encoding/json/jsontext"
	"errors"
	"html/template"
	"net/http"
	"net/url"
	"path"

	"gavel/internal/server/casefile"
	"gavel/proposals"
	"gavel/verdicts"
	"gavel/verdicts/policyapi"
)

type caseView struct {
	*verdicts.Case
	File casefile.File
	// Exact is the call's arguments as JSON.
	Exact string
	// Draft is the form as it was sent, if it was refused.
	Draft url.Values
	// Test is the policy test made of a case that has just been decided.
	Test *policyapi.SavedTest
}

// TestLink holds the test in a link. The server keeps no copy, since the case's text is erased.
func (c caseView) TestLink() template.URL {
	return template.URL("data:application/yaml;base64," + base64.StdEncoding.EncodeToString([]byte(c.Test.Text)))
}

// TestName is the name under which to save the test.
func (c caseView) TestName() string { return path.Base(c.Test.File) }

func (c *console) showCase(v visit) (http.Handler, error) { return c.casePage(v) }

func (c *console) casePage(v visit) (page, error) {
	found, err := c.app.Review.Case(v.Context(), v.key, v.PathValue("id"))
	if err != nil {
		return page{}, err
	}
	view := caseView{Case: found, Draft: v.PostForm}
	if found.Proposal == nil {
		return v.page("record", found.Evidence.Tool, view), nil
	}
	view.File, view.Exact = casefile.New(found), casefile.Editable(found.Proposal.Call)
	return v.page("case", found.Evidence.Tool, view), nil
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
	return c.backToCase(v, c.app.Review.ClaimCase(v.Context(), v.key, v.PathValue("id")))
}

func (c *console) release(v visit) (http.Handler, error) {
	return c.backToCase(v, c.app.Review.ReleaseCase(v.Context(), v.key, v.PathValue("id")))
}

// backToCase shows the case again, with what went wrong and all that the analyst had typed.
func (c *console) backToCase(v visit, problem error) (http.Handler, error) {
	if problem == nil {
		return seeOther(CaseLink("", v.PathValue("id"))), nil
	}
	p, err := c.casePage(v)
	return p.failing(v.Request, problem), err
}

func (c *console) decide(v visit) (http.Handler, error) {
	id, form := v.PathValue("id"), v.PostForm
	review := verdicts.Review{Decision: verdicts.Outcome(form.Get("decision")), Digest: form.Get("digest"), Note: form.Get("note")}
	if review.Decision == verdicts.Modify {
		found, err := c.app.Review.CaseSummary(v.Context(), v.key, id)
		if err != nil {
			return nil, err
		}
		review.Call = &proposals.Call{Name: found.Evidence.Tool, Arguments: jsontext.Value(form.Get("arguments"))}
		if review.Call.Arguments.Kind() != '{' { // An emptied field must not pass for a call with no arguments.
			return c.backToCase(v, badRequest(errors.New("the arguments must be a JSON object")))
		}
	}
	var test *policyapi.SavedTest
	if form.Has("test") {
		var err error
		if test, err = c.app.Rollout.SaveTest(v.Context(), v.key, id, review.Decision.Expects()); err != nil {
			return c.backToCase(v, err)
		}
	}
	if _, err := c.app.Review.Decide(v.Context(), v.key, id, review); err != nil {
		return c.backToCase(v, err)
	}
	if test != nil {
		found, err := c.app.Review.CaseSummary(v.Context(), v.key, id)
		return v.page("record", "Policy test", caseView{Case: found, Test: test}), err
	}
	return seeOther(Path + "?decided=" + url.QueryEscape(id)), nil
}
