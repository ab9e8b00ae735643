package drift_test

import (
	"net/url"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/drift"
)

func TestFilterSurvivesItsQuery(t *testing.T) {
	from := time.Date(2026, 3, 2, 9, 0, 0, 5e6, time.UTC)
	want := drift.Filter{
		From: from, To: from.Add(time.Hour), ControlPlane: "prod", Labels: []string{"a=b", "c=d"}, Owner: "x,y",
		Account: "1", Kind: "Bucket", Name: "logs", Resource: "prod/uid", Actor: "a&b=c", Control: "soc2",
		Outcomes: drift.Outcomes(), Severities: drift.Severities(), Reviews: drift.ReviewStates(),
		Search: "two words", Open: true, Overdue: true, Withdrawn: true,
	}
	got, err := drift.ParseFilter(want.Query())
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v, filter (-want +got):\n%s", err, diff)
	}
}

func TestAccessIsNoQueryParameter(t *testing.T) {
	if query := (drift.Filter{ControlPlanes: []string{"prod"}, IDs: []string{"a"}}).Query(); len(query) > 0 {
		t.Errorf("the query is %v", query)
	}
	got, err := drift.ParseFilter(url.Values{"": {"prod"}, "ControlPlanes": {"prod"}})
	if diff := cmp.Diff(drift.Filter{}, got); err != nil || diff != "" {
		t.Errorf("error %v, filter (-want +got):\n%s", err, diff)
	}
}

func TestParseFilterRefusesBadValues(t *testing.T) {
	for _, name := range []string{"from", "open"} {
		if _, err := drift.ParseFilter(url.Values{name: {"perhaps"}}); err == nil {
			t.Errorf("%s=perhaps was accepted", name)
		}
	}
}
