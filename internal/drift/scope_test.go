package drift_test

import (
	"testing"

	"github.com/driftwindow/driftwindow/internal/drift"
)

func TestScopeMatching(t *testing.T) {
	trail := func(account, region string) drift.Scope {
		return drift.Scope{Source: drift.SourceCloudTrail, Account: account, Region: region}
	}
	watch := func(plane, kind string) drift.Scope {
		return drift.Scope{Source: drift.SourceKubernetes, ControlPlane: plane, GroupKind: kind}
	}
	for name, c := range map[string]struct {
		a, b                       drift.Scope
		mayEqual, overlaps, serves bool
	}{
		"the same place":        {trail("1", "eu"), trail("1", "eu"), true, true, true},
		"another region":        {trail("1", "eu"), trail("1", "us"), false, false, false},
		"an unknown account":    {trail("1", "eu"), trail("", "eu"), true, true, true},
		"an unknown source":     {trail("", "eu"), trail("1", "eu"), true, true, false},
		"a plane and its kind":  {watch("prod", ""), watch("prod", "Bucket"), false, true, true},
		"another kind":          {watch("prod", "Queue"), watch("prod", "Bucket"), false, false, true},
		"another control plane": {watch("prod", ""), watch("", ""), false, false, true},
		"another source":        {watch("", ""), trail("1", ""), false, false, false},
	} {
		got := [3]bool{c.a.MayEqual(c.b), c.a.Overlaps(c.b), c.a.Serves(c.b)}
		if want := [3]bool{c.mayEqual, c.overlaps, c.serves}; got != want {
			t.Errorf("%s: MayEqual, Overlaps and Serves are %v, not %v", name, got, want)
		}
	}
}
