package access

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

var errProviderAway = errors.New("the OIDC provider cannot be used")

// A provider is the OIDC provider. It is discovered when first needed, so that
// its outage does not keep the reporter from starting and storing evidence.
type provider struct {
	Flags
	secret, callback string
	client           *http.Client
	discovered       atomic.Pointer[oidc.Provider]
}

func newProvider(f Flags, callback string) (*provider, error) {
	f.Issuer = strings.TrimSpace(f.Issuer)
	if _, err := secureURL("--oidc-issuer", f.Issuer); err != nil {
		return nil, err
	}
	if f.ClientID == "" {
		return nil, errors.New("sign-in needs --oidc-client-id")
	}
	secret, err := Secret("oidc-client-secret", f.ClientSecret, f.ClientSecretFile)
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if f.CA != "" {
		pem, err := os.ReadFile(f.CA)
		if err != nil {
			return nil, fmt.Errorf("--oidc-ca: %w", err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--oidc-ca: %s holds no PEM certificate", f.CA)
		}
	}
	return &provider{
		Flags: f, secret: secret, callback: callback,
		client: &http.Client{Transport: transport, Timeout: 10 * time.Second},
	}, nil
}

func (p *provider) discover(ctx context.Context) (*oidc.Provider, error) {
	if found := p.discovered.Load(); found != nil {
		return found, nil
	}
	found, err := oidc.NewProvider(oidc.ClientContext(ctx, p.client), p.Issuer)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errProviderAway, err)
	}
	p.discovered.Store(found)
	return found, nil
}

func (p *provider) oauth(found *oidc.Provider) *oauth2.Config {
	scopes := append([]string{oidc.ScopeOpenID}, p.Scopes...)
	slices.Sort(scopes)
	return &oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.secret, Endpoint: found.Endpoint(), RedirectURL: p.callback,
		Scopes: slices.Compact(scopes),
	}
}

// address returns where a browser goes to sign in.
func (p *provider) address(ctx context.Context, a attempt) (string, error) {
	found, err := p.discover(ctx)
	if err != nil {
		return "", err
	}
	return p.oauth(found).AuthCodeURL(a.State, oidc.Nonce(a.Nonce), oauth2.S256ChallengeOption(a.Verifier)), nil
}

// redeem returns who signed in, given the code that the browser came back with.
func (p *provider) redeem(ctx context.Context, a attempt, code string) (identity, error) {
	found, err := p.discover(ctx)
	if err != nil {
		return identity{}, err
	}
	tokens, err := p.oauth(found).Exchange(oidc.ClientContext(ctx, p.client), code, oauth2.VerifierOption(a.Verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// The rest of the answer may quote the code or the secret.
		return identity{}, fmt.Errorf("the provider refuses the code (%s %s): check the client's ID and secret",
			refusal.Response.Status, refusal.ErrorCode)
	}
	if err != nil {
		return identity{}, fmt.Errorf("%w: %w", errProviderAway, err)
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := found.Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, raw)
	if err != nil {
		return identity{}, err
	}
	if token.Nonce != a.Nonce {
		return identity{}, errors.New("the ID token belongs to another sign-in")
	}
	return p.identify(token)
}

// bearer returns whom a bearer token stands for.
func (p *provider) bearer(ctx context.Context, raw string) (identity, error) {
	found, err := p.discover(ctx)
	if err != nil {
		return identity{}, err
	}
	// The library can check for one audience only.
	token, err := found.Verifier(&oidc.Config{SkipClientIDCheck: true}).Verify(ctx, raw)
	if err != nil {
		return identity{}, err
	}
	if !slices.ContainsFunc(token.Audience, func(a string) bool {
		return a == p.ClientID || slices.Contains(p.Audiences, a)
	}) {
		return identity{}, fmt.Errorf("the token is for %q, which is neither the client ID nor an --oidc-audience",
			token.Audience)
	}
	return p.identify(token)
}

func (p *provider) identify(token *oidc.IDToken) (identity, error) {
	var claims map[string]any
	if err := token.Claims(&claims); err != nil {
		return identity{}, err
	}
	// Anyone can give themselves an unverified address. Cognito says so in a string.
	if fmt.Sprint(claims["email_verified"]) == "false" {
		delete(claims, "email")
	}
	id := identity{
		Name: cmp.Or(append(values(claims[p.NameClaim]), token.Subject)...), Groups: values(claims[p.GroupsClaim]),
	}
	for _, claim := range p.ActorClaims {
		id.Actors = append(id.Actors, values(claims[claim])...)
	}
	if id.Name == "" {
		return identity{}, errors.New("the token has no subject")
	}
	return id, nil
}

// values reads a claim that is a string or a list of them.
func values(claim any) []string {
	list, ok := claim.([]any)
	if !ok {
		list = []any{claim}
	}
	var texts []string
	for _, value := range list {
		if text, _ := value.(string); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}
