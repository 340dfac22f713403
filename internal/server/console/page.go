package console

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"gavel/internal/refusal"
	"gavel/internal/server/casefile"
	"gavel/internal/server/httperror"
	"gavel/internal/termtext"
	"gavel/verdicts"
	"gavel/verdicts/auditfile"
)

// writeTimeout ends a reply that the browser does not read.
const writeTimeout = time.Minute

// maxRows bounds the height at which a text box starts.
const maxRows = 24

//go:embed templates
var templateFiles embed.FS

// templates are parsed on first need, so that they cost the other verbs no time at start.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"line":       termtext.Line,
		"reveal":     casefile.Reveal,
		"describe":   casefile.Describe,
		"duration":   casefile.Duration,
		"outcome":    casefile.Outcome,
		"ratings":    casefile.Ratings,
		"gist":       auditfile.Summarise,
		"until":      func(t time.Time) time.Duration { return time.Until(t).Truncate(time.Second) },
		"moment":     func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04:05") },
		"number":     humanize.Comma,
		"size":       func(n int) string { return humanize.Bytes(uint64(n)) },
		"short":      func(version string) string { return fmt.Sprintf("%.8s", version) },
		"plus":       func(a, b int) int { return a + b },
		"words":      func(name any) string { return strings.ReplaceAll(fmt.Sprint(name), "_", " ") },
		"rows":       func(text string) int { return min(strings.Count(text, "\n")+1+len(text)/100, maxRows) },
		"suggestion": suggestion,
		"list":       func(items ...string) []string { return items },
	}).ParseFS(templateFiles, "templates/*.html"))
})

// page is a reply in HTML.
type page struct {
	// Name is its template's.
	Name, Title string
	User        verdicts.Person
	Tenant      string
	Data        any
}

func (v visit) page(name, title string, data any) page {
	return page{Name: name, Title: title, User: verdicts.Person{KeyID: v.key.ID, Name: v.key.Name}, Tenant: v.key.Tenant, Data: data}
}

// Section names the part of the navigation that the page belongs to.
func (p page) Section() string {
	switch p.Name {
	case "case", "context", "deny":
		return "queue"
	case "record":
		return "audit"
	}
	return p.Name
}

// refuse answers with one line of text, which the browser shows without leaving its page.
func refuse(w http.ResponseWriter, r *http.Request, err error) {
	public := httperror.Public(r.Context(), err)
	http.Error(w, "Not done: "+termtext.Line(public.Message), httperror.Status(public))
}

func (p page) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	var body bytes.Buffer
	if err := templates().ExecuteTemplate(&body, p.Name+".html", p); err != nil {
		slog.Error("a console page failed", "page", p.Name, "error", err)
		http.Error(w, "Gavel failed on this page; its log has the cause.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	extendDeadline(w)
	_, _ = body.WriteTo(w) // It fails only when the browser has gone.
}

func extendDeadline(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout)) // Not every writer has deadlines.
}

func badRequest(err error) error {
	return refusal.Invalidf("%v", err)
}
