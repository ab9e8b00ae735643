package notify

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/driftwindow/driftwindow/internal/bus"
)

// What can become of an attempt, of a notice, and of events that were never read.
const (
	delivered = "delivered"
	failed    = "failed"
	givenUp   = "given_up"
	missed    = "missed"
)

type metrics struct {
	published, notices *prometheus.CounterVec
	lost               prometheus.Counter
	stalled            prometheus.Gauge
	failing            *prometheus.GaugeVec
}

func newMetrics(registry prometheus.Registerer, hooks []Webhook) metrics {
	with := promauto.With(registry)
	m := metrics{
		published: with.NewCounterVec(prometheus.CounterOpts{
			Name: "driftwindow_events_published_total", Help: "Revisions that this process has published on NATS.",
		}, []string{"branch"}),
		lost: with.NewCounter(prometheus.CounterOpts{
			Name: "driftwindow_events_lost_total",
			Help: "Revisions that this process could not publish, and passed over.",
		}),
		stalled: with.NewGauge(prometheus.GaugeOpts{
			Name: "driftwindow_events_failing", Help: "1 while revisions cannot be published.",
		}),
		notices: with.NewCounterVec(prometheus.CounterOpts{
			Name: "driftwindow_webhook_notices_total",
			Help: "What became of this process's attempts to notify a webhook.",
		}, []string{"webhook", "result"}),
		failing: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "driftwindow_webhook_failing",
			Help: "1 if the last attempt to notify a webhook, or to read its events, failed.",
		}, []string{"webhook"}),
	}
	m.published.WithLabelValues(string(bus.Live))
	m.published.WithLabelValues(string(bus.Historical))
	for _, hook := range hooks {
		m.failing.WithLabelValues(hook.Name)
		for _, result := range []string{delivered, failed, givenUp, missed} {
			m.notices.WithLabelValues(hook.Name, result)
		}
	}
	return m
}
