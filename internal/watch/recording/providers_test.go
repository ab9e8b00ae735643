package recording

import (
	"fmt"
	"testing"
	"time"
)

func TestARecordingGivesEachChangeToAProvider(t *testing.T) {
	owner := func(revision string) string {
		return `{"apiVersion":"pkg.crossplane.io/v1","kind":"ProviderRevision","name":"` + revision + `"}`
	}
	deployment := func(revision, poll string) string {
		return fmt.Sprintf(`{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":%q,"ownerReferences":[%s]},`+
			`"spec":{"template":{"spec":{"containers":[{"name":"package-runtime","args":["--poll=%s"]}]}}}}`, revision,
			owner(revision), poll)
	}
	crd := `{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition",` +
		`"metadata":{"name":"widgets.example.com",` +
		`"ownerReferences":[` + owner("old") + "," + owner("new") +
		`]},"spec":{"group":"example.com","names":{"categories":["managed"]}}}`
	// One kind follows the other, as when their files are joined.
	text := revert() + timed("09:00:00.3", "ADDED", deployment("old", "1h")) + timed("09:01:00", "ADDED",
		deployment("new", "1m")) +
		timed("09:02:00", "DELETED", deployment("old", "1h")) + timed("09:00:00.2", "ADDED", crd)
	var got []string
	for _, e := range mustRead(t, text) {
		if e.Provider != nil {
			got = append(got, fmt.Sprint(e.Time.Format(time.TimeOnly), " ", e.Provider.PollSeconds, " ",
				e.Provider.Revisions))
		}
	}
	check(t, []string{"09:00:00 3600 old", "09:01:00 3600 new old", "09:02:00 60 new"}, got)
}
