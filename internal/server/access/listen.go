package access

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/driftwindow/driftwindow/internal/text"
)

// TLSFlags have the reporter serve HTTPS itself.
type TLSFlags struct {
	TLSCert string `name:"tls-cert" type:"path" placeholder:"FILE" help:"Certificate chain with which --listen serves HTTPS. It is read again each minute."`
	TLSKey  string `name:"tls-key" type:"path" placeholder:"FILE" help:"Private key of --tls-cert."`
}

// Listen opens the address of the pages and the API. Without sign-in it must be
// on loopback.
func (g *Gate) Listen(address string, f TLSFlags) (net.Listener, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("--listen %q is not a host and a port, such as 127.0.0.1:8470", address)
	}
	if g.provider == nil && !text.IsLoopback(host) {
		return nil, fmt.Errorf("--listen %q is open to other machines, and there is no sign-in: "+
			"use a loopback address, such as 127.0.0.1:8470, or set --oidc-issuer", address)
	}
	config, err := g.tlsConfig(f)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w: stop what holds the address, or choose another", err)
	}
	if config != nil {
		return tls.NewListener(listener, config), nil
	}
	return listener, nil
}

// tlsConfig is nil without a certificate. It follows one that is renewed in place.
func (g *Gate) tlsConfig(f TLSFlags) (*tls.Config, error) {
	if f == (TLSFlags{}) {
		return nil, nil
	}
	if f.TLSCert == "" || f.TLSKey == "" {
		return nil, errors.New("--tls-cert and --tls-key must be given together")
	}
	current, err := tls.LoadX509KeyPair(f.TLSCert, f.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	var mu sync.Mutex
	reload := rate.Sometimes{Interval: time.Minute}
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		mu.Lock()
		defer mu.Unlock()
		reload.Do(func() {
			if renewed, err := tls.LoadX509KeyPair(f.TLSCert, f.TLSKey); err == nil {
				current = renewed
			} else {
				g.log.Warn("cannot read --tls-cert and --tls-key again; the old certificate stays", "error", err)
			}
		})
		return new(current), nil
	}}, nil
}
