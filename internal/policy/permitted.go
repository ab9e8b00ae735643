package policy

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// PermittedBy returns the setting of the spec that lets the cloud itself move a field as it
// has moved, if there is one. The caller must know of nobody who made the change.
func PermittedBy(f drift.Field, state catalog.State) string {
	if f.DesiredUnknown || f.ObservedUnknown {
		return ""
	}
	by := ""
	for _, value := range append(slices.Clone(f.Interim), f.Observed) {
		by = permission(spec{state}, f.Setting, plain(f.Desired), plain(value))
		if by == "" {
			break
		}
	}
	return by
}

func permission(s spec, setting, before, after string) string {
	if before == "" || after == "" {
		return ""
	}
	switch setting {
	case "engineVersion", "engineVersionActual":
		if isMinorUpgrade(s.value("engine"), before, after) {
			return s.firstOn("autoMinorVersionUpgrade")
		}
	case "clusterVersion":
		if isUpgrade(before, after) {
			return s.firstOn("allowVersionUpgrade")
		}
	case "version":
		// EKS upgrades a cluster that has declined extended support, one version at a time.
		const support = "upgradePolicy.supportType"
		if s.value(support) == "STANDARD" && isNextVersion(before, after) {
			return support
		}
	case "platformVersion":
		if before == "LATEST" {
			return setting
		}
	case "allocatedStorage":
		// Only a declared ceiling: one that was set by hand permits nothing.
		const ceiling = "maxAllocatedStorage"
		if number(before) < number(after) && number(after) <= number(plain(s.Declared.Get(ceiling).JSON())) {
			return ceiling
		}
	case "shardCount":
		const mode = "streamModeDetails.streamMode"
		if s.value(mode) == "ON_DEMAND" {
			return mode
		}
	case "availabilityZone":
		return s.firstOn("multiAz", "availabilityZoneRelocationEnabled")
	}
	return ""
}

type spec struct{ catalog.State }

// value returns what is declared or else observed, which is then the cloud's default.
func (s spec) value(key catalog.Key) string {
	if s.Declared.Has(key) {
		return plain(s.Declared.Get(key).JSON())
	}
	return plain(s.Observed.Get(key).JSON())
}

func (s spec) firstOn(keys ...catalog.Key) string {
	for _, key := range keys {
		if s.value(key) == "true" {
			return string(key)
		}
	}
	return ""
}

func plain(value drift.JSON) string { return strings.Trim(string(value), `"`) }

func number(text string) float64 {
	n, _ := strconv.ParseFloat(text, 64) // zero if it is none
	return n
}

// versionOf returns the numbers of a version such as 8.0.mysql_aurora.3.05.2.
func versionOf(text string) (numbers []float64) {
	for _, digits := range regexp.MustCompile(`\d+`).FindAllString(text, -1) {
		numbers = append(numbers, number(digits))
	}
	return numbers
}

func isUpgrade(before, after string) bool {
	return slices.Compare(versionOf(before), versionOf(after)) < 0
}

func isNextVersion(before, after string) bool {
	was, is := versionOf(before), versionOf(after)
	return len(was) == 2 && slices.Equal(is, []float64{was[0], was[1] + 1})
}

// isMinorUpgrade takes the major version to be the 15 of PostgreSQL's 15.4, and the 8.0 of MySQL's 8.0.35.
func isMinorUpgrade(engine, before, after string) bool {
	was, is := versionOf(before), versionOf(after)
	major := 1
	if len(was) > 2 || len(is) > 2 || strings.Contains(engine, "mysql") || engine == "mariadb" {
		major = 2
	}
	major = min(major, len(was), len(is))
	return major > 0 && slices.Equal(was[:major], is[:major]) && isUpgrade(before, after)
}
