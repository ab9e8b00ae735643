package embedded

import (
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// A RemoteListener lets collectors on other machines into the embedded NATS. It speaks
// NATS over secure WebSocket, the one further client listener that a server has,
// so that the loopback address stays as it is.
type RemoteListener struct {
	Address           string
	CertFile, KeyFile string
	Collectors        map[string]Collector
	// Logs are the audit logs on which they may report.
	Logs []drift.Source
}

// A Collector may come through a RemoteListener with its name and password.
type Collector struct {
	Password string
	// Accounts are the accounts on which it may report. None means any.
	Accounts []string
}

func (l *RemoteListener) listener() (server.WebsocketOpts, error) {
	host, number, _ := net.SplitHostPort(l.Address)
	port, err := strconv.ParseUint(number, 10, 16)
	if err != nil || port == 0 {
		return server.WebsocketOpts{}, fmt.Errorf("--nats-listen %q is not a host and a port, such as :4222", l.Address)
	}
	// Handshakes are rare, so each reads the files, and a renewal needs no restart.
	load := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		certificate, err := tls.LoadX509KeyPair(l.CertFile, l.KeyFile)
		return &certificate, err
	}
	if _, err := load(nil); err != nil {
		return server.WebsocketOpts{}, fmt.Errorf("--nats-listen-cert and --nats-listen-key: %w", err)
	}
	return server.WebsocketOpts{
		Host: host, Port: int(port), TLSConfig: &tls.Config{GetCertificate: load, MinVersion: tls.VersionTLS13},
		HandshakeTimeout: authTimeout, AuthTimeout: authTimeout.Seconds(),
	}, nil
}

// An authenticator admits the holder of the token on loopback, and collectors at the RemoteListener.
type authenticator struct {
	token string
	// users may be read once ready is closed.
	users map[string]*server.User
	ready chan struct{}
}

// addAccounts gives each collector a NATS account of its own, which imports only the
// subjects that it needs. Permissions alone would not confine it: they do not
// cover a request's reply subject, to which the server publishes on its behalf.
func (auth *authenticator) addAccounts(srv *server.Server, remote *RemoteListener) error {
	defer close(auth.ready)
	auth.users = map[string]*server.User{}
	hub := srv.GlobalAccount()
	for name, collector := range remote.Collectors {
		account, err := srv.RegisterAccount(fmt.Sprintf("collector-%x", name)) // It must fit in a subject.
		if err != nil {
			return err
		}
		subjects := bus.CollectorSubjects(name, remote.Logs, collector.Accounts)
		for _, subject := range subjects {
			if err := errors.Join(hub.AddServiceExport(subject, []*server.Account{account}),
				account.AddServiceImport(hub, subject, subject)); err != nil {
				return fmt.Errorf("admit the collector %q to %s: %w", name, subject, err)
			}
		}
		requests := bus.PromptSubject(name)
		if err := errors.Join(hub.AddStreamExport(requests, []*server.Account{account}),
			account.AddStreamImport(hub, requests, "")); err != nil {
			return fmt.Errorf("let the collector %q hear %s: %w", name, requests, err)
		}
		auth.users[name] = &server.User{
			Username: name, Password: collector.Password, Account: account,
			// These make the server say what it refuses, where it would be silent.
			Permissions: &server.Permissions{Publish: &server.SubjectPermission{Allow: subjects}},
		}
	}
	return nil
}

// Check implements server.Authentication.
func (auth *authenticator) Check(client server.ClientAuthentication) bool {
	given := client.GetOpts()
	if client.GetTLSConnectionState() == nil {
		return subtle.ConstantTimeCompare([]byte(given.Token), []byte(auth.token)) == 1
	}
	<-auth.ready
	user := auth.users[given.Username]
	if user == nil || subtle.ConstantTimeCompare([]byte(given.Password), []byte(user.Password)) != 1 {
		return false
	}
	client.RegisterUser(user)
	return true
}
