package telemetry

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"
)

// flushTimeout is how long a receiver that is away may hold up a shutdown.
const flushTimeout = 3 * time.Second

// Tracing sets up tracing as the OTEL_ variables say. It is off unless they name
// an endpoint or the exporter. The function that it returns sends the last spans.
func Tracing(ctx context.Context, service, version string, log *slog.Logger) (trace.TracerProvider, func(), error) {
	// The SDK has no other way to report a failed export, or a bad variable.
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("tracing reports an error", "error", err) }))
	exporter, err := exporter(ctx)
	if exporter == nil || err != nil {
		return noop.NewTracerProvider(), func() {}, err
	}
	described, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", service),
			attribute.String("service.version", version)),
		resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES must look like KEY=VALUE,KEY=VALUE: %w", err)
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(described))
	return provider, func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			log.Warn("the last spans were not sent", "error", err)
		}
	}, nil
}

// exporter is nil if tracing is off. The exporters read all other variables.
func exporter(ctx context.Context) (sdktrace.SpanExporter, error) {
	setting := func(name string) string { return strings.ToLower(strings.TrimSpace(os.Getenv("OTEL_" + name))) }
	kind, endpoint := setting("TRACES_EXPORTER"),
		setting("EXPORTER_OTLP_TRACES_ENDPOINT")+setting("EXPORTER_OTLP_ENDPOINT")
	protocol := cmp.Or(setting("EXPORTER_OTLP_TRACES_PROTOCOL"), setting("EXPORTER_OTLP_PROTOCOL"), "http/protobuf")
	switch {
	case setting("SDK_DISABLED") == "true", kind == "none", kind+endpoint == "":
		return nil, nil
	case kind != "" && kind != "otlp":
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q: set it to otlp or none", kind)
	case protocol == "http/protobuf":
		return otlptracehttp.New(ctx)
	case protocol == "grpc":
		return otlptracegrpc.New(ctx)
	}
	return nil, fmt.Errorf("the OTLP protocol is %q: set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf or grpc",
		protocol)
}
