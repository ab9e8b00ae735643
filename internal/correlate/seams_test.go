package correlate_test

import (
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/catalog"
	"github.com/driftwindow/driftwindow/internal/cloud"
	"github.com/driftwindow/driftwindow/internal/controller"
	"github.com/driftwindow/driftwindow/internal/controller/crossplane"
	"github.com/driftwindow/driftwindow/internal/drift"
)

// toyCloud logs a call when it is done, up to five seconds after it began. A call's
// source is the name of the resource, and its request has the members of the spec.
type toyCloud struct{}

func (toyCloud) Name() string                                        { return "Toy" }
func (toyCloud) Digest() string                                      { return "toy" }
func (c toyCloud) Cached() cloud.Cloud                               { return c }
func (toyCloud) LogScope(drift.External) drift.Scope                 { return drift.Scope{} }
func (toyCloud) Logged(call drift.Call) bool                         { return call.Cloud == "toy" }
func (toyCloud) Handles(call drift.Call) []string                    { return []string{call.Source} }
func (toyCloud) Principal(actor drift.Actor) string                  { return actor.Name }
func (toyCloud) NormalPrincipal(name string) string                  { return name }
func (toyCloud) MatchesPrincipal(pattern string, a drift.Actor) bool { return pattern == a.Name }

func (toyCloud) Span(call drift.Evidence) drift.Span {
	return drift.Span{From: call.Time.Add(-5 * time.Second), Until: call.Time.Add(time.Second)}
}

func (toyCloud) Kind(r drift.Resource) (cloud.Kind, bool) {
	return toyKind{catalog.PlainKind(r.Kind)}, r.Group() == "toy.example.com"
}

type toyKind struct{ settings catalog.Kind }

func (k toyKind) Settings() catalog.Kind        { return k.settings }
func (toyKind) Handles(names []string) []string { return names }
func (toyKind) Owns(_, _ catalog.Identity) bool { return false }

func (toyKind) Identity(o drift.Observation) catalog.Identity {
	return catalog.Identity{Names: []string{o.Resource.Name}}
}

func (toyKind) External(o drift.Observation, _ catalog.Identity) drift.External {
	return drift.External{Service: "toy", Name: o.Resource.Name}
}

func (k toyKind) Effect(call drift.Call, view catalog.View) (effect catalog.Effect, about bool) {
	for key, value := range k.settings.State(drift.Observation{ForProvider: call.Request}).Declared.Values {
		effect.Writes = append(effect.Writes, catalog.Write{Key: key, Value: value})
	}
	return effect, call.Source == view.Identity.Names[0]
}

// toyController says "Applied" when it has finished an update, and is Crossplane in all else.
type toyController struct{ crossplane.Adapter }

func (toyController) Manages(r drift.Resource) bool { return r.Group() == "toy.example.com" }

func (toyController) Operation(e drift.Event) controller.Operation {
	if e.Reason == "Applied" {
		return controller.Updated
	}
	return controller.NoOperation
}

func TestAnotherCloudAndControllerNeedOnlyToBeListed(t *testing.T) {
	tl := newTimeline(t)
	tl.rules.Clouds = append(tl.rules.Clouds, toyCloud{})
	tl.rules.Controllers = append(controller.Set{toyController{}}, tl.rules.Controllers...)
	tl.rules.ProviderPrincipals = append(tl.rules.ProviderPrincipals, "robot")
	resize := func(who string, size int) {
		call := drift.Call{
			Cloud: "toy", EventID: who, Source: "box", Name: "Resize", Request: object{"size": size}.json(),
		}
		call.Actor.Name = who
		tl.add(call.Evidence(tl.now, drift.ChannelLookup))
	}
	box := tl.ready(managed("toy.example.com/v1", "Box", "box"), object{"size": 1}, nil)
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
