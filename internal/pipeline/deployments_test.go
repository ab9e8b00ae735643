package pipeline_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/pipeline"
	"github.com/driftwindow/driftwindow/internal/replay"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
)

// claimed puts a bucket's observations under a composite of its own name.
func claimed(b bucket, parts ...[]drift.Evidence) []drift.Evidence {
	evidence := slices.Concat(parts...)
	for i, e := range evidence {
		if e.Observation != nil {
			o := *e.Observation
			o.Markers = map[string]string{"crossplane.io/composite": b.Name}
			o.Controller = drift.Reference{APIVersion: "example.com/v1", Kind: "XBucket", Name: b.Name}
			evidence[i] = o.Evidence(e.Time, drift.ChannelWatch)
		}
	}
	return evidence
}

func above(at time.Duration, kind, namespace, name string, a drift.Ancestor) []drift.Evidence {
	a.Resource = drift.Resource{
		ControlPlane: "prod", APIVersion: "example.com/v1", Kind: kind, Namespace: namespace, Name: name,
		UID: kind + name,
	}
	return []drift.Evidence{a.Evidence(pipelinetest.At(at), drift.ChannelWatch)}
}

// deployed is a bucket as it is first seen, under a composite that Flux applies.
func deployed(b bucket) []drift.Evidence {
	return claimed(b, b.Seen(second, true),
		above(0, "XBucket", "", b.Name, drift.Ancestor{Role: drift.RoleComposite, Markers: map[string]string{
			"kustomize.toolkit.fluxcd.io/name": "infra", "kustomize.toolkit.fluxcd.io/namespace": "flux",
		}}))
}

func repository() []drift.Evidence {
	return above(0, "GitRepository", "flux", "infra",
		drift.Ancestor{Role: drift.RoleSource, Declared: []drift.Revision{{Repository: "git"}}})
}

// synced applies a revision that is named after its time.
func synced(at time.Duration) []drift.Evidence {
	return above(at, "Kustomization", "flux", "infra", drift.Ancestor{
		Role: drift.RoleKustomization, Source: drift.Reference{Kind: "GitRepository", Namespace: "flux", Name: "infra"},
		Applied: []drift.Sync{{Sources: []drift.Revision{{Revision: at.String()}}}},
	})
}

// deployedAt lists what had been applied at the start of each incident.
func (r *rig) deployedAt() (sources []string) {
	for _, incident := range r.list(drift.Filter{}) {
		sources = append(sources, fmt.Sprint(incident.Owner.Sources))
	}
	slices.Sort(sources)
	return sources
}

func TestASyncCorrelatesOnlyWhatItBearsOn(t *testing.T) {
	t.Parallel()
	const day = 24 * hour
	r := newRig(t)
	r.take(repository(), synced(0), synced(30*minute))
	var fleet []drift.Evidence
	for i := range 50 {
		b := bucket{Plane: "prod", Name: fmt.Sprint("bucket-", i)}
		fleet = append(fleet,
			claimed(b, deployed(b), b.Reverted(hour, 1), b.Seen(5*hour, true), b.Seen(6*hour, true))...)
	}
	r.take(fleet, watched(9*day), pipelinetest.Read(0, 9*day))
	expect.Alike(t, "revisions", slices.Repeat([]string{"[{git  30m0s}]"}, 50), r.deployedAt())

	before := r.list(drift.Filter{})
	_, unrelated := r.cost(above(7*hour, "GitRepository", "flux", "other", drift.Ancestor{Role: drift.RoleSource}))
	if _, read := r.cost(synced(7 * hour)); read > 2*unrelated {
		t.Errorf("a sync read %d bytes, and news of nobody's repository %d", read, unrelated)
	}
	expect.Alike(t, "incidents after a sync", before, r.list(drift.Filter{}))

	// A late one revises incidents that are behind their snapshots, also after a restart.
	r.restart()
	r.take(synced(40 * minute))
	expect.Alike(t, "revisions after a late sync", slices.Repeat([]string{"[{git  40m0s}]"}, 50), r.deployedAt())

	// A new incident reads the last sync, not those since the snapshot.
	drifts := func(name string, at time.Duration) int64 {
		b := bucket{Plane: "prod", Name: name}
		_, read := r.cost(claimed(b, b.Reverted(at, 2)))
		return read
	}
	young := drifts("bucket-0", 8*hour)
	var syncs []drift.Evidence
	for at := 9 * hour; at < 4*day; at += 5 * minute {
		syncs = append(syncs, synced(at)...)
	}
	r.take(syncs, synced(4*day))
	if old := drifts("bucket-1", 8*day); old > 2*young {
		t.Errorf("an incident read %d bytes after %d more syncs, and %d before", old, len(syncs), young)
	}

	// Retention keeps the states that held when the remaining incidents began, and not the syncs between.
	open := bucket{Plane: "prod", Name: "bucket-2"}
	r.take(open.Opened(day + minute))
	r.expire(7 * day)
	r.sound("after expiry")
	expect.OK(t, r.pipeline.Recorrelate(t.Context(), func(pipeline.Progress) {}))
	expect.Alike(t, "revisions after expiry", []string{"[{git  24h0m0s}]", "[{git  96h0m0s}]"}, r.deployedAt())
	if facts, _, err := r.store.Size(t.Context()); err != nil || facts > len(fleet) {
		t.Errorf("%d facts are left, with the error %v: want the syncs gone", facts, err)
	}
}

func TestOwnersDoNotDependOnOrder(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var batches [][]drift.Evidence
	for _, name := range []string{"one", "two", "three"} {
		b := bucket{Plane: "prod", Name: name}
		batches = append(batches, deployed(b)[:1], deployed(b)[1:],
			claimed(b, b.Reverted(hour, 1), b.Reverted(5*hour, 2)))
	}
	batches = append(batches, repository(), synced(0), synced(2*hour), synced(6*hour), watched(7*hour))
	rand.New(rand.NewPCG(8, 2)).Shuffle(len(batches), func(i, j int) {
		batches[i], batches[j] = batches[j], batches[i]
	})
	for _, batch := range batches {
		r.take(batch)
	}
	expect.Alike(t, "revisions", slices.Concat(slices.Repeat([]string{"[{git  0s}]"}, 3),
		slices.Repeat([]string{"[{git  2h0m0s}]"}, 3)), r.deployedAt())
	expect.Alike(t, "incidents", pipelinetest.Plain(replay.All(r.rules, r.evidence, time.Time{}).Incidents),
		pipelinetest.Plain(r.list(drift.Filter{})))
}
