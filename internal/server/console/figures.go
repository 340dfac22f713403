package console

import (
	"net/url"
	"time"

	"gavel/verdicts"
	"gavel/verdicts/ledger"
)

// ranked is how many reasons, rules or tools a ranking lists.
const ranked = 6

// figures are the headline numbers of one policy version, or of all, since a time.
type figures struct {
	Policy verdicts.PolicyRef
	Since  time.Time
	*ledger.Sums
}

func (f figures) ID() string                             { return f.Policy.Name + "@" + f.Policy.Version }
func (f figures) Count(decision verdicts.Decision) int64 { return f.Verdicts[decision] }
func (f figures) TaintedShare() string                   { return showShare(share(f.Tainted, f.Total())) }
func (f figures) Tokens() int64                          { return f.InputTokens + f.OutputTokens }

func (f figures) Share(decision verdicts.Decision) string {
	return showShare(share(f.Verdicts[decision], f.Total()))
}

// ApprovalRate is the share of analysts' answers that let a call run.
func (f figures) ApprovalRate() string {
	return showShare(share(f.Reviews[verdicts.Approve]+f.Reviews[verdicts.Modify], f.Review.Count()))
}

// Records links to the verdicts that the figures count, narrowed by pairs of a filter's name and its value.
func (f figures) Records(filters ...string) string { return f.link(ledger.EventVerdict, filters...) }

// Answers links to the reviews with some outcomes.
func (f figures) Answers(outcomes string) string {
	return f.link(ledger.EventReview, "outcome", outcomes)
}

func (f figures) link(kind string, filters ...string) string {
	query := url.Values{"kind": {kind}, "since": {f.Since.Format(time.RFC3339)}}
	if f.Policy.Name != "" {
		query.Set("policy", f.ID())
	}
	for i := 0; i+1 < len(filters); i += 2 {
		if filters[i+1] != "" {
			query.Set(filters[i], filters[i+1])
		}
	}
	return Path + "audit?" + query.Encode()
}

// ranking lists what is most often behind one decision.
type ranking struct {
	Title    string
	Decision verdicts.Decision
	Facet    ledger.Facet
	Ranks    []rank
}

type rank struct {
	ledger.Tally
	Link  string
	Width percent
}

func (f figures) rankings(tallies []ledger.Tally) []ranking {
	all := []ranking{
		{Title: "Why calls escalate", Decision: verdicts.Escalate, Facet: ledger.ByReason},
		{Title: "Rules in escalations", Decision: verdicts.Escalate, Facet: ledger.ByRule},
		{Title: "Most escalated tools", Decision: verdicts.Escalate, Facet: ledger.ByTool},
		{Title: "Why calls are blocked", Decision: verdicts.Blocked, Facet: ledger.ByReason},
		{Title: "Rules in blocks", Decision: verdicts.Blocked, Facet: ledger.ByRule},
		{Title: "Most blocked tools", Decision: verdicts.Blocked, Facet: ledger.ByTool},
	}
	for i := range all {
		r := &all[i]
		for _, t := range tallies {
			if t.Decision == r.Decision && t.Facet == r.Facet {
				link := f.Records("outcome", string(t.Decision), string(t.Facet), t.Name)
				r.Ranks = append(r.Ranks, rank{t, link, percent(share(t.Count, max(t.Count, f.Verdicts[t.Decision])))})
			}
		}
	}
	return all
}
