package correlate_test

import (
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// server refers to a Secret. Its status repeats its spec if the provider is upjet's.
func (tl *timeline) server(apiVersion string) *live {
	l := tl.ready(managed(apiVersion, "DBCluster", "orders"), object{"region": region, "port": 5432},
		object{
			"arn": "arn:aws:rds:" + region + ":" + account + ":cluster:orders", "status": "available", "open": false,
		})
	l.spec["passwordSecretRef"] = object{"name": "orders", "key": "password"}
	tl.evidence = tl.evidence[:len(tl.evidence)-1]
	l.publish()
	return l
}

func (tl *timeline) runs(revisions string) {
	key := drift.ProviderKey{Group: "iam.aws.crossplane.io"}
	tl.add(drift.Provider{ControlPlane: plane, ProviderKey: key, Revisions: revisions}.Evidence(tl.now,
		drift.ChannelWatch))
}

func TestWhatElseExplainsAnUpdate(t *testing.T) {
	const upjet, classic = "rds.aws.upbound.io/v1beta1", "rds.aws.crossplane.io/v1alpha1"
	update := func(l *live) { l.tl.at("1h"); l.updated("a.1", 1) }
	logRead := func(tl *timeline) { tl.add(readFor(origin(), origin().Add(3*time.Hour))) }
	for name, c := range map[string]struct {
		play      func(*timeline)
		incidents int
	}{
		"a Secret, where the status would show drift": {func(tl *timeline) { update(tl.server(upjet)) }, 0},
		"a Secret, where the log has no call": {func(tl *timeline) {
			update(tl.server(classic))
			logRead(tl)
		}, 0},
		"a Secret, where the status says so": {func(tl *timeline) {
			server := tl.server(classic)
			update(server)
			tl.at("1h5m")
			server.shows("status", "resetting-master-credentials")
		}, 0},
		"not a Secret, where drift would look the same": {func(tl *timeline) { update(tl.server(classic)) }, 1},
		"not a Secret, where a declared value moved": {func(tl *timeline) {
			server := tl.server(upjet)
			update(server)
			server.shows("port", 1)
		}, 1},
		"not a Secret, where a value moved and went back": {func(tl *timeline) {
			server := tl.server(upjet)
			update(server)
			server.shows("open", true)
			tl.at("1h2s")
			server.shows("open", false)
		}, 1},

		"a new revision": {func(tl *timeline) {
			tl.runs("v1")
			role := tl.role()
			tl.at("58m").runs("v1 v2")
			update(role)
		}, 0},
		"a new revision, only once": {func(tl *timeline) {
			tl.runs("v1")
			role := tl.role()
			tl.at("58m").runs("v2")
			update(role)
			tl.at("1h10m")
			role.updated("a.1", 2)
		}, 1},
		"not the end of an old revision": {func(tl *timeline) {
			tl.runs("v1 v2")
			role := tl.role()
			tl.at("58m").runs("v2")
			update(role)
		}, 1},
		"new fields in the status": {func(tl *timeline) {
			queue := tl.queue()
			update(queue)
			queue.shows("fifoThroughputLimit", "perQueue")
		}, 0},
		"nothing, by the status and the log": {func(tl *timeline) { update(tl.queue()); logRead(tl) }, 0},
		"nothing, by the status alone":       {func(tl *timeline) { update(tl.queue()) }, 1},
		"nothing, by the log alone": {func(tl *timeline) {
			server := tl.server(classic)
			server.spec = object{"region": region, "port": 5432}
			server.publish()
			update(server)
			logRead(tl)
		}, 1},

		"a restore of etcd, in a recording": {func(tl *timeline) {
			queue := tl.queue()
			tl.at("20m")
			queue.edit("argocd-controller", "visibilityTimeoutSeconds", 120)
			queue.shows("visibilityTimeoutSeconds", 120)
			tl.at("59m")
			queue.Generation, queue.Writers, queue.spec["visibilityTimeoutSeconds"] = 1, nil, 60
			queue.shows("visibilityTimeoutSeconds", 60)
			update(queue)
			queue.shows("visibilityTimeoutSeconds", 120)
			tl.at("1h2s")
			queue.shows("visibilityTimeoutSeconds", 60)
		}, 0},
		"a restore of the object with its status": {func(tl *timeline) {
			queue := tl.at("59m").queue()
			tl.evidence, queue.Ready.Since = nil, origin()
			queue.publish()
			update(queue)
			queue.shows("visibilityTimeoutSeconds", 120)
			tl.at("1h2s")
			queue.shows("visibilityTimeoutSeconds", 60)
		}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			tl := newTimeline(t)
			c.play(tl)
			if got := briefs(tl.at("3h").report().Incidents); len(got) != c.incidents {
				t.Errorf("incidents = %q, want %d", got, c.incidents)
			}
		})
	}
}

func TestARefusedCreateIsNoDeletion(t *testing.T) {
	refused := func(t *testing.T) (*timeline, *live) {
		tl := newTimeline(t)
		queue := tl.queue()
		queue.CreateAttempt, queue.Ready = tl.at("1h").now, drift.Condition{Status: "False", Reason: "Creating"}
		queue.publish()
		tl.at("1h2s")
		queue.Async.Status, queue.AlreadyExists = "False", true
		queue.publish()
		tl.at("1h20m").want()
		queue.Async.Status, queue.AlreadyExists = "True", false
		return tl, queue
	}
	t.Run("the provider finds it again", func(t *testing.T) {
		tl, queue := refused(t)
		queue.Ready = drift.Condition{Status: "True"}
		queue.publish()
		tl.at("2h").want()
	})
	t.Run("a later attempt succeeds", func(t *testing.T) {
		tl, queue := refused(t)
		queue.publish()
		tl.at("1h21m")
		queue.Ready = drift.Condition{Status: "True"}
		queue.publish()
		tl.at("2h").want("Queue (exists) reverted from 48m40s..1h0m0s to 59m40s..1h21m0s by awaited")
	})
}
