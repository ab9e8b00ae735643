package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

// resting returns the memory of a program that has had nothing to do for a while.
func (d daemon) resting() (memory, error) {
	time.Sleep(3 * time.Second)
	return memoryOf(d.cmd.Process.Pid)
}

// A watching is a collector of a cluster, and a reporter of its own.
type watching struct {
	reporter  *server
	collector daemon
	ops       string
}

func (b *bench) watch(ctx context.Context, c *mockCluster, name string) (w *watching, err error) {
	w = &watching{}
	w.reporter, err = b.serve(ctx, name)
	if err != nil {
		return nil, err
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err == nil {
		w.ops = free.Addr().String()
		free.Close()
		w.collector, err = launch(ctx,
			b.command(ctx, "collector", "run", "--control-plane", "bench", "--data-dir", w.reporter.dataDir,
				"--kubeconfig", c.kubeconfig, "--no-lookup-events", "--ops-listen", w.ops))
	}
	if err != nil {
		w.reporter.stop()
		return nil, err
	}
	return w, nil
}

func (w *watching) stop() {
	w.collector.stop()
	w.reporter.stop()
}

// published waits until the collector is ready and NATS has so many observations.
func (w *watching) published(ctx context.Context, observations int) error {
	return w.collector.until(ctx, time.Second, func() error {
		if _, err := w.get(ctx, "/readyz"); err != nil {
			return err
		}
		metrics, err := w.get(ctx, "/metrics")
		if n := total(metrics, "driftwindow_collector_evidence_published_total", `"observation"`); err == nil &&
			n < observations {
			err = fmt.Errorf("the collector has published %d of %d observations", n, observations)
		}
		return err
	})
}

func (w *watching) get(ctx context.Context, path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+w.ops+path, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the collector's %s answers %s: %s", path, response.Status, body)
	}
	return body, err
}

// total adds up the series of a metric whose labels contain a text.
func total(metrics []byte, name, label string) int {
	var sum float64
	for line := range strings.Lines(string(metrics)) {
		if labels, value, _ := strings.Cut(line, "} "); strings.HasPrefix(labels, name+"{") &&
			strings.Contains(labels, label) {
			var n float64
			_, _ = fmt.Sscan(value, &n)
			sum += n
		}
	}
	return int(sum)
}
