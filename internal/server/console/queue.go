package console

import (
	"net/http"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"gavel/internal/refusal"
	"gavel/prompts"
	"gavel/verdicts"
	"gavel/verdicts/policyapi"
)

var effects = []prompts.Effect{
	prompts.Pay, prompts.Send, prompts.Destroy, prompts.Execute, prompts.Credential,
	prompts.Write, prompts.Remember, prompts.Fetch, prompts.Read,
}

type queueView struct {
	verdicts.Queue
	Query    verdicts.QueueQuery
	Effects  []prompts.Effect
	Policies []policyapi.Status
}

// Filtered reports whether the query leaves any case out.
func (q queueView) Filtered() bool { return q.Query != verdicts.QueueQuery{Offset: q.Query.Offset} }

// First and Last number the cases on this page.
func (q queueView) First() int64 { return q.Query.Offset + 1 }
func (q queueView) Last() int64  { return q.Query.Offset + int64(len(q.Cases)) }

// Link gives the address of a page for this filter, within a group or not.
func (q queueView) Link(page, group string) string {
	q.Query.Group, q.Query.Offset = group, 0
	return Path + page + "?" + q.Query.Encode()
}

// Previous and Next link to the pages beside this one, if there are any.
func (q queueView) Previous() string {
	return q.from(max(0, q.Query.Offset-verdicts.DefaultPage), q.Query.Offset > 0)
}
func (q queueView) Next() string { return q.from(q.Last(), q.Last() < q.Total) }

func (q queueView) from(offset int64, exists bool) string {
	if q.Query.Offset = offset; exists {
		return Path + "?" + q.Query.Encode()
	}
	return ""
}

// suggestion is the command that proposes a rule for calls like this one. There is none where the policy itself asks
// for a person, since a suggested rule never lifts that.
func suggestion(c *verdicts.Case) string {
	tool, err := syntax.Quote(c.Evidence.Tool, syntax.LangPOSIX) // The agent chose the name.
	if err != nil || c.Verdict.Stage == verdicts.StagePrefilter || len(c.Evidence.Rules) > 0 ||
		slices.Contains(c.Verdict.Codes(), string(prompts.ApprovalRequired)) {
		return ""
	}
	return "gavel policy suggest " + c.Verdict.Policy.Name + " --tool=" + tool
}

func queueQuery(v visit) (verdicts.QueueQuery, error) {
	query, err := verdicts.ParseQueueQuery(v.URL.Query())
	if err != nil {
		return query, badRequest(err)
	}
	query.Limit = 0
	return query, nil
}

func (c *console) queue(v visit) (_ http.Handler, err error) {
	view := queueView{Effects: effects}
	if view.Query, err = queueQuery(v); err != nil {
		return nil, err
	}
	view.Queue, err = c.app.Review.Cases(v.Context(), v.key, view.Query)
	if err == nil && view.Query.Offset > 0 && len(view.Cases) == 0 { // The last page has been emptied.
		view.Query.Offset = max(0, view.Total-1) / verdicts.DefaultPage * verdicts.DefaultPage
		view.Queue, err = c.app.Review.Cases(v.Context(), v.key, view.Query)
	}
	if err != nil {
		return nil, err
	}
	view.Policies, err = c.app.Rollout.Policies(v.Context(), v.key)
	return v.page("queue", "Queue", view), err
}

// listToDeny shows the cases that a query selects, for the analyst to deny together.
func (c *console) listToDeny(v visit) (http.Handler, error) {
	query, err := queueQuery(v)
	if err != nil {
		return nil, err
	}
	all := query
	all.Limit = verdicts.MaxPage
	queue, err := c.app.Review.Cases(v.Context(), v.key, all)
	return v.page("deny", "Deny cases", queueView{Queue: queue, Query: query}), err
}

func (c *console) takeNext(v visit) (http.Handler, error) {
	query, err := queueQuery(v)
	if err != nil {
		return nil, err
	}
	id, err := c.app.Review.ClaimNext(v.Context(), v.key, query)
	if err == nil && id == "" {
		err = refusal.Conflictf("none_unclaimed", "there is no unclaimed case to take")
	}
	return seeOther(CaseLink("", id)), err
}
