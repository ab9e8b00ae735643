package collector_test

import (
	"strings"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/testutil/awstest"
)

func TestDoctorFindsSelectorsThatLeaveOutWrites(t *testing.T) {
	aws, l := awstest.New(t), listen(t)
	aws.Setenv()
	aws.Deliver(awstest.Log{Delivered: time.Now(), Suffix: "a"}, "write")
	doctor := func(code int, finding string) {
		t.Helper()
		got := execute(t.Context(), "doctor", "--no-kubernetes", l.flag, "--trail=s3://"+awstest.Bucket)
		if got.code != code || !strings.Contains(got.out, finding) {
			t.Errorf("got %+v, want the exit code %d and %q", got, code, finding)
		}
	}
	doctor(0, "event selectors cannot be read")
	aws.SetTrails(awstest.Trail{Name: "audit", Selectors: `{"EventSelectors":[{"ReadWriteType":"ReadOnly"}]}`})
	doctor(1, "the event selectors of the trail audit leave out management writes; make the trail log")
}
