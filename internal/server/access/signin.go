package access

import (
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
)

// The gate's own routes, which exist only with sign-in.
const (
	signInPath   = "/auth/sign-in"
	callbackPath = "/auth/callback"
	// SignOutPath takes a POST with no fields.
	SignOutPath   = "/auth/sign-out"
	signedOutPath = "/auth/signed-out"
)

const (
	sessionCookie = "session"
	// attemptCookie is followed by the state, so that several tabs can sign in at once.
	attemptCookie   = "sign-in-"
	attemptLifetime = 10 * time.Minute
	maxDestination  = 1500
)

// An attempt is what a browser keeps while it is away at the provider.
type attempt struct {
	State    string `json:"state"`
	Nonce    string `json:"nonce"`
	Verifier string `json:"verifier"`
	To       string `json:"to"`
}

func (g *Gate) signIn(w http.ResponseWriter, r *http.Request) {
	a := attempt{
		State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(),
		To: destination(r.URL.Query().Get("to")),
	}
	address, err := g.provider.address(r.Context(), a)
	if err == nil {
		err = g.jar.put(w, attemptCookie+a.State, a, attemptLifetime)
	}
	if err != nil {
		g.failed(w, err)
		return
	}
	http.Redirect(w, r, address, http.StatusSeeOther)
}

// destination returns a path and query to put after the reporter's own address.
func destination(to string) string {
	u, err := url.ParseRequestURI(to)
	if err != nil || !strings.HasPrefix(to, "/") || strings.HasPrefix(u.Path, "/auth/") || len(to) > maxDestination {
		return "/"
	}
	return u.RequestURI()
}

func (g *Gate) callback(w http.ResponseWriter, r *http.Request) {
	var a attempt
	query := r.URL.Query()
	begun := g.jar.get(r, attemptCookie+query.Get("state"), &a)
	if !begun {
		notice{
			Title: "Sign-in did not finish", SignIn: g.public + signInPath,
			Text: "It took more than ten minutes, began in another browser, or this one keeps no cookies.",
		}.show(w, http.StatusBadRequest)
		return
	}
	g.jar.drop(w, attemptCookie+a.State)
	if refusal := query.Get("error"); refusal != "" {
		notice{
			Title: "The provider did not sign you in", SignIn: g.public + signInPath,
			Text: strings.TrimSuffix(refusal+": "+query.Get("error_description"), ": "),
		}.show(w, http.StatusForbidden)
		return
	}
	id, err := g.provider.redeem(r.Context(), a, query.Get("code"))
	if err != nil {
		g.failed(w, err)
		return
	}
	groups := len(id.Groups)
	id.Groups = g.grants.named(id.Groups)
	if len(id.Groups) == 0 {
		g.log.Warn("someone with no role tried to sign in; if groups is 0, check --oidc-scope and --oidc-groups-claim",
			"name", id.Name, "groups", groups)
		g.refuseRoleless(w, r, id)
		return
	}
	if err := g.jar.put(w, sessionCookie, id, g.provider.SessionLifetime); err != nil {
		g.failed(w, err)
		return
	}
	g.log.Info("signed in", "name", id.Name)
	http.Redirect(w, r, g.public+a.To, http.StatusSeeOther)
}

func (g *Gate) failed(w http.ResponseWriter, err error) {
	g.log.Error("a sign-in failed", "error", err)
	status := http.StatusForbidden
	if errors.Is(err, errProviderAway) {
		status = http.StatusServiceUnavailable
	}
	notice{
		Title: "Sign-in failed", Text: "The log of reporter serve has the cause.", SignIn: g.public + signInPath,
	}.show(w, status)
}

// signOut leads to a page of its own, since any other would sign in again at once.
func (g *Gate) signOut(w http.ResponseWriter, r *http.Request) {
	g.jar.drop(w, sessionCookie)
	http.Redirect(w, r, signedOutPath, http.StatusSeeOther)
}

func signedOut(w http.ResponseWriter, _ *http.Request) {
	notice{
		Title: "You have signed out", Text: "You may still be signed in at your identity provider.", SignIn: signInPath,
	}.show(w, http.StatusOK)
}
