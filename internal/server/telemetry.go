package server

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.opentelemetry.io/otel/trace"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/telemetry"
	"github.com/driftwindow/driftwindow/internal/telemetry/statemetrics"
)

// instruments observe a service.
type instruments struct {
	metrics http.Handler
	batches *prometheus.HistogramVec
	// flush sends the last spans.
	flush func()
}

func (svc *service) instrument(ctx context.Context) (*instruments, error) {
	tracing, flush, err := telemetry.Tracing(ctx, "driftwindow-reporter", svc.Version, svc.Log)
	if err != nil {
		return nil, err
	}
	svc.bus.Trace(tracing)

	registry := svc.metrics
	registry.MustRegister(unlessStandby{svc, statemetrics.New(statemetrics.Options{
		Store: svc.store, Bus: svc.bus, ReviewWithin: svc.ReviewWithin, Log: svc.Log,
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
	return &instruments{metrics: telemetry.Handler(registry, svc.Log), batches: batches, flush: flush}, nil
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
