package policy

import (
	"testing"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/drift"
)

func TestWhatASpecPermits(t *testing.T) {
	const minor, ceiling = `{"autoMinorVersionUpgrade":true}`, `{"maxAllocatedStorage":100}`
	const patches = `{"automaticUpgradeChannel":"patch"}`
	const resizes = `{"settings":{"diskAutoresize":true,"diskAutoresizeLimit":50}}`
	for name, c := range map[string]struct {
		spec, status  drift.JSON
		setting       string
		before, after drift.JSON
		want          bool
	}{
		"a minor upgrade":  {minor, "", "engineVersion", "15.9", `"15.10"`, true},
		"by AWS's default": {"{}", minor, "engineVersion", "15.4", "15.5", true},
		"against the spec": {`{"autoMinorVersionUpgrade":false}`, minor, "engineVersion", "15.4", "15.5", false},
		"a major upgrade":  {minor, "", "engineVersion", "15", "16.1", false},
		"a downgrade":      {minor, "", "engineVersion", "15.5", "15.4", false},
		"MySQL's minor":    {minor, "", "engineVersion", `"8.0.35"`, `"8.0.36"`, true},
		"MySQL's major":    {minor, "", "engineVersion", `"8.0"`, `"8.4.3"`, false},
		"Aurora's minor": {
			minor, "", "engineVersion", `"8.0.mysql_aurora.3.04.0"`, `"8.0.mysql_aurora.3.05.2"`, true,
		},
		"Aurora's cluster": {`{"engine":"aurora-postgresql"}`, "", "engineVersion", "15.4", "15.5", true},
		"an Aurora instance that declines": {
			`{"engine":"aurora"}`, `{"autoMinorVersionUpgrade":false}`, "engineVersion", "15.4", "15.5", false,
		},
		"a broker's major":  {minor, `{"engineType":"ActiveMQ"}`, "engineVersion", "5.17", "5.18", false},
		"a node pool":       {`{"management":{"autoUpgrade":true}}`, "", "version", `"1.29.4"`, `"1.30.1"`, true},
		"a patch of AKS":    {patches, "", "kubernetesVersion", `"1.29.4"`, `"1.29.7"`, true},
		"more than a patch": {patches, "", "kubernetesVersion", `"1.29.4"`, `"1.30.1"`, false},
		"a disk grows":      {resizes, "", "settings.diskSize", "10", "50", true},
		"past its limit":    {resizes, "", "settings.diskSize", "10", "51", false},
		"a server grows":    {`{"autoGrowEnabled":true}`, "", "storageMb", "32768", "65536", true},
		"one that may not":  {`{"autoGrowEnabled":false}`, "", "storageMb", "32768", "65536", false},
		"storage grows":     {ceiling, "", "allocatedStorage", "20", "100", true},
		"past the ceiling":  {ceiling, "", "allocatedStorage", "20", "101", false},
		"a ceiling by hand": {"{}", ceiling, "allocatedStorage", "20", "30", false},
		"another setting":   {minor, "", "publiclyAccessible", "false", "true", false},
		"a failover":        {`{"multiAz":true}`, "", "availabilityZone", `"a"`, `"b"`, true},
		"shards on demand":  {`{"streamModeDetails":[{"streamMode":"ON_DEMAND"}]}`, "", "shardCount", "4", "8", true},
		"provisioned shards": {
			`{"streamModeDetails":{"streamMode":"PROVISIONED"}}`, "", "shardCount", "4", "8", false,
		},
		"the end of support":  {`{"upgradePolicy":{"supportType":"STANDARD"}}`, "", "version", "1.29", `"1.30"`, true},
		"a value nobody saw":  {minor, "", "engineVersion", "15.4", unknown, false},
		"a warehouse upgrade": {`{"allowVersionUpgrade":true}`, "", "clusterVersion", `"1.0"`, `"2.0"`, true},
	} {
		state := catalog.PlainKind("Instance").State(drift.Observation{ForProvider: c.spec, AtProvider: c.status})
		if by := PermittedBy(drifted("rds:"+c.setting, c.before, c.after).Fields[0], state); (by != "") != c.want {
			t.Errorf("%s: permitted by %q", name, by)
		}
	}
}

func TestAPermittedChangeIsInfoUnderAnyPolicy(t *testing.T) {
	p := parse(t, "windows: {info: 1m}\nrules: [{name: all, severity: high}]")
	in := drifted("rds:engineVersion", "15.4", "15.5")
	in.Fields[0].PermittedBy = "autoMinorVersionUpgrade"
	if got := p.Assess(in); got.Severity != drift.SeverityInfo || got.Rule != RulePermitted || got.AllowedSeconds != 0 {
		t.Errorf("got %+v", got)
	}
	in.Fields = append(in.Fields, drifted("rds:port", "1", "2").Fields...)
	if got := p.Assess(in); got.Severity != drift.SeverityHigh || got.AllowedSeconds == 0 {
		t.Errorf("with another field it got %+v", got)
	}
}
