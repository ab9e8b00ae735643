package collector_test

import (
	"io"
	"net/http"
	"regexp"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/testutil/awstest"
	"github.com/driftwindow/driftwindow/internal/testutil/promtest"
)

// awaitAnswer waits until what a collector serves at a path matches a pattern.
func awaitAnswer(t *testing.T, address, path, pattern string) (body []byte) {
	t.Helper()
	for deadline := time.Now().Add(
		time.Minute); !regexp.MustCompile(pattern).Match(body); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s does not match %s:\n%s", path, pattern, body)
		}
		if answer, err := http.Get("http://" + address + path); err == nil {
			body, _ = io.ReadAll(answer.Body)
			answer.Body.Close()
		}
	}
	return body
}

func TestProbesAndMetricsAnswerWhileTheReporterIsAwaited(t *testing.T) {
	awstest.New(t).Setenv()
	ops, nobody := promtest.FreeAddress(t), &listener{t: t, flag: "--data-dir=" + t.TempDir()}
	nobody.start("--no-kubernetes", "--ops-listen", ops)
	awaitAnswer(t, ops, "/healthz", "^ok")
	awaitAnswer(t, ops, "/readyz", "NATS cannot be reached")
	promtest.Check(t, awaitAnswer(t, ops, "/metrics", `nats_connected 0\n(?s:.*)source_up{.*} 0\n`),
		"../../../docs/metrics.md", "Collector")
	wantLine(t, execute(t.Context(), "run", "--control-plane=prod", "--no-kubernetes", nobody.flag, "--ops-listen",
		ops), "give a free address")
}
