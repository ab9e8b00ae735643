package kubetest

import (
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/rest"
)

// A Proxy is the network between a client and the cluster, which a test can break.
type Proxy struct {
	// Config reaches the cluster through the proxy.
	Config *rest.Config

	mu      sync.Mutex
	changed *sync.Cond
	cut     bool
	silent  bool
	conns   []net.Conn
}

// NewProxy puts a proxy before the server of a configuration, until the test ends.
func NewProxy(t testing.TB, cfg *rest.Config) *Proxy {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{Config: rest.CopyConfig(cfg)}
	p.changed = sync.NewCond(&p.mu)
	p.Config.Host = "https://" + listener.Addr().String()
	t.Cleanup(func() {
		listener.Close()
		p.Cut()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := (&net.Dialer{}).DialContext(t.Context(), "tcp", strings.TrimPrefix(cfg.Host, "https://"))
			if err != nil {
				client.Close()
				continue
			}
			p.join(client, server)
		}
	}()
	return p
}

// Cut closes every connection, and each new one, as a dead server would.
func (p *Proxy) Cut() { p.set(true, false) }

// Silence holds back all bytes and closes nothing, as a lost route would.
func (p *Proxy) Silence() { p.set(false, true) }

// Mend lets traffic through again.
func (p *Proxy) Mend() { p.set(false, false) }

func (p *Proxy) set(cut, silent bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut, p.silent = cut, silent
	p.enforce()
}

func (p *Proxy) join(client, server net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conns = append(p.conns, client, server)
	p.enforce()
	go p.forward(client, server)
	go p.forward(server, client)
}

func (p *Proxy) enforce() {
	if p.cut {
		for _, conn := range p.conns {
			conn.Close()
		}
		p.conns = nil
	}
	p.changed.Broadcast()
}

func (p *Proxy) forward(from io.Reader, to io.WriteCloser) {
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		p.mu.Lock()
		for p.silent {
			p.changed.Wait()
		}
		p.mu.Unlock()
		if _, lost := to.Write(buffer[:n]); err != nil || lost != nil {
			return
		}
	}
}
