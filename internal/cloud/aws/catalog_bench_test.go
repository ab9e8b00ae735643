package aws

import (
	"testing"
)

func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		load(b)
	}
}

func BenchmarkState(b *testing.B) {
	const fields = `"backupRetentionPeriod":7,"deletionProtection":true,"identifier":"ledger",` +
		`"instanceClass":"db.m5.large","tags":{"team":"data"}`
	o := observed(
		"Instance.rds.aws.upbound.io", "db-ABC", `{`+fields+`}`,
		`{"arn":"arn:aws:rds:eu-west-1:111122223333:db:ledger",`+fields+`}`,
	)
	k := kindOf(load(b), o.Resource)
	for b.Loop() {
		viewOf(k, o)
	}
}

// A program decodes only the services that it meets.
func BenchmarkLoadEveryService(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		load(b).generated.All()
	}
}
