package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"runtime"
	"strconv"
	"time"
)

// A quantity is a number with a unit. Two that are compared have the same unit.
type quantity struct {
	value float64
	unit  string
}

func seconds(d time.Duration) quantity { return quantity{d.Seconds(), "s"} }
func size(bytes int64) quantity        { return quantity{float64(bytes), "B"} }

func (q quantity) String() string {
	switch {
	case q.unit == "":
		return strconv.FormatFloat(q.value, 'f', -1, 64)
	case q.unit == "s" && q.value < 1:
		return digits(q.value*1e3) + " ms"
	case q.unit == "B" && q.value >= 1e6:
		return digits(q.value/1e6) + " MB"
	case q.unit == "B" && q.value >= 1e3:
		return digits(q.value/1e3) + " kB"
	}
	return digits(q.value) + " " + q.unit
}

// digits gives three significant digits, and never an exponent above 0.0001.
func digits(x float64) string {
	if x >= 100 {
		return strconv.FormatFloat(math.Round(x), 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 3, 64)
}

// A figure is a row of the table.
type figure struct {
	work string
	got  quantity
	// against names the baseline. A figure with none is judged by itself.
	against  string
	baseline quantity
	// must and aim are the most that the ratio may be or, with no baseline, the
	// figure. Zero sets no limit.
	must, aim float64
}

// judged returns what the limits apply to.
func (f figure) judged() float64 {
	if f.against == "" {
		return f.got.value
	}
	return f.got.value / f.baseline.value
}

func (f figure) missed() bool { return f.must > 0 && !(f.judged() <= f.must) } // NaN misses

func (f figure) verdict() string {
	switch {
	case f.missed():
		return "MISSED"
	case f.aim > 0 && f.judged() <= f.aim:
		return "aim reached"
	case f.must > 0:
		return "holds"
	case f.aim > 0:
		return "short of the aim"
	}
	return ""
}

func (f figure) limit(most float64) string {
	switch {
	case most == 0:
		return ""
	case f.against == "":
		return quantity{most, f.got.unit}.String()
	}
	return digits(most)
}

// printHeading begins a table in Markdown, as docs/performance.md has it.
func (b *bench) printHeading() {
	cpus, _ := os.ReadFile("/proc/cpuinfo")
	ram, _ := os.ReadFile("/proc/meminfo")
	fmt.Fprintf(b.out, "%d cores of %s, %.0f GiB, %s/%s, %s\n",
		runtime.GOMAXPROCS(0), cmp.Or(property(cpus, "model name"), "an unnamed processor"),
		float64(kilobytes(ram, "MemTotal"))/(1<<30), runtime.GOOS, runtime.GOARCH, runtime.Version())
	if b.scale != 1 {
		fmt.Fprintf(b.out, "A trial at %g of the full sizes: a miss does not fail it.\n", b.scale)
	}
	fmt.Fprint(b.out,
		"\n| Part | Work | Figure | Baseline | Ratio | Must | Aim | Result |\n|---|---|---|---|---|---|---|---|\n")
}

// report prints a figure.
func (b *bench) report(f figure) {
	var baseline, ratio string
	if f.against != "" {
		baseline, ratio = fmt.Sprintf("%s: %s", f.against, f.baseline), digits(f.judged())
	}
	fmt.Fprintf(b.out, "| %s | %s | %s | %s | %s | %s | %s | %s |\n",
		b.part, f.work, f.got, baseline, ratio, f.limit(f.must), f.limit(f.aim), f.verdict())
	if f.missed() && b.scale >= 1 {
		b.failures = append(b.failures,
			fmt.Errorf("%s: %s is at %s, and must be at most %s", b.part, f.work, f.limit(f.judged()), f.limit(f.must)))
	}
}
