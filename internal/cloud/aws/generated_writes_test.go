package aws

import (
	"testing"

	"github.com/driftwindow/driftwindow/internal/drift"
)

func TestACallThatSetsASecretNamesIt(t *testing.T) {
	o := drift.Observation{
		Resource:     drift.Resource{APIVersion: "redshift.aws.upbound.io/v1beta1", Kind: "Cluster"},
		ExternalName: "reports", ForProvider: `{"masterPasswordSecretRef":{"name":"reports"}}`,
		AtProvider: `{"id":"reports"}`,
	}
	k := kindOf(load(t), o.Resource)
	effect, _ := k.Effect(drift.Call{
		Source: "redshift.amazonaws.com", Name: "ModifyCluster",
		Request: `{"clusterIdentifier":"reports","masterUserPassword":"[redacted]"}`,
	}, viewOf(k, o))
	if effect.Rest == nil || effect.Rest.Value != `{"masterPassword":"[redacted]"}` {
		t.Errorf("got %+v", effect.Rest)
	}
}
