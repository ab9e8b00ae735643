package telemetry

import (
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// A MetricSet holds the metrics of one scrape, for values that are looked up and not
// counted in memory. The zero MetricSet is empty.
type MetricSet struct {
	families []*Family
}

// A Family is a metric with all its series.
type Family struct {
	desc    *prometheus.Desc
	kind    prometheus.ValueType
	buckets []float64 // of a histogram
	series  map[string]*Series
}

// A Series is one value, or one histogram.
type Series struct {
	Value float64

	labels  []string
	count   uint64
	buckets map[float64]uint64
}

// Gauge adds a gauge.
func (s *MetricSet) Gauge(name, help string, labels ...string) *Family {
	f := &Family{
		desc: prometheus.NewDesc(name, help, labels, nil), kind: prometheus.GaugeValue, series: map[string]*Series{},
	}
	s.families = append(s.families, f)
	return f
}

// Counter adds a counter.
func (s *MetricSet) Counter(name, help string, labels ...string) *Family {
	f := s.Gauge(name, help, labels...)
	f.kind = prometheus.CounterValue
	return f
}

// Histogram adds a histogram.
func (s *MetricSet) Histogram(name, help string, buckets []float64, labels ...string) *Family {
	f := s.Gauge(name, help, labels...)
	f.buckets = buckets
	return f
}

// At returns a series, which starts at zero the first time that it is named.
func (f *Family) At(labels ...string) *Series {
	key := strings.Join(labels, "\xff")
	if f.series[key] == nil {
		f.series[key] = &Series{labels: labels, buckets: make(map[float64]uint64, len(f.buckets))}
		for _, bound := range f.buckets {
			f.series[key].buckets[bound] = 0
		}
	}
	return f.series[key]
}

// Observe adds to a histogram some values with a given sum, none above atMost.
func (s *Series) Observe(count uint64, sum, atMost float64) {
	s.count, s.Value = s.count+count, s.Value+sum
	for bound := range s.buckets {
		if atMost <= bound {
			s.buckets[bound] += count
		}
	}
}

// Collect passes every series on to a registry.
func (s *MetricSet) Collect(metrics chan<- prometheus.Metric) {
	for _, f := range s.families {
		for _, series := range f.series {
			metric, err := f.metric(series)
			if err != nil {
				metric = prometheus.NewInvalidMetric(f.desc, err)
			}
			metrics <- metric
		}
	}
}

func (f *Family) metric(s *Series) (prometheus.Metric, error) {
	if f.buckets != nil {
		return prometheus.NewConstHistogram(f.desc, s.count, s.Value, s.buckets, s.labels...)
	}
	return prometheus.NewConstMetric(f.desc, f.kind, s.Value, s.labels...)
}

// Timestamp returns a time as a metric's value, which is 0 for the zero time.
func Timestamp(t time.Time) float64 {
	if t.IsZero() {
		return 0
	}
	return float64(t.UnixMilli()) / 1000
}

// Flag returns 1 for true and 0 for false.
func Flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
