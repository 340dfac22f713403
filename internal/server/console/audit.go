package console

import (
	"io"
	"log/slog"
	"net/http"
	"net/url"

	"gavel/verdicts"
	"gavel/verdicts/auditfile"
	"gavel/verdicts/ledger"
)

type auditView struct {
	// Form holds the search as it was typed.
	Form   url.Values
	Events []verdicts.Event
	// Names gives the holder of each key among the actors.
	Names            map[string]verdicts.Person
	More, CSV, Lines string
}

// IsCase reports whether an event's subject is a proposal.
func (auditView) IsCase(e verdicts.Event) bool {
	return e.Kind == ledger.EventVerdict || e.Kind == ledger.EventReview || e.Kind == ledger.EventRedemption
}

func (c *console) audit(v visit) (http.Handler, error) {
	query, err := verdicts.ParseAuditQuery(v.URL.Query())
	if err != nil {
		return nil, badRequest(err)
	}
	query.Limit = 0
	found, err := c.app.Review.Audit(v.Context(), v.key, query)
	if err != nil {
		return nil, err
	}
	view := auditView{Form: v.URL.Query(), Events: found.Events, Names: map[string]verdicts.Person{}}
	for _, e := range found.Events {
		if _, known := view.Names[e.Actor]; !known {
			view.Names[e.Actor] = c.app.Review.Person(v.Context(), v.key, e.Actor)
		}
	}
	if query.Cursor = found.Next; found.Next != 0 {
		view.More = Path + "audit?" + query.Encode()
	}
	query.Cursor = 0
	view.CSV, view.Lines = Path+"audit.csv?"+query.Encode(), Path+"audit.jsonl?"+query.Encode()
	return v.page("audit", "Audit", view), nil
}

// export sends all that a search finds as a file, oldest first.
func (c *console) export(contentType string, write func(io.Writer, auditfile.Events) error) handler {
	return func(v visit) (http.Handler, error) {
		query, err := verdicts.ParseAuditQuery(v.URL.Query())
		if err != nil {
			return nil, badRequest(err)
		}
		query.Order, query.Limit = "oldest", verdicts.MaxPage
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", contentType+"; charset=utf-8")
			w.Header().Set("Content-Disposition", "attachment")
			err := write(w, auditfile.Follow(query, func(q verdicts.AuditQuery) (verdicts.AuditPage, error) {
				extendDeadline(w)
				return c.app.Review.Audit(r.Context(), v.key, q)
			}))
			if err != nil {
				slog.Warn("an audit export was cut short", "error", err)
				panic(http.ErrAbortHandler) // The browser then reports a failed download, and keeps no partial file.
			}
		}), nil
	}
}
