package telemetry_test

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	otlp "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc"

	"github.com/driftwindow/driftwindow/internal/telemetry"
)

// A receiver passes on each export as text, in which the names can be found.
type receiver struct {
	otlp.UnimplementedTraceServiceServer
	exports chan string
}

func (r receiver) Export(
	_ context.Context, export *otlp.ExportTraceServiceRequest,
) (*otlp.ExportTraceServiceResponse, error) {
	r.exports <- export.String()
	return &otlp.ExportTraceServiceResponse{}, nil
}

func (r receiver) ServeHTTP(_ http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	r.exports <- string(body)
}

func TestTracingFollowsTheVariables(t *testing.T) {
	r := receiver{exports: make(chan string, 16)}
	web := httptest.NewServer(r)
	defer web.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	rpc := grpc.NewServer()
	otlp.RegisterTraceServiceServer(rpc, r)
	go func() { _ = rpc.Serve(listener) }()
	defer rpc.Stop()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}

	endpoint := "EXPORTER_OTLP_ENDPOINT=" + web.URL
	for name, c := range map[string]struct{ variables, service, refusal string }{
		"off without them":      {},
		"off with a name alone": {variables: "SERVICE_NAME=mine"},
		"disabled":              {variables: endpoint + " SDK_DISABLED=TRUE"},
		"no exporter":           {variables: endpoint + " TRACES_EXPORTER=none"},
		"nothing is sampled":    {variables: endpoint + " TRACES_SAMPLER=always_off"},
		"an endpoint":           {variables: endpoint, service: "driftwindow-test"},
		"an endpoint for traces": {
			variables: "EXPORTER_OTLP_TRACES_ENDPOINT=" + web.URL + "/v1/traces SERVICE_NAME=mine", service: "mine",
		},
		"gRPC": {
			variables: "EXPORTER_OTLP_PROTOCOL=grpc EXPORTER_OTLP_ENDPOINT=http://" + listener.Addr().String(),
			service:   "driftwindow-test",
		},
		"an unknown exporter": {variables: "TRACES_EXPORTER=zipkin", refusal: "otlp or none"},
		"an unknown protocol": {
			variables: endpoint + " EXPORTER_OTLP_PROTOCOL=udp", refusal: "http/protobuf or grpc",
		},
	} {
		t.Run(name, func(t *testing.T) {
			for variable := range strings.FieldsSeq(c.variables) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv("OTEL_"+name, value)
			}
			provider, flush, err := telemetry.Tracing(t.Context(), "driftwindow-test", "v1",
				slog.New(slog.DiscardHandler))
			if err != nil || c.refusal != "" {
				if err == nil || c.refusal == "" || !strings.Contains(err.Error(), c.refusal) {
					t.Errorf("the error is %v, want %q", err, c.refusal)
				}
				return
			}
			defer flush()
			_, span := provider.Tracer("test").Start(t.Context(), "work")
			if on := c.service != ""; span.IsRecording() != on {
				t.Fatalf("recording is %t, want %t", !on, on)
			}
			span.End()
			if c.service != "" {
				flush()
				if len(r.exports) != 1 || !strings.Contains(<-r.exports, c.service) {
					t.Errorf("want one export from %s", c.service)
				}
			}
		})
	}
}
