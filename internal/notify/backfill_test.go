package notify

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/store"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

func backfill(parts ...[]drift.Evidence) []drift.Evidence {
	evidence := slices.Concat(parts...)
	for i := range evidence {
		evidence[i].Origin.Backfill = true
	}
	return evidence
}

// edited changes an observation, and so its ID.
func edited(seen []drift.Evidence, edit func(*drift.Observation)) []drift.Evidence {
	o := *seen[0].Observation
	edit(&o)
	return []drift.Evidence{o.Evidence(seen[0].Time, drift.ChannelWatch)}
}

// listed is the first observation of an EC2 resource, in a control plane that is new.
func (r *rig) listed(kind, name, spec, status string) []drift.Evidence {
	return edited(pipelinetest.Bucket{Plane: "new", Name: name}.Seen(9*time.Hour, true), func(o *drift.Observation) {
		o.Resource.APIVersion, o.Resource.Kind, o.Listed = "ec2.aws.upbound.io/v1beta1", kind, true
		o.ForProvider, o.AtProvider = drift.JSON(spec), drift.JSON(status)
	})
}

func (r *rig) openGroup(name, id string) []drift.Evidence {
	return r.listed("SecurityGroup", name, `{"region":"eu-west-1"}`,
		`{"id":"`+id+`","ingress":[{"cidrBlocks":["0.0.0.0/0"],"fromPort":22,"protocol":"tcp","toPort":22}]}`)
}

func (r *rig) sshRule(group string) []drift.Evidence {
	rule := `{"cidrIpv4":"0.0.0.0/0","fromPort":22,"ipProtocol":"tcp","securityGroupId":"` + group + `","toPort":22}`
	return r.listed("SecurityGroupIngressRule", "ssh", rule, rule)
}

// Each bucket was opened and reverted long ago, and opened again. The watch begins later.
func (r *rig) backfilled(t *testing.T) {
	hook := r.receiver("hook", `resource.name.startsWith("past-")`)
	r.start(hook.Webhook)
	past := func(name string) []drift.Evidence {
		b := named(name)
		return backfill(b.Opened(time.Hour), b.Closed(time.Hour+time.Minute), b.Opened(2*time.Hour))
	}

	// The watch shows the drift, and the backfill then dates it.
	r.take(named("past-dated").Seen(r.soon, false))
	r.take(past("past-dated"))

	// Only the backfill finds it, since the pause keeps the status from showing it.
	r.take(edited(named("past-paused").Seen(r.soon, true), func(o *drift.Observation) { o.Paused = true }))
	r.take(past("past-paused"))

	// An import finds it, and a watch shows it later, more than once.
	r.take(imported(named("past-imported").Seen(r.soon, false)), past("past-imported"))
	r.take(imported(named("past-unwatched").Seen(r.soon, false)), past("past-unwatched"))
	r.take(named("past-imported").Seen(r.soon+time.Minute, false))
	r.take(named("past-imported").Seen(r.soon+2*time.Minute, false))

	// All of this one's windows are closed.
	r.take(named("past-closed").Seen(r.soon, true))
	r.take(past("past-closed"), backfill(named("past-closed").Closed(3*time.Hour)))

	// What nothing declares waits until the watch has listed the parts, which its first heartbeat says.
	r.take(r.openGroup("past-declared", "sg-0aaa1111"), r.openGroup("past-undeclared", "sg-0bbb2222"))
	r.take(r.sshRule("sg-0aaa1111"))
	r.take(pipelinetest.Watched("new", 9*time.Hour+time.Second, 9*time.Hour+2*time.Second))

	r.take(r.opened("past-last"))
	r.hears(hook, "found past-dated", "found past-paused", "found past-imported", "found past-undeclared",
		"found past-last")

	// The alerts count those that are not historical, from when they were found.
	var alerting []string
	always := drift.Span{From: pipelinetest.At(0), Until: time.Now()}
	expect.OK(t, r.Store.EachRecent(t.Context(), always, func(in store.IncidentSummary) error {
		_, name, ours := strings.Cut(in.Resource, "uid-past-")
		if ours && !in.Historical && in.Found != nil {
			alerting = append(alerting, name)
		}
		return nil
	}))
	slices.Sort(alerting)
	expect.Alike(t, "incidents that raise alerts", []string{"dated", "imported", "last", "paused", "undeclared"},
		alerting)
}
