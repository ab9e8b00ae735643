package policy

import (
	"cmp"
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

// permission returns the setting that permits one move, or nothing.
func permission(s spec, setting, before, after string) string {
	if before == "" || after == "" {
		return ""
	}
	switch setting {
	case "engineVersion", "engineVersionActual":
		if isMinorUpgrade(cmp.Or(s.value("engine"), s.value("engineType")), before, after) && s.takesMinorUpgrades() {
			return minorUpgrades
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
		if isUpgrade(before, after) {
			return s.firstOn("management.autoUpgrade") // of a GKE node pool
		}
	case "kubernetesVersion":
		const channel = "automaticUpgradeChannel" // of AKS
		if channelPermits(s.value(channel), before, after) {
			return channel
		}
	case "allocatedStorage":
		// Only a declared ceiling: one that was set by hand permits nothing.
		const ceiling = "maxAllocatedStorage"
		if number(before) < number(after) && number(after) <= number(plain(s.Declared.Get(ceiling).JSON())) {
			return ceiling
		}
	case "settings.diskSize": // of Cloud SQL, where a limit of zero is none
		limit := number(s.value("settings.diskAutoresizeLimit"))
		if number(before) < number(after) && (limit == 0 || number(after) <= limit) {
			return s.firstOn("settings.diskAutoresize")
		}
	case "storageMb", "storage.sizeGb": // of Azure's database servers
		if number(before) < number(after) {
			return s.firstOn("autoGrowEnabled", "storage.autoGrowEnabled")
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

const minorUpgrades = "autoMinorVersionUpgrade"

type spec struct{ catalog.State }

// takesMinorUpgrades reports whether AWS may upgrade the engine. A cluster of Aurora, DocumentDB
// or Neptune has no such setting: its instances have, and it is on by default.
func (s spec) takesMinorUpgrades() bool {
	if s.Declared.Has(minorUpgrades) || s.Observed.Has(minorUpgrades) {
		return s.value(minorUpgrades) == "true"
	}
	engine := s.value("engine")
	return strings.HasPrefix(engine, "aurora") || engine == "docdb" || engine == "neptune"
}

func channelPermits(channel, before, after string) bool {
	if channel == "patch" {
		return isUpgradeWithin(2, before, after)
	}
	return (channel == "stable" || channel == "rapid") && isUpgrade(before, after)
}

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
	engine = strings.ToLower(engine)
	long := len(versionOf(before)) > 2 || len(versionOf(after)) > 2
	if long || strings.Contains(engine, "mysql") || engine == "mariadb" || strings.HasSuffix(engine, "mq") {
		return isUpgradeWithin(2, before, after)
	}
	return isUpgradeWithin(1, before, after)
}

// isUpgradeWithin reports whether a version is later than another, with the same first numbers.
func isUpgradeWithin(same int, before, after string) bool {
	was, is := versionOf(before), versionOf(after)
	same = min(same, len(was), len(is))
	return same > 0 && slices.Equal(was[:same], is[:same]) && isUpgrade(before, after)
}
