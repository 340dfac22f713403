package console

import (
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"gavel/internal/refusal"
	"gavel/verdicts/ledger"
)

const (
	cookieName = "gavel_session"
	// sessionTTL is a long working day.
	sessionTTL = 12 * time.Hour
	// maxSignIn bounds the form that anyone may send.
	maxSignIn = 4 << 10
)

var errForged = refusal.New(refusal.Forbidden, "forbidden",
	"this request did not come from the page that signed in; allow scripts and site storage, then sign out and in again")

// signedIn runs a handler for the holder of the request's session, and sends anyone else to sign in.
func (c *console) signedIn(h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		session, err := c.app.Keys.Login(r.Context(), cookieOf(r))
		if errors.Is(err, ledger.ErrNotFound) {
			next := r.URL.RequestURI()
			if r.Method != http.MethodGet {
				next = Path
			}
			seeOther(Path+"sign-in?next="+url.QueryEscape(next)).ServeHTTP(w, r)
			return
		}
		if err == nil && r.Method == http.MethodPost {
			err = checkForm(r, session)
		}
		v := visit{r, session.Key}
		var reply http.Handler
		if err == nil {
			reply, err = h(v)
		}
		if err != nil {
			reply = v.page("problem", "That did not work", nil).failing(r, err)
		}
		reply.ServeHTTP(w, r)
	}
}

// checkForm requires the token that the browser gave at sign-in. No page holds it, so a stolen cookie changes nothing.
func checkForm(r *http.Request, session ledger.Login) error {
	if err := r.ParseForm(); err != nil {
		return refusal.Invalidf("the form is broken, or larger than %d MiB", maxForm>>20)
	}
	if token := r.PostForm.Get("csrf"); token == "" || ledger.Hash(token) != session.CSRF {
		return errForged
	}
	return nil
}

func (c *console) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxSignIn)
	cookie := rand.Text()
	err := c.app.Keys.SignIn(r.Context(), strings.TrimSpace(r.PostFormValue("key")), cookie, r.PostFormValue("csrf"), sessionTTL)
	if err != nil {
		page{template: "sign-in", Title: "Sign in"}.failing(r, err).ServeHTTP(w, r)
		return
	}
	setCookie(w, r, cookie, int(sessionTTL.Seconds()))
	seeOther(localPage(r.URL.Query().Get("next"))).ServeHTTP(w, r)
}

// localPage keeps a link to the sign-in page from sending an analyst anywhere else.
func localPage(next string) string {
	if !strings.HasPrefix(next, Path) || strings.Contains(next, "..") || strings.Contains(next, `\`) {
		return Path
	}
	return next
}

// signOut asks for no token, so that a browser which has lost its token can start again.
func (c *console) signOut(w http.ResponseWriter, r *http.Request) {
	reply := seeOther(Path + "sign-in")
	if err := c.app.Keys.SignOut(r.Context(), cookieOf(r)); err != nil {
		reply = page{template: "problem", Title: "That did not work"}.failing(r, err)
	}
	setCookie(w, r, "", -1)
	reply.ServeHTTP(w, r)
}

func cookieOf(r *http.Request) string {
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return ""
	}
	return cookie.Value
}

func setCookie(w http.ResponseWriter, r *http.Request, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: value, Path: Path, MaxAge: seconds, HttpOnly: true,
		// Lax, so that a link in a chat message opens its case.
		SameSite: http.SameSiteLaxMode,
		// The browser's Origin tells of TLS that ends at a proxy.
		Secure: r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https:"),
	})
}
