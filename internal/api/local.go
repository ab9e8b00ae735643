package api

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// Listen opens an address for an API without sign-in, which must be on loopback.
func Listen(address string) (net.Listener, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("%q is not a host and a port, such as 127.0.0.1:8470", address)
	}
	if !loopback(host) {
		return nil, fmt.Errorf("%q is open to other machines, and the API has no sign-in: use a loopback address, such as 127.0.0.1:8470", address)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w: stop what holds the address, or choose another", err)
	}
	return listener, nil
}

// Local keeps the web pages of other sites from using a handler through the
// user's browser. They could read by pointing a name of their own at loopback,
// and write by posting a form.
func Local(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
		w.Header().Set("Cache-Control", "no-store")
		switch {
		case !loopback((&url.URL{Host: r.Host}).Hostname()):
			refuse(w, http.StatusForbidden, "without sign-in the reporter answers only as localhost or a loopback address")
		case origins.Check(r) != nil:
			refuse(w, http.StatusForbidden, "a page of another site may not change anything here")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func loopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback() || strings.EqualFold(host, "localhost")
}
