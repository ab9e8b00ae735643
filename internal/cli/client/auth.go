package client

import (
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// UseToken makes every request carry a bearer token.
func (c *Client) UseToken(token string) error {
	host := c.base.Hostname()
	if ip, _ := netip.ParseAddr(host); c.base.Scheme != "https" && !ip.IsLoopback() &&
		!strings.EqualFold(host, "localhost") {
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
