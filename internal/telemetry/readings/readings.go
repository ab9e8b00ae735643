// Package readings gives the reporter's metrics. They are looked up in ClickHouse
// and NATS at each scrape, which keeps them right across restarts, redeliveries
// and revisions, and the same on every replica.
package readings

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/singleflight"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/store"
	"github.com/driftwindow/driftwindow/internal/telemetry"
)

const (
	// timeout leaves time to answer within Prometheus's usual ten seconds.
	timeout = 8 * time.Second
	// A reading that takes longer than cheap is reused for restFactor times the excess.
	cheap      = 2 * time.Second
	restFactor = 10

	// recently is how far back the gauges look.
	recently = 24 * time.Hour
)

// Options say what to read.
type Options struct {
	Store *store.Store
	Bus   *bus.Bus
	// ReviewWithin is how long an incident may await its review.
	ReviewWithin time.Duration
	Log          *slog.Logger
}

// A Collector is a prometheus.Collector.
type Collector struct {
	options  Options
	readings []*reading
	flights  singleflight.Group
}

// A reading is a group of metrics that is had whole or not at all.
type reading struct {
	name string
	fill func(context.Context, *Options, *telemetry.Sheet, time.Time) error

	sheet   *telemetry.Sheet // nil after a failure
	keep    time.Time
	failing bool
}

// New returns a Collector, which reads nothing until it is scraped.
func New(o Options) *Collector {
	return &Collector{options: o, readings: []*reading{
		{name: "incidents", fill: incidents},
		{name: "reviews", fill: reviews},
		{name: "totals", fill: totals},
		{name: "sources", fill: sources},
		{name: "backlog", fill: backlog},
	}}
}

// Describe describes nothing, since a reading that fails has no metrics.
func (*Collector) Describe(chan<- *prometheus.Desc) {}

// Collect takes the readings side by side. Scrapes that overlap share them.
func (c *Collector) Collect(metrics chan<- prometheus.Metric) {
	var reading sync.WaitGroup
	for _, r := range c.readings {
		reading.Go(func() {
			shared, _, _ := c.flights.Do(r.name, func() (any, error) { return c.take(r), nil })
			sheet := shared.(*telemetry.Sheet)
			if sheet != nil {
				sheet.Collect(metrics)
			}
			var status telemetry.Sheet
			status.Gauge("driftwindow_reading_up", "Whether a group of metrics could be read.", "reading").At(r.name).
				Value = telemetry.Flag(sheet != nil)
			status.Collect(metrics)
		})
	}
	reading.Wait()
}

// take returns nil if the reading fails: zeros would say that all is well.
func (c *Collector) take(r *reading) *telemetry.Sheet {
	now := time.Now()
	if now.Before(r.keep) {
		return r.sheet
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	r.sheet = &telemetry.Sheet{}
	err := r.fill(ctx, &c.options, r.sheet, now)
	switch {
	case err == nil:
		r.keep = time.Now().Add(restFactor * (time.Since(now) - cheap))
	case !r.failing:
		c.options.Log.Warn("cannot read metrics", "reading", r.name, "error", err)
	}
	r.failing = err != nil
	if r.failing {
		r.sheet = nil
	}
	return r.sheet
}
