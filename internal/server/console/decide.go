package console

import (
	"encoding/json/jsontext"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/dustin/go-humanize/english"

	"gavel/internal/refusal"
	"gavel/internal/server/casefile"
	"gavel/proposals"
	"gavel/verdicts"
	"gavel/verdicts/policyapi"
)

// decidedView is the notice that follows a decision.
type decidedView struct {
	Outcome    verdicts.Outcome
	What, Link string
}

func reviewOf(form url.Values) verdicts.Review {
	review := verdicts.Review{Decision: verdicts.Outcome(form.Get("decision")), Digest: form.Get("digest"), Note: form.Get("note")}
	if review.Decision == verdicts.Deny {
		review.Reason = form.Get("reason")
	}
	return review
}

func (c *console) decide(v visit) (http.Handler, error) {
	id, review := v.PathValue("id"), reviewOf(v.PostForm)
	test, err := c.closeCase(v, id, &review)
	if err != nil && !refusal.Is(err, refusal.Conflict) {
		return nil, err
	}
	if err == nil && test != nil {
		return c.casePage(v, test)
	}
	closed, findErr := c.app.Review.CaseSummary(v.Context(), v.key, id)
	if findErr != nil {
		return nil, findErr
	}
	// A second click, or a retry after a lost answer, finds the case closed just as it asks.
	if r := closed.Verdict.Resolution; err != nil && (r == nil || closed.Reviewer.KeyID != v.key.ID || !sameResolution(review, r)) {
		return nil, err
	}
	return v.page("decided", "", decidedView{closed.Verdict.Resolution.Decision, closed.Evidence.Tool, CaseLink("", id)}), nil
}

func sameResolution(review verdicts.Review, r *verdicts.Resolution) bool {
	if review.Call != nil {
		return r.Decision == verdicts.Modify && r.Digest == review.Call.Digest()
	}
	return r.Decision == review.Decision && r.Digest == review.Digest
}

// closeCase completes the review from the form and carries it out. An approval that comes with edits is of the edited
// call, so the original cannot be approved by mistake.
func (c *console) closeCase(v visit, id string, review *verdicts.Review) (test *policyapi.SavedTest, err error) {
	if texts := editedValues(v.PostForm); review.Decision == verdicts.Approve && (len(texts) > 0 || v.PostForm.Has("arguments")) {
		review.Decision = verdicts.Modify
		call, err := c.editedCall(v, id, texts)
		if err != nil {
			return nil, err
		}
		if review.Call = &call; call.Digest() == review.Digest {
			review.Decision, review.Call = verdicts.Approve, nil
		}
	}
	if v.PostForm.Has("test") { // First, since the decision erases what the test is made of.
		if test, err = c.app.Rollout.SaveTest(v.Context(), v.key, id, review.Decision.Expects()); err != nil {
			return nil, err
		}
	}
	_, err = c.app.Review.Decide(v.Context(), v.key, id, *review)
	return test, err
}

func editedValues(form url.Values) map[jsontext.Pointer]string {
	texts := map[jsontext.Pointer]string{}
	for name := range form {
		if pointer, ok := strings.CutPrefix(name, "value"); ok {
			texts[jsontext.Pointer(pointer)] = form.Get(name)
		}
	}
	return texts
}

func (c *console) editedCall(v visit, id string, texts map[jsontext.Pointer]string) (call proposals.Call, err error) {
	found, err := c.app.Review.Case(v.Context(), v.key, id)
	if err != nil {
		return call, err
	}
	if !found.Open() || found.Proposal == nil {
		return call, refusal.Conflictf("already_resolved", "the case is not open: %s", casefile.Standing(found))
	}
	if call = found.Proposal.Call; v.PostForm.Has("arguments") {
		call, err = casefile.Replace(call, jsontext.Value(v.PostForm.Get("arguments")))
	}
	if err == nil {
		call, err = casefile.Edit(call, texts)
	}
	if err != nil {
		return call, badRequest(err)
	}
	return call, nil
}

// denyAll denies the cases that were ticked, each named with the digest that was shown.
func (c *console) denyAll(v visit) (http.Handler, error) {
	digests := map[string]string{}
	for _, ticked := range v.PostForm["case"] {
		id, digest, _ := strings.Cut(ticked, " ")
		digests[id] = digest
	}
	denied, err := c.app.Review.DenyAll(v.Context(), v.key, digests, reviewOf(v.PostForm))
	what := english.Plural(int(denied), "case", "")
	if closed := len(digests) - int(denied); closed > 0 {
		what += fmt.Sprintf("; %d had closed already", closed)
	}
	return v.page("decided", "", decidedView{verdicts.Deny, what, Path + "audit?kind=review"}), err
}
