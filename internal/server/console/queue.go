package console

import (
	"net/http"
	"slices"

	"gavel/prompts"
	"gavel/verdicts"
	"gavel/verdicts/policyapi"
)

var effects = []prompts.Effect{
	prompts.Pay, prompts.Send, prompts.Destroy, prompts.Execute, prompts.Credential,
	prompts.Write, prompts.Remember, prompts.Fetch, prompts.Read,
}

type queueView struct {
	Query    verdicts.QueueQuery
	Filtered bool
	Total    int64
	Rows     []queueRow
	// First and Last number the rows, and Previous and Next link to the pages beside this one.
	First, Last    int64
	Previous, Next string
	TakeNext       string
	Effects        []prompts.Effect
	Policies       []policyapi.Status
	// Decided is the case that the analyst has just closed.
	Decided *verdicts.Case
}

type queueRow struct{ *verdicts.Case }

// Untrusted reports whether a value of the call came from untrusted text.
func (r queueRow) Untrusted() bool {
	return slices.ContainsFunc(r.Verdict.Arguments, verdicts.Trace.Untrusted)
}

func (c *console) queue(v visit) (http.Handler, error) {
	values := v.URL.Query()
	decided := values.Get("decided")
	values.Del("decided")
	query, err := verdicts.ParseQueueQuery(values)
	if err != nil {
		return nil, badRequest(err)
	}
	query.Limit = 0
	queue, err := c.app.Review.Cases(v.Context(), v.key, query)
	if err != nil {
		return nil, err
	}
	view := newQueueView(query, queue)
	if view.Policies, err = c.app.Rollout.Policies(v.Context(), v.key); err != nil {
		return nil, err
	}
	if decided != "" {
		if view.Decided, err = c.app.Review.CaseSummary(v.Context(), v.key, decided); err != nil {
			return nil, err
		}
	}
	return v.page("queue", "Queue", view), nil
}

func newQueueView(query verdicts.QueueQuery, queue verdicts.Queue) queueView {
	view := queueView{
		Query: query, Filtered: query != verdicts.QueueQuery{}, Total: queue.Total, Effects: effects,
		First: query.Offset + 1, Last: query.Offset + int64(len(queue.Cases)), TakeNext: Path + "next?" + query.Encode(),
	}
	for _, one := range queue.Cases {
		view.Rows = append(view.Rows, queueRow{one})
	}
	from := func(offset int64) string {
		query.Offset = offset
		return Path + "?" + query.Encode()
	}
	if view.First > 1 {
		view.Previous = from(max(0, query.Offset-verdicts.DefaultPage))
	}
	if view.Last < queue.Total {
		view.Next = from(view.Last)
	}
	return view
}

func (c *console) takeNext(v visit) (http.Handler, error) {
	query, err := verdicts.ParseQueueQuery(v.URL.Query())
	if err != nil {
		return nil, badRequest(err)
	}
	id, err := c.app.Review.ClaimNext(v.Context(), v.key, query)
	if id == "" {
		query.Claim, query.Offset = verdicts.Unclaimed, 0
		return seeOther(Path + "?" + query.Encode()), err
	}
	return seeOther(CaseLink("", id)), err
}
