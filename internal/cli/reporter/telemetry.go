package reporter

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.opentelemetry.io/otel/trace"

	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/telemetry"
	"github.com/driftwindow/driftwindow/internal/telemetry/readings"
)

// TelemetryFlags say how the service measures. Tracing has the OTEL_ variables.
type TelemetryFlags struct {
	ReviewWithin time.Duration `default:"72h" placeholder:"DURATION" help:"How long an incident may await its review before the metrics call that overdue (default: ${default})."`
}

// Validate refuses a limit that no review could meet.
func (f TelemetryFlags) Validate() error {
	if f.ReviewWithin <= 0 {
		return errors.New("--review-within must be above zero, such as 72h")
	}
	return nil
}

// instruments observe a service.
type instruments struct {
	metrics http.Handler
	batches *prometheus.HistogramVec
	// flush sends the last spans.
	flush func()
}

func (f TelemetryFlags) instrument(ctx context.Context, svc *service) (*instruments, error) {
	tracing, flush, err := telemetry.Tracing(ctx, "driftwindow-reporter", cli.Version(), svc.log)
	if err != nil {
		return nil, err
	}
	svc.bus.Trace(tracing)

	registry := svc.metrics
	registry.MustRegister(unlessStandby{svc, readings.New(readings.Options{
		Store: svc.store, Bus: svc.bus, ReviewWithin: f.ReviewWithin, Log: svc.log,
	})})
	promauto.With(registry).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "driftwindow_leader", Help: "Whether this replica is the one that writes.",
	}, func() float64 {
		_, err := svc.lease.Term()
		return telemetry.Flag(err == nil)
	})
	batches := promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "driftwindow_batch_duration_seconds", Help: "Attempts by this process to store a batch of evidence.",
		Buckets: telemetry.LatencyBuckets(),
	}, []string{"result"})
	batches.WithLabelValues("stored")
	batches.WithLabelValues("failed")
	return &instruments{metrics: telemetry.Handler(registry, svc.log), batches: batches, flush: flush}, nil
}

// unlessStandby leaves what all replicas would give alike to the leader, so that
// a sum counts it once.
type unlessStandby struct {
	svc *service
	prometheus.Collector
}

func (u unlessStandby) Collect(metrics chan<- prometheus.Metric) {
	if !u.svc.anotherLeads() {
		u.Collector.Collect(metrics)
	}
}

// measure times a sink. It runs it within each batch's trace, but until ctx
// ends, so that a batch can be finished at shutdown.
func (i *instruments) measure(ctx context.Context, sink drift.Sink) drift.Sink {
	return func(traced context.Context, batch []drift.Evidence) error {
		began, result := time.Now(), "stored"
		err := sink(trace.ContextWithSpan(ctx, trace.SpanFromContext(traced)), batch)
		if err != nil {
			result = "failed"
		}
		i.batches.WithLabelValues(result).Observe(time.Since(began).Seconds())
		return err
	}
}
