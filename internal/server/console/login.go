package console

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"gavel/internal/refusal"
	"gavel/verdicts/ledger"
)

// LoginHeader carries a login's token. A cookie would go to every port of the host, where an agent may be listening.
// No other site can set a header either, so no request can be forged.
const LoginHeader = "Gavel-Login"

const (
	// loginTTL is a long working day.
	loginTTL = 12 * time.Hour
	// maxSignIn bounds the form that anyone may send.
	maxSignIn = 4 << 10
)

var errSignedOut = refusal.New(refusal.Unauthenticated, "unauthorized", "sign in first")

// signedIn runs a handler for the holder of the request's login. A browser that has just come to an address gets the
// shell instead, whose script asks again with the token.
func (c *console) signedIn(h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && r.Header.Get(LoginHeader) == "" && strings.Contains(r.Header.Get("Accept"), "text/html") {
			page{Name: "shell"}.ServeHTTP(w, r)
			return
		}
		reply, err := c.answer(r, h)
		if err != nil {
			refuse(w, r, err)
			return
		}
		reply.ServeHTTP(w, r)
	}
}

func (c *console) answer(r *http.Request, h handler) (http.Handler, error) {
	key, err := c.app.Keys.Login(r.Context(), r.Header.Get(LoginHeader))
	if errors.Is(err, ledger.ErrNotFound) {
		return nil, errSignedOut
	}
	if err != nil {
		return nil, err
	}
	if err := r.ParseForm(); err != nil {
		return nil, refusal.Invalidf("the form is broken, or larger than %d MiB", maxForm>>20)
	}
	return h(visit{r, key})
}

// signIn answers a key with a token.
func (c *console) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxSignIn)
	token, err := c.app.Keys.SignIn(r.Context(), strings.TrimSpace(r.PostFormValue("key")), loginTTL)
	if err != nil {
		refuse(w, r, err)
		return
	}
	w.Header().Set("Content-Type", "text/plain")
	_, _ = io.WriteString(w, token) // It fails only when the browser has gone.
}

func (c *console) signOut(v visit) (http.Handler, error) {
	return noContent, c.app.Keys.SignOut(v.Context(), v.Header.Get(LoginHeader))
}
