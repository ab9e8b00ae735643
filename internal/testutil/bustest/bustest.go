// Package bustest runs a NATS cluster within a test.
package bustest

import (
	"fmt"
	"net"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// A Cluster is three NATS servers with JetStream, on loopback.
type Cluster struct {
	// URL names all three, as --nats-url does.
	URL   string
	Nodes []*server.Server
}

// Start returns a cluster that is ready to make streams.
func Start(t testing.TB) Cluster {
	t.Helper()
	// The first node needs a route too, though nobody answers there. The others find each other through it.
	nowhere, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { nowhere.Close() })
	var c Cluster
	var urls []string
	for route := nowhere.Addr(); len(c.Nodes) < 3; route = c.Nodes[0].ClusterAddr() {
		node, err := server.NewServer(&server.Options{
			ServerName: fmt.Sprint("node-", len(c.Nodes)), Host: "127.0.0.1", Port: server.RANDOM_PORT,
			MaxPayload: 8 << 20, NoSigs: true,
			JetStream: true, StoreDir: t.TempDir(), JetStreamMaxStore: 1 << 40,
			Cluster: server.ClusterOpts{Name: "test", Host: "127.0.0.1", Port: server.RANDOM_PORT},
			Routes:  []*url.URL{{Scheme: "nats", Host: route.String()}},
		})
		if err != nil {
			t.Fatal(err)
		}
		node.Start()
		t.Cleanup(func() { node.Shutdown(); node.WaitForShutdown() })
		if !node.ReadyForConnections(time.Minute) {
			t.Fatal("a NATS node did not start")
		}
		c.Nodes, urls = append(c.Nodes, node), append(urls, node.ClientURL())
	}
	for deadline := time.Now().Add(2 * time.Minute); !c.formed(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the NATS nodes did not form a cluster")
		}
	}
	c.URL = strings.Join(urls, ",")
	return c
}

func (c Cluster) formed() bool {
	for _, node := range c.Nodes {
		// Only the leader lists its peers.
		if len(node.JetStreamClusterPeers()) == len(c.Nodes) {
			return true
		}
	}
	return false
}
