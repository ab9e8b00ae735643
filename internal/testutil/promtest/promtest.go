// Package promtest runs the real Prometheus and promtool for tests.
package promtest

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

// Program returns the path of "prometheus" or "promtool".
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(filepath.Join(os.Getenv("PROMETHEUS_BIN"), name))
	if err != nil {
		t.Fatalf("%v: run make test, or set PROMETHEUS_BIN to what `scripts/tool prometheus` prints", err)
	}
	return path
}

// Options say what a Prometheus does. It scrapes every two seconds, and evaluates every second.
type Options struct {
	// Targets are HOST:PORT by job.
	Targets map[string]string
	// Rules is a file of rules, if any.
	Rules string
}

// A Server is a Prometheus on loopback, with a client of its API.
type Server struct {
	v1.API
	URL string
}

// Start starts a Prometheus that lasts as long as the test.
func Start(t testing.TB, o Options) *Server {
	t.Helper()
	dir, address := t.TempDir(), FreeAddress(t)
	config := []byte("global: {scrape_interval: 2s, evaluation_interval: 1s}\nscrape_configs:\n")
	for job, target := range o.Targets {
		config = fmt.Appendf(config, "  - {job_name: %q, static_configs: [{targets: [%q]}]}\n", job, target)
	}
	if o.Rules != "" {
		rules, err := filepath.Abs(o.Rules)
		expect.OK(t, err)
		config = fmt.Appendf(config, "rule_files: [%q]\n", rules)
	}
	file := filepath.Join(dir, "prometheus.yaml")
	expect.OK(t, os.WriteFile(file, config, 0o600))

	cmd := exec.CommandContext(t.Context(), Program(t, "prometheus"),
		"--config.file", file, "--storage.tsdb.path", dir, "--web.listen-address", address, "--log.level", "warn")
	cmd.Stderr = t.Output()
	expect.OK(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // It is killed as the context ends.

	s := &Server{URL: "http://" + address}
	client, err := api.NewClient(api.Config{Address: s.URL})
	expect.OK(t, err)
	s.API = v1.NewAPI(client)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		if _, _, _, err := s.Query(t.Context(), "1", time.Now()); err == nil {
			return s
		} else if time.Now().After(deadline) {
			t.Fatalf("Prometheus does not answer: %v", err)
		}
	}
}

// FreeAddress returns an address on loopback that nothing listens on.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	expect.OK(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// Check fails the test unless a scrape passes promtool, and has the names, types
// and labels that a section of docs/metrics.md lists, but for some that come and go.
func Check(t testing.TB, scrape []byte, manual, section string, fleeting ...string) {
	t.Helper()
	lint := exec.CommandContext(t.Context(), Program(t, "promtool"), "check", "metrics")
	lint.Stdin = bytes.NewReader(scrape)
	if out, err := lint.CombinedOutput(); err != nil {
		t.Errorf("promtool check metrics: %v\n%s", err, out)
	}

	text, err := os.ReadFile(manual)
	expect.OK(t, err)
	_, part, _ := strings.Cut(string(text), "\n## "+section+"\n")
	part, _, _ = strings.Cut(part, "\n## ")
	documented := map[string][]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `(driftwindow_\\w+)` \\| (\\w+) \\|(.*?)\\|").
		FindAllStringSubmatch(part, -1) {
		if !slices.Contains(fleeting, row[1]) {
			documented[row[1]] = append(row[2:3:3],
				slices.Sorted(slices.Values(regexp.MustCompile(`\w+`).FindAllString(row[3], -1)))...)
		}
	}

	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(scrape))
	expect.OK(t, err)
	served := map[string][]string{}
	for name, family := range families {
		if strings.HasPrefix(name, "go_") || strings.HasPrefix(name, "process_") || slices.Contains(fleeting, name) {
			continue
		}
		served[name] = []string{strings.ToLower(family.GetType().String())}
		for _, label := range family.GetMetric()[0].GetLabel() {
			served[name] = append(served[name], label.GetName())
		}
	}
	if diff := cmp.Diff(documented, served); diff != "" {
		t.Errorf("metrics (-documented +served):\n%s", diff)
	}
}
