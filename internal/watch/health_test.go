package watch

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func TestWhichBreaksAreGaps(t *testing.T) {
	for _, tc := range []struct {
		name             string
		role             role
		occupied, listed bool
		lasts            time.Duration
		want             string
	}{
		{"a watch that is renewed at once", managed, true, false, time.Second, ""},
		{"a watch that is renewed late", managed, true, false, 3 * time.Second, problemLate},
		{"a relist, however quick", managed, true, true, time.Millisecond, problemListed},
		{"a quick relist of a kind without resources", managed, false, true, 3 * time.Second, ""},
		{"a slow one", managed, false, true, time.Minute, problemListed},
		{"a quick relist of Events", essential, true, true, 3 * time.Second, ""},
		{"a slow relist of Events", essential, true, true, time.Minute, problemListed},
	} {
		t.Run(tc.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h, from := (&run{}).newHealth(tc.role), now()
				h.resume(t.Context())
				h.occupied = tc.occupied
				time.Sleep(time.Hour)
				broke := h.interrupt(now())
				if tc.listed {
					h.listed(now(), tc.occupied)
				}
				time.Sleep(tc.lasts)
				if v := h.statusAt(from, now()); v.until.After(broke) && len(v.gaps) == 0 {
					t.Error("coverage passes a break that is not over, and does not mention it")
				}

				h.resume(t.Context())
				v := h.statusAt(from, now())
				check(t, now(), v.until)
				var want, got []string
				if tc.want != "" {
					want = []string{fmt.Sprint(broke, tc.lasts, tc.want)}
				}
				for _, g := range v.gaps {
					got = append(got, fmt.Sprint(g.From, g.Duration(), g.problem))
				}
				check(t, want, got)
			})
		})
	}
}

func TestCoverageWaitsForAnUpdateThatIsBeingHandled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, from := (&run{}).newHealth(managed), now()
		h.resume(t.Context())
		taken := h.begin(false)
		time.Sleep(time.Minute)
		check(t, taken, h.statusAt(from, now()).until)
		h.end()
		check(t, now(), h.statusAt(from, now()).until)
	})
}
