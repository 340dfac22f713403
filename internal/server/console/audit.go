package console

import (
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"gavel/verdicts"
	"gavel/verdicts/auditfile"
)

var eventKinds = []string{"verdict", "review", "redemption", "withdrawal", "policy", "capture", "key", "audit"}

// typedFilters have a field on the audit page. Any other comes from a link.
var typedFilters = []string{"q", "kind", "since", "until", "cursor"}

type auditView struct {
	// Form holds the search as it was typed.
	Form   url.Values
	Kinds  []string
	Events []verdicts.Event
	More   string
}

// linkedFilter is a filter that came with a link. Without is the same search, less this filter.
type linkedFilter struct{ Name, Value, Without string }

func (a auditView) Filters() (filters []linkedFilter) {
	for _, name := range slices.Sorted(maps.Keys(a.Form)) {
		if value := a.Form.Get(name); value != "" && !slices.Contains(typedFilters, name) {
			without := maps.Clone(a.Form)
			without.Del(name)
			filters = append(filters, linkedFilter{name, value, Path + "audit?" + without.Encode()})
		}
	}
	return filters
}

func (c *console) audit(v visit) (http.Handler, error) {
	query, err := verdicts.ParseAuditQuery(v.URL.Query())
	if err != nil {
		return nil, badRequest(err)
	}
	query.Limit = 0
	found, err := c.app.Review.Audit(v.Context(), v.key, query)
	view := auditView{Form: v.URL.Query(), Kinds: eventKinds, Events: found.Events}
	if query.Cursor = found.Next; found.Next != 0 {
		view.More = Path + "audit?" + query.Encode()
	}
	return v.page("audit", "Audit", view), err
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
