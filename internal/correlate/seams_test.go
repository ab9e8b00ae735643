package correlate_test

import (
	"testing"

	"github.com/driftwindow/driftwindow/internal/controller"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/toytest"
)

func TestAnotherCloudAndControllerNeedOnlyToBeListed(t *testing.T) {
	tl := newTimeline(t)
	tl.rules.Clouds = append(tl.rules.Clouds, toytest.Cloud{})
	tl.rules.Controllers = append(controller.Set{toytest.Controller{}}, tl.rules.Controllers...)
	tl.rules.ProviderPrincipals = append(tl.rules.ProviderPrincipals, "robot")
	resize := func(who string, size int) {
		call := drift.Call{
			Cloud: "toy", EventID: who, Source: "box", Name: "Resize", Request: object{"size": size}.json(),
		}
		call.Actor.Name = who
		tl.add(call.Evidence(tl.now, drift.ChannelLookup))
	}
	box := tl.ready(managed(toytest.StackGroup+"/v1", "Box", "box"), object{"size": 1}, nil)
	tl.queue()

	tl.at("5m")
	resize("oncall", 2)
	tl.at("6m").setTimeout(oncall(), "5")
	tl.at("10m")
	resize("robot", 1)
	applied := drift.Event{Resource: box.Resource, Name: "box.1", Reason: "Applied", Count: 1, First: tl.at("1h").now}
	tl.add(applied.Evidence(tl.now, drift.ChannelWatch))

	tl.at("2h").want(
		"Box size reverted from 4m55s..5m1s to 9m55s..10m1s by oncall",
		"Queue visibilityTimeoutSeconds unenforced from 6m0s..6m1s to open by oncall",
		"Box (unknown) reverted from 48m40s..1h0m0s to 59m0s..1h0m0s by awaited")
}
