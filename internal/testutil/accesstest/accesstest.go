// Package accesstest is an OIDC provider on loopback, for tests. It holds its
// one client to the code flow with PKCE, and signs in whoever the test says.
package accesstest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"github.com/driftwindow/driftwindow/internal/server/access"
)

// The one client.
const (
	ClientID     = "driftwindow"
	ClientSecret = "the-secret-of-the-test-client"
)

// As returns a handler that serves every request for one principal, in place of a gate.
func As(p access.Principal, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(access.With(r.Context(), p)))
	})
}

// Claims go into a token, and take the place of the usual ones of the same name.
type Claims map[string]any

// Person returns the claims of someone with a verified address.
func Person(email string, groups ...string) Claims {
	return Claims{"sub": "id-of-" + email, "email": email, "email_verified": true, "groups": groups}
}

// With returns the claims with one of them changed.
func (c Claims) With(name string, value any) Claims {
	changed := maps.Clone(c)
	changed[name] = value
	return changed
}

// A Provider lasts as long as its test.
type Provider struct {
	URL string

	t   testing.TB
	key jose.JSONWebKey

	mu    sync.Mutex
	down  bool
	next  Claims
	codes map[string]granted
}

type granted struct {
	request url.Values
	claims  Claims
}

// Start starts a provider.
func Start(t testing.TB) *Provider {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	p := &Provider{
		t: t, key: jose.JSONWebKey{Key: key, KeyID: "1", Algorithm: string(jose.ES256), Use: "sig"},
		codes: map[string]granted{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, Claims{
			"issuer": p.URL, "authorization_endpoint": p.URL + "/authorize", "token_endpoint": p.URL + "/token",
			"jwks_uri":                              p.URL + "/keys",
			"id_token_signing_alg_values_supported": []string{p.key.Algorithm},
		})
	})
	mux.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, Claims{"keys": []jose.JSONWebKey{p.key.Public()}})
	})
	mux.HandleFunc("GET /authorize", p.authorize)
	mux.HandleFunc("POST /token", p.redeem)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.down {
			http.Error(w, "down", http.StatusServiceUnavailable)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	p.URL = "http://" + server.Listener.Addr().String()
	server.Start()
	t.Cleanup(server.Close)
	return p
}

// SignsIn says who the browsers that come from now on belong to. Nil turns them away.
func (p *Provider) SignsIn(claims Claims) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.next = claims
}

// SetDown begins or ends an outage.
func (p *Provider) SetDown(down bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.down = down
}

// Token returns a token for the client that lasts an hour.
func (p *Provider) Token(claims Claims) string {
	all := map[string]any{
		"iss": p.URL, "aud": ClientID, "iat": time.Now().Unix(), "exp": time.Now().Add(time.Hour).Unix(),
	}
	maps.Copy(all, claims)
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: p.key}, nil)
	if err != nil {
		p.t.Error(err)
		return ""
	}
	token, err := jwt.Signed(signer).Claims(all).Serialize()
	if err != nil {
		p.t.Error(err)
	}
	return token
}

func (p *Provider) authorize(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	if q.Get("client_id") != ClientID || q.Get("response_type") != "code" || q.Get("code_challenge_method") != "S256" ||
		q.Get("state") == "" || q.Get("nonce") == "" || !slices.Contains(strings.Fields(q.Get("scope")), "openid") {
		http.Error(w, "this is not the code flow with PKCE, a state and a nonce", http.StatusBadRequest)
		return
	}
	back := url.Values{"state": {q.Get("state")}}
	if p.next == nil {
		back.Set("error", "access_denied")
	} else {
		back.Set("code", rand.Text())
		p.codes[back.Get("code")] = granted{q, p.next}
	}
	http.Redirect(w, r, q.Get("redirect_uri")+"?"+back.Encode(), http.StatusFound)
}

func (p *Provider) redeem(w http.ResponseWriter, r *http.Request) {
	if id, secret, _ := r.BasicAuth(); id != ClientID || secret != ClientSecret {
		// Some providers quote what they were sent.
		answer(w, http.StatusUnauthorized,
			Claims{"error": "invalid_client", "error_description": "not " + secret + r.FormValue("client_secret")})
		return
	}
	grant, ok := p.codes[r.FormValue("code")]
	delete(p.codes, r.FormValue("code"))
	if !ok || r.FormValue("redirect_uri") != grant.request.Get("redirect_uri") ||
		oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != grant.request.Get("code_challenge") {
		answer(w, http.StatusBadRequest, Claims{"error": "invalid_grant"})
		return
	}
	claims := Claims{"nonce": grant.request.Get("nonce")}
	maps.Copy(claims, grant.claims)
	answer(w, http.StatusOK, Claims{"token_type": "Bearer", "access_token": rand.Text(), "id_token": p.Token(claims)})
}

func answer(w http.ResponseWriter, status int, body Claims) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, body) // the client reports what it did not get
}
