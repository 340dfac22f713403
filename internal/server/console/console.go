// Package console is the web console in which analysts review escalations. It renders every page on the server, from
// files in the binary, and does all that it does through the app's services.
package console

import (
	"embed"
	"net/http"
	"net/url"
	"strings"

	"gavel/internal/app"
	"gavel/internal/refusal"
	"gavel/verdicts/auditfile"
	"gavel/verdicts/ledger"
)

// Path is where the console must be mounted.
const Path = "/console/"

// maxForm bounds a form, whose largest field is a modified call.
const maxForm = 8 << 20

// securityPolicy allows the console's own files and nothing else: no inline script or style, and no frame around it.
const securityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'none'; base-uri 'none'; frame-ancestors 'none'"

//go:embed static
var staticFiles embed.FS

// visit is a request from a signed-in browser.
type visit struct {
	*http.Request
	key ledger.Key
}

// A handler answers a visit with a page or a redirect.
type handler func(visit) (http.Handler, error)

type console struct{ app *app.App }

// New returns the console of an app.
func New(a *app.App) http.Handler {
	c := &console{a}
	mux := http.NewServeMux()
	for pattern, h := range map[string]handler{
		"GET /console/{$}":                 c.queue,
		"POST /console/next":               c.takeNext,
		"GET /console/cases/{id}":          c.showCase,
		"GET /console/cases/{id}/status":   c.caseStatus,
		"GET /console/cases/{id}/context":  c.showContext,
		"POST /console/cases/{id}":         c.decide,
		"POST /console/cases/{id}/claim":   c.claim,
		"POST /console/cases/{id}/release": c.release,
		"GET /console/deny":                c.listToDeny,
		"POST /console/deny":               c.denyAll,
		"GET /console/sign-in":             goHome,
		"POST /console/sign-out":           c.signOut,
		"GET /console/dashboard":           c.dashboard,
		"GET /console/policies":            c.policies,
		"GET /console/audit":               c.audit,
		"GET /console/audit.csv":           c.export("text/csv", auditfile.CSV),
		"GET /console/audit.jsonl":         c.export("application/jsonl", auditfile.JSONLines),
		Path:                               notFound,
	} {
		mux.Handle(pattern, c.signedIn(h))
	}
	mux.HandleFunc("POST /console/sign-in", c.signIn)
	mux.Handle("GET /console/static/{file}", http.StripPrefix(Path, http.FileServerFS(staticFiles)))
	return protect(mux)
}

// CaseLink gives the address of a case's page on the server at base.
func CaseLink(base, id string) string {
	return strings.TrimRight(base, "/") + Path + "cases/" + url.PathEscape(id)
}

// SignInLink gives an address that signs a browser in. The key is in the fragment, which reaches no log.
func SignInLink(base, secret string) string {
	return strings.TrimRight(base, "/") + Path + "sign-in#key=" + url.QueryEscape(secret)
}

func goHome(visit) (http.Handler, error) { return seeOther(Path), nil }

func notFound(visit) (http.Handler, error) {
	return nil, refusal.New(refusal.NotFound, "not_found", "there is no such page")
}

func protect(next http.Handler) http.Handler {
	next = http.MaxBytesHandler(next, maxForm)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", securityPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cache-Control", "no-store") // A browser's cache would keep raw context past its erasure.
		next.ServeHTTP(w, r)
	})
}

func seeOther(address string) http.Handler { return http.RedirectHandler(address, http.StatusSeeOther) }

// noContent answers a change that the page shows by refreshing its live regions.
var noContent = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
