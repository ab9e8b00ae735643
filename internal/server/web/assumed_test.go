package web_test

import (
	"net/http"
	"testing"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/storetest"
)

func (r *rig) testAssumedSpec(t *testing.T) {
	assumed := lab("assumed", "archive")
	assumed.SpecAssumed = true
	expect.OK(t, storetest.AddRevisions(t.Context(), r.store, []drift.Incident{assumed}))
	const notice = "The spec of that time is assumed"
	r.ask(t, reviewer(), "/incidents/assumed", nil).expect(t, http.StatusOK, notice)
	r.ask(t, reviewer(), "/incidents/"+r.ids["invoices"], nil).expect(t, http.StatusOK, "!"+notice)
}
