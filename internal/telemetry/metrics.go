// Package telemetry is what both programs need to be observed: a registry of
// metrics with its handler, and tracing.
package telemetry

import (
	"log/slog"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// NewRegistry returns a registry with the process's metrics and PREFIX_build_info.
func NewRegistry(prefix, version string) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	promauto.With(registry).NewGauge(prometheus.GaugeOpts{
		Name: prefix + "_build_info", Help: "The program's version.",
		ConstLabels: prometheus.Labels{"version": version},
	}).Set(1)
	return registry
}

// Handler serves a registry.
func Handler(registry *prometheus.Registry, log *slog.Logger) http.Handler {
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn), ErrorHandling: promhttp.ContinueOnError,
	})
}

// LatencyBuckets reach from 5 milliseconds to over a minute.
func LatencyBuckets() []float64 { return []float64{0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 120} }
