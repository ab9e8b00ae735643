package client

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/driftwindow/driftwindow/internal/text"
)

// UseToken makes every request carry a bearer token.
func (c *Client) UseToken(token string) error {
	if c.base.Scheme != "https" && !text.IsLoopback(c.base.Hostname()) {
		return errors.New("a token is not sent to another machine in the clear: give --url with https://")
	}
	c.http.Transport = bearer{token: token, to: c.base}
	return nil
}

type bearer struct {
	token string
	to    *url.URL
}

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	// A redirect must not lead the token elsewhere.
	if r.URL.Scheme == b.to.Scheme && r.URL.Host == b.to.Host {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+b.token)
	}
	return http.DefaultTransport.RoundTrip(r)
}
