package fault

import (
	"context"
	"io"
	"net"
	"sync"
)

// A link is the network between two parties. It can be cut, which closes every
// connection, or stalled, which holds back all bytes and closes nothing.
type link struct {
	rig *rig
	// sent beats whenever a client has sent something.
	sent pulse

	mu           sync.Mutex
	cuts, stalls int
	flowing      chan struct{} // closed unless the link is stalled
	conns        map[net.Conn]bool
}

func (r *rig) newLink() *link {
	l := &link{rig: r, flowing: make(chan struct{}), conns: map[net.Conn]bool{}}
	close(l.flowing)
	context.AfterFunc(r.ctx, func() { l.cut() })
	return l
}

// A relay passes on what two ends say, until either has gone.
type relay func(client, server net.Conn)

func plainly(client, server net.Conn) {
	go pass(client, server)
	pass(server, client)
}

func pass(to, from net.Conn) {
	_, _ = io.Copy(to, from) // However it ends, the other side is told by the close.
	to.Close()
}

// to returns an address that leads to a server, wherever that is at the time.
func (l *link) to(server func() string, through relay) string {
	listener := l.rig.listen()
	l.rig.running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			l.rig.running.Go(func() { l.carry(client, server(), through) })
		}
	})
	return listener.Addr().String()
}

func (l *link) carry(client net.Conn, address string, through relay) {
	defer client.Close()
	if address == "" || !l.admit(client) {
		return
	}
	defer l.forget(client)
	server, err := new(net.Dialer).DialContext(l.rig.ctx, "tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	defer context.AfterFunc(l.rig.ctx, func() { server.Close() })()
	through(linked{client, l}, server)
}

func (l *link) admit(conn net.Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cuts == 0 {
		l.conns[conn] = true
	}
	return l.cuts == 0
}

func (l *link) forget(conn net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.conns, conn)
}

func (l *link) cut() (mend func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cuts++
	for conn := range l.conns {
		conn.Close()
	}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.cuts--
	}
}

func (l *link) stall() (mend func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stalls++
	if l.stalls == 1 {
		l.flowing = make(chan struct{})
	}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.stalls--
		if l.stalls == 0 {
			close(l.flowing)
		}
	}
}

func (l *link) await() {
	l.mu.Lock()
	flowing := l.flowing
	l.mu.Unlock()
	select {
	case <-flowing:
	case <-l.rig.ctx.Done():
	}
}

// linked is a client's connection as the far end of the link has it.
type linked struct {
	net.Conn
	link *link
}

func (c linked) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.link.sent.beat()
	c.link.await()
	return n, err
}

func (c linked) Write(p []byte) (int, error) {
	c.link.await()
	return c.Conn.Write(p)
}

// A pulse lets a fault wait for work to be under way.
type pulse struct {
	mu   sync.Mutex
	next chan struct{}
}

func (p *pulse) beat() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.next != nil {
		close(p.next)
		p.next = nil
	}
}

// upcoming returns what the next beat closes.
func (p *pulse) upcoming() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.next == nil {
		p.next = make(chan struct{})
	}
	return p.next
}

// await returns after some more beats, or when ctx ends.
func (p *pulse) await(ctx context.Context, beats int) {
	for range beats {
		select {
		case <-p.upcoming():
		case <-ctx.Done():
			return
		}
	}
}
