package recording

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/watchtest"
)

// The objects of the stories.
const (
	theInstance  = "Instance//invoices-db"
	theComposite = "XPostgres//invoices-x7k2p"
	theClaim     = "Postgres/billing/invoices"
	theApp       = "Application/argocd/billing"
	theFlux      = "Kustomization/flux-system/billing"

	inGit = `{repoURL: "https://ci:hunter2@git.example.com/infra", path: db, ` +
		`helm: {values: "password: hunter2"}}`
	trackedAlone = `annotations: {argocd.argoproj.io/tracking-id: "billing:rds.aws.upbound.io/Instance:apps/` +
		`invoices-db"}`
	trackedClaim = `annotations: {argocd.argoproj.io/tracking-id: "billing:db.example.com/Postgres:billing/invoices"}`
	fluxLabels   = `labels: {kustomize.toolkit.fluxcd.io/name: billing, ` +
		`kustomize.toolkit.fluxcd.io/namespace: flux-system}`
	helmLabel   = `labels: {app.kubernetes.io/instance: billing}`
	claimLabels = `labels: {crossplane.io/composite: invoices-x7k2p, crossplane.io/claim-name: invoices, ` +
		`crossplane.io/claim-namespace: billing}`

	instanceBody = `spec: {forProvider: {region: eu-west-1, identifier: invoices-db, backupRetentionPeriod: 7}}`
	instanceSeen = `status: {atProvider: {region: eu-west-1, identifier: invoices-db, backupRetentionPeriod: 7}, ` +
		`conditions: [{type: Ready, status: "True"}, {type: Synced, status: "True"}]}`
	shortened = `status: {atProvider: {backupRetentionPeriod: 1}}`
	declared  = `spec: {forProvider: {backupRetentionPeriod: 1}}`
)

// drifted makes an instance whose backups are found shortened after ten minutes.
func drifted(object, manager string, metadata ...string) []step {
	return []step{
		{"0s", manager, object, fmt.Sprintf(`{metadata: {%s}, %s}`, strings.Join(metadata, ", "), instanceBody)},
		{"1s", byProvider, object, instanceSeen},
		{"10m", byProvider, object, shortened},
	}
}

func composed() []step {
	return drifted(theInstance, byComposer, claimLabels, watchtest.ControlledBy("XPostgres", "invoices-x7k2p"))
}

func composite(metadata string) []step {
	return []step{
		{"-1s", byClaim, theComposite, `{metadata: {` + claimLabels + `}, spec: {days: 7, password: hunter2, ` +
			`compositionRef: {name: aws}, compositionRevisionRef: {name: aws-1}, resourceRefs: [],
			claimRef: {apiVersion: db.example.com/v1, kind: Postgres, namespace: billing, name: invoices}}}`},
		{"-1s", byClaim, theComposite, `metadata: {` + metadata + `}`},
	}
}

func claim() []step {
	return []step{{"-2s", byArgo, theClaim, `{metadata: {` + trackedClaim + `}, spec: {days: 7, size: small, ` +
		`compositionRef: {name: aws},
		resourceRef: {apiVersion: db.example.com/v1, kind: XPostgres, name: invoices-x7k2p}}}`}}
}

// passedDown is an edit of the claim in the fifteenth minute, and its way to the instance.
func passedDown(manager, patch string) []step {
	return []step{
		{"15m1s", manager, theClaim, patch},
		{"15m4s", byClaim, theComposite, `spec: {days: 1}`},
		{"15m9s", byComposer, theInstance, declared},
	}
}

func historyOf(minute, revision string) string {
	return fmt.Sprintf(`{revision: %s, source: %s, deployStartedAt: @%s0s, deployedAt: @%s3s}`,
		revision, inGit, minute, minute)
}

// started is the beginning of a sync at a whole minute, which says no revision yet.
func started(minute string) []step {
	return []step{{
		minute + "0s", byArgo, theApp,
		`status: {operationState: {phase: Running, startedAt: @` + minute + `0s, finishedAt: null, syncResult: null}}`,
	}}
}

func ended(minute, phase, revision string) []step {
	return []step{{
		minute + "3s", byArgo, theApp,
		fmt.Sprintf(`status: {operationState: {phase: %s, finishedAt: @%s3s, syncResult: {revision: %s, source: %s}}}`,
			phase, minute, revision, inGit),
	}}
}

// synced is a sync of three seconds.
func synced(minute, revision string) []step {
	return slices.Concat(started(minute), []step{
		{minute + "3s", byArgo, theApp, `status: {history: [` + historyOf(minute, revision) + `]}`},
	}, ended(minute, "Succeeded", revision))
}

func application(object string) []step {
	return []step{{
		"-1m", byArgo, object,
		`{spec: {source: ` + inGit + `}, status: {controllerNamespace: argocd, sync: {revision: compared}, history: [` +
			historyOf("-2m", "r1") + `]}}`,
	}}
}

func kustomization(sourceKind, url string) []step {
	return []step{
		{"-1m", byFlux, sourceKind + "/flux-system/infra", `spec: {url: "` + url + `", secretRef: {name: hunter2}}`},
		{"-1m", byFlux, theFlux, `{spec: {path: ./db, sourceRef: {kind: ` + sourceKind + `, name: infra}, ` +
			`postBuild: {substitute: {key: hunter2}}},
			status: {lastAppliedRevision: "main@sha1:r1", lastAttemptedRevision: "main@sha1:r1"}}`},
	}
}

func reconciled(minute, revision string) []step {
	return []step{
		{minute + "0s", byFlux, theFlux, `status: {lastAttemptedRevision: "main@sha1:` + revision + `"}`},
		{minute + "3s", byFlux, theFlux, `status: {lastAppliedRevision: "main@sha1:` + revision + `"}`},
	}
}

// The owners that the stories have in common.
const (
	ofClaim   = "XPostgres/invoices-x7k2p Postgres/billing/invoices"
	ofApp     = "Application/argocd/billing [https://git.example.com/infra db r1]"
	ofFlux    = "Kustomization/flux-system/billing [ssh://git@git.example.com/infra ./db main@sha1:r1]"
	ofGitRepo = "ssh://git@git.example.com/infra"
)

type ownerCase struct {
	story [][]step
	want  string
}

func checkOwners(t *testing.T, outcome string, cases map[string]ownerCase) {
	t.Helper()
	rules := watchtest.Rules()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			evidence, want := evidenceIn(t, recorded(t, slices.Concat(c.story...))), outcome+": "+c.want
			check(t, want, ownerIn(rules, evidence))
			if text, _ := json.Marshal(evidence); strings.Contains(string(text), "hunter2") {
				t.Errorf("a secret was kept: %s", text)
			}
			// The same, as a collector would report it, twice and backwards.
			for i := range evidence {
				evidence[i].Origin.Channel = drift.ChannelWatch
			}
			slices.Reverse(evidence)
			check(t, want, ownerIn(rules, slices.Concat(evidence, evidence)))
		})
	}
}

func TestOwners(t *testing.T) {
	t.Parallel()
	tracked, app := drifted(theInstance, byArgo, trackedAlone), application(theApp)
	lists := func(name string) []step {
		return []step{{
			"-1m", byArgo, theApp,
			`status: {resources: [{group: rds.aws.upbound.io, kind: Instance, name: ` + name + `}]}`,
		}}
	}
	nested := drifted(theInstance, byComposer, claimLabels, watchtest.ControlledBy("XInstance", "inner"))
	inner := []step{{
		"-1s", byComposer, "XInstance//inner",
		`{metadata: {` + claimLabels + `, ` + watchtest.ControlledBy("XPostgres",
			"invoices-x7k2p") + `}, spec: {resourceRefs: []}}`,
	}}
	modern := func(namespace, metadata string) []step {
		return []step{{
			"-1s", byFlux, "Postgres/" + namespace + "/invoices",
			`{metadata: {` + metadata + `}, spec: {forProvider: {}, crossplane: {resourceRefs: []}}}`,
		}}
	}
	inBilling := drifted("Instance/billing/invoices-db", byComposer, `labels: {crossplane.io/composite: invoices}`,
		watchtest.ControlledBy("Postgres", "invoices"))
	// The collector is away from the fifth minute to the twentieth.
	away := func(object, patch string) []step {
		return []step{{"5m", "unseen", object, patch}, {"20m", byArgo, object, "{}"}}
	}
	checkOwners(t, "pending", map[string]ownerCase{
		"nothing above": {[][]step{drifted(theInstance, byKubectl)}, ""},
		"a controller of another ilk": {
			[][]step{drifted(theInstance, "operator", watchtest.ControlledBy("Stack", "db"))}, "",
		},
		"a claim by its labels alone": {
			[][]step{composed()}, "claim:billing/invoices XPostgres/invoices-x7k2p billing/invoices",
		},
		"nested, by labels alone": {
			[][]step{nested}, "claim:billing/invoices invoices-x7k2p billing/invoices",
		},
		"nested": {
			[][]step{nested, inner, composite("")}, "claim:billing/invoices " + ofClaim,
		},
		"nested, the middle unread": {
			[][]step{nested, composite("")}, "claim:billing/invoices " + ofClaim,
		},
		"nested, only the claim read": {
			[][]step{nested, claim(), app}, "argocd:billing " + ofClaim + " " + ofApp,
		},
		"a claim from Argo CD": {
			[][]step{composed(), composite(""), claim(), app}, "argocd:billing " + ofClaim + " " + ofApp,
		},
		"the claim's tracking ID on its composite": {
			[][]step{composed(), composite(trackedClaim), app}, "argocd:billing " + ofClaim + " " + ofApp,
		},
		"v2, by labels alone": {
			[][]step{inBilling}, "composite:billing/invoices Postgres/billing/invoices",
		},
		"v2, with a namesake in another namespace": {
			[][]step{inBilling, modern("shop", fluxLabels), modern("billing", "")},
			"composite:billing/invoices Postgres/billing/invoices",
		},
		"v2 from Flux": {
			[][]step{inBilling, modern("billing", fluxLabels), kustomization("GitRepository", ofGitRepo)},
			"flux:flux-system/billing Postgres/billing/invoices " + ofFlux,
		},
		"v2, a cluster-scoped root": {
			[][]step{inBilling, {{"-1s", byFlux, "Postgres//invoices", `spec: {crossplane: {}}`}}},
			"composite:invoices Postgres/invoices",
		},

		"a tracking ID alone":           {[][]step{tracked}, "argocd:billing Application/billing"},
		"a tracking ID that was copied": {[][]step{drifted(theInstance, byKubectl, trackedClaim), app}, ""},
		"annotation and label": {
			[][]step{
				drifted(theInstance, byArgo, trackedAlone, `labels: {app.kubernetes.io/instance: cut-short}`), app,
			}, "argocd:billing " + ofApp,
		},
		"Argo CD's own label": {
			[][]step{drifted(theInstance, "old", `labels: {argocd.argoproj.io/instance: billing}`), app},
			"argocd:billing " + ofApp,
		},
		"Helm's label": {[][]step{drifted(theInstance, "helm", helmLabel), app}, ""},
		"the label, written by Argo CD": {
			[][]step{drifted(theInstance, byArgo, helmLabel)}, "argocd:billing Application/billing",
		},
		"the label, and listed": {
			[][]step{drifted(theInstance, "old", helmLabel), app, lists("invoices-db")}, "argocd:billing " + ofApp,
		},
		"the label, and not listed": {[][]step{drifted(theInstance, byArgo, helmLabel), app, lists("other")}, ""},
		"an Application in another namespace": {
			[][]step{
				drifted(theInstance, byArgo, strings.Replace(trackedAlone, "billing", "team_billing", 1)),
				application("Application/team/billing"), app, synced("5m", "r2"),
			},
			"argocd:team/billing Application/team/billing [https://git.example.com/infra db r1]",
		},
		"a namesake in another namespace": {
			[][]step{tracked, application("Application/team/billing")}, "argocd:billing Application/billing",
		},
		"several sources": {
			[][]step{
				tracked,
				{{
					"-1m", byArgo, theApp,
					`status: {history: [{revisions: [1.2.0, r1], sources: [{repoURL: charts.example.com, chart: db}, ` +
						inGit + `], deployedAt: @-1m}]}`,
				}},
			},
			"argocd:billing Application/argocd/billing [charts.example.com db 1.2.0] " +
				"[https://git.example.com/infra db r1]",
		},
		"never synced": {
			[][]step{tracked, {{"-1m", byArgo, theApp, `spec: {source: ` + inGit + `}`}}},
			"argocd:billing Application/argocd/billing [https://git.example.com/infra db ]",
		},
		"syncs before and after the start": {
			[][]step{tracked, app, synced("3m", "r0"), synced("5m", "r1"), synced("11m", "r2")},
			"argocd:billing " + ofApp,
		},
		"a sync that failed": {
			[][]step{tracked, app, started("5m"), ended("5m", "Failed", "r2")}, "argocd:billing " + ofApp,
		},
		"found later, with its history": {
			[][]step{
				tracked,
				away(theApp, `status: {history: [`+historyOf("1m", "r0")+`, `+historyOf("6m",
					"r1")+`, `+historyOf("15m", "r2")+`]}`),
			}, "argocd:billing " + ofApp,
		},
		"found later, with too short a history": {
			[][]step{
				tracked, away(theApp, `{spec: {source: `+inGit+`}, status: {history: [`+historyOf("15m", "r2")+`]}}`),
			},
			"argocd:billing Application/argocd/billing [https://git.example.com/infra db ]",
		},
		"handed to another Application later": {
			[][]step{
				tracked, app,
				{{
					"11m", byArgo, theInstance,
					`metadata: {` + strings.Replace(trackedAlone, "billing", "shop", 1) + `}`,
				}},
			}, "argocd:billing " + ofApp,
		},
		"given an owner later": {
			[][]step{
				drifted(theInstance, byKubectl), {{"11m", byArgo, theInstance, `metadata: {` + trackedAlone + `}`}},
			}, "",
		},

		"Flux's labels alone": {
			[][]step{drifted(theInstance, byFlux, fluxLabels)},
			"flux:flux-system/billing Kustomization/flux-system/billing",
		},
		"Flux from an OCIRepository": {
			[][]step{
				drifted(theInstance, byFlux, fluxLabels),
				kustomization("OCIRepository", "oci://registry.example.com/infra"), reconciled("11m", "r2"),
			},
			"flux:flux-system/billing Kustomization/flux-system/billing [oci://registry.example.com/infra ./db " +
				"main@sha1:r1]",
		},
		"moved from Argo CD to Flux": {
			[][]step{
				tracked, app, {{"5m", byFlux, theInstance, `{metadata: {` + fluxLabels + `}, ` + instanceBody + `}`}},
				kustomization("GitRepository", ofGitRepo),
			},
			"flux:flux-system/billing " + ofFlux,
		},
	})
}

func TestAdoptingRevision(t *testing.T) {
	t.Parallel()
	alone := slices.Concat(drifted(theInstance, byArgo, trackedAlone), application(theApp))
	under := slices.Concat(composed(), composite(trackedClaim), claim(), application(theApp))
	flux := slices.Concat(drifted(theInstance, byFlux, fluxLabels), kustomization("GitRepository", ofGitRepo))
	edit := func(manager string) []step { return []step{{"15m1.5s", manager, theInstance, declared}} }
	missed := func(history string) []step {
		return []step{
			{"12m", "unseen", theApp, `status: {history: [` + historyOf("-2m", "r1") + `, ` + history + `]}`},
			{"20m", byArgo, theApp, "{}"},
			{"15m1.5s", "unseen " + byArgo, theInstance, declared}, {"20m", byArgo, theInstance, "{}"},
		}
	}
	opened := []step{
		{
			"0s", byArgo, "SecurityGroup//db",
			`{metadata: {annotations: {crossplane.io/external-name: sg-0123456789abcdef0}, ` +
				`labels: {argocd.argoproj.io/instance: billing}}, spec: {forProvider: {region: eu-west-1}}}`,
		},
		{
			"1s", byProvider, "SecurityGroup//db",
			`status: {atProvider: {id: sg-0123456789abcdef0, ingress: []}, conditions: [{type: Ready, ` +
				`status: "True"}, {type: Synced, status: "True"}]}`,
		},
		{
			"10m", byProvider, "SecurityGroup//db",
			`status: {atProvider: {ingress: [{protocol: tcp, fromPort: 22, toPort: 22, cidrBlocks: [0.0.0.0/0]}]}}`,
		},
	}
	rule := func(application string) []step {
		return []step{{"15m1.5s", byArgo, "SecurityGroupIngressRule//ssh", `{metadata: {labels: {argocd.argoproj.io/` +
			`instance: ` + application + `}},
			spec: {forProvider: {region: eu-west-1, securityGroupId: sg-0123456789abcdef0, ipProtocol: tcp, ` +
			`fromPort: 22, toPort: 22, cidrIpv4: 0.0.0.0/0}}}`}}
	}
	// Crossplane v2 has no claims, and keeps its own fields under spec.crossplane.
	const theModern, inBilling = "Postgres/billing/invoices", "Instance/billing/invoices-db"
	modern := slices.Concat(drifted(inBilling, byComposer, `labels: {crossplane.io/composite: invoices}`,
		watchtest.ControlledBy("Postgres", "invoices")), application(theApp), []step{
		{
			"-2s", byArgo, theModern,
			`{metadata: {` + trackedClaim + `}, spec: {days: 7, crossplane: {compositionRef: {name: aws}}}}`,
		},
		{
			"-1s", "crossplane", theModern,
			`{metadata: {labels: {crossplane.io/composite: invoices}}, ` +
				`spec: {crossplane: {compositionRevisionRef: {name: aws-1}}}}`,
		},
		{"15m1s", byArgo, theModern, `spec: {days: 1}`},
		{
			"15m4s", "apiextensions.crossplane.io/composite", theModern,
			`spec: {crossplane: {resourceRefs: [{name: invoices-db}]}}`,
		},
		{"15m9s", byComposer, inBilling, declared},
	}, synced("15m", "r2"))
	const ofModern = "argocd:billing Postgres/billing/invoices " + ofApp
	const ofAlone, ofUnder = "argocd:billing " + ofApp, "argocd:billing " + ofClaim + " " + ofApp
	checkOwners(t, "adopted", map[string]ownerCase{
		"a sync": {
			[][]step{alone, synced("12m", "r2"), synced("15m", "r3"), edit(byArgo), synced("16m", "r4")},
			ofAlone + " adopted by r3",
		},
		"a sync that has yet to say": {[][]step{alone, synced("12m", "r2"), started("15m"), edit(byArgo)}, ofAlone},
		"a sync that then failed": {
			[][]step{alone, started("15m"), edit(byArgo), ended("15m", "Failed", "r2")}, ofAlone + " adopted by r2",
		},
		"a sync that was not seen":    {[][]step{alone, synced("12m", "r2"), edit(byArgo)}, ofAlone},
		"kubectl in the midst of one": {[][]step{alone, synced("15m", "r2"), edit(byKubectl)}, ofAlone},
		"the other tool":              {[][]step{alone, synced("15m", "r2"), edit(byFlux)}, ofAlone},
		"a sync of local files": {
			[][]step{
				alone,
				{{"14m", byArgo, theApp, `status: {operationState: {operation: {sync: {manifests: [hunter2]}}}}`}},
				synced("15m", "r2"), edit(byArgo),
			}, ofAlone,
		},
		"two syncs too close to tell": {[][]step{
			alone, synced("14m5", "r2"), {{"15m", byArgo, theApp, `status: {history: [{revision: r2, source: ` + inGit +
				`, deployStartedAt: @14m58s, deployedAt: @15m}]}`}}, synced("15m", "r3"), edit(byArgo)}, ofAlone},

		"one sync while the collector was away": {
			[][]step{alone, missed(historyOf("15m", "r2"))}, ofAlone + " adopted by r2",
		},
		"two syncs while the collector was away": {
			[][]step{alone, missed(historyOf("13m", "r2") + ", " + historyOf("15m", "r3"))}, ofAlone,
		},

		"a new rule for a group": {
			[][]step{opened, application(theApp), synced("15m", "r2"), rule("billing")}, ofAlone + " adopted by r2",
		},
		"a new rule from another Application": {
			[][]step{opened, application(theApp), synced("15m", "r2"), rule("network")}, ofAlone,
		},

		"Flux": {
			[][]step{flux, reconciled("12m", "r2"), reconciled("15m", "r3"), edit(byFlux), reconciled("16m", "r4")},
			"flux:flux-system/billing " + ofFlux + " adopted by main@sha1:r3",
		},
		"Flux, still at it": {
			[][]step{flux, reconciled("15m", "r2")[:1], edit(byFlux)},
			"flux:flux-system/billing " + ofFlux + " adopted by main@sha1:r2",
		},

		"through a composite of v2": {[][]step{modern}, ofModern + " adopted by r2"},
		"a new Composition in v2 during a sync": {
			[][]step{
				modern,
				{{"15m2s", "crossplane", theModern, `spec: {crossplane: {compositionRevisionRef: {name: aws-2}}}`}},
			}, ofModern,
		},
		"kubectl on a parameter that v1 kept for itself": {
			[][]step{modern, {{"15m2s", byKubectl, theModern, `spec: {resourceRef: {name: other}}`}}}, ofModern,
		},

		"through a claim": {
			[][]step{under, synced("15m", "r2"), passedDown(byArgo, `spec: {days: 1}`)}, ofUnder + " adopted by r2",
		},
		"kubectl on the claim": {
			[][]step{under, synced("15m", "r2"), passedDown(byKubectl, `spec: {days: 1}`)}, ofUnder,
		},
		"kubectl on the instance": {
			[][]step{under, synced("15m", "r2"), passedDown(byArgo, `spec: {size: large}`)[:1], edit(byKubectl)},
			ofUnder,
		},
		"a field that someone removed from the claim": {
			[][]step{under, synced("15m", "r2"), passedDown(byKubectl, `spec: {days: null}`)}, ofUnder,
		},
		"a sync that only labels the claim": {
			[][]step{under, synced("15m", "r2"), passedDown(byArgo, `metadata: {labels: {tier: gold}}`)}, ofUnder,
		},
		"kubectl on the claim, and then a sync": {
			[][]step{
				under, {{"14m58s", byKubectl, theClaim, `spec: {days: 1}`}}, synced("15m", "r2"),
				passedDown(byArgo, `spec: {size: large}`),
			}, ofUnder,
		},
		"a sync, and then a field removed by hand": {
			[][]step{
				under, synced("15m", "r2"), passedDown(byArgo, `spec: {size: large}`),
				{{"15m2s", byKubectl, theClaim, `spec: {days: null}`}},
			}, ofUnder,
		},
		"kubectl on the composite during a sync": {
			[][]step{
				under, synced("15m", "r2"), passedDown(byArgo, `spec: {size: large}`),
				{{"15m2s", byKubectl, theComposite, `spec: {days: 2}`}},
			}, ofUnder,
		},
		"a new Composition during a sync": {
			[][]step{
				under, synced("15m", "r2"), passedDown(byArgo, `spec: {size: large}`),
				{{"15m2s", "crossplane", theComposite, `spec: {compositionRevisionRef: {name: aws-2}}`}},
			}, ofUnder,
		},
		"a claim that may not be read": {
			[][]step{
				composed(), composite(trackedClaim), application(theApp), synced("15m", "r2"),
				passedDown(byArgo, "{}")[1:],
			}, ofUnder,
		},
	})
}

func TestOnlyChangesOfAncestorsAreReported(t *testing.T) {
	t.Parallel()
	quiet := []step{
		{
			"1m", byArgo, theApp,
			`status: {reconciledAt: @1m, sync: {revision: r2, status: OutOfSync}, health: {status: Degraded}}`,
		},
		{
			"2m", byArgo, theApp,
			`status: {operationState: {phase: Succeeded, startedAt: @2m, operation: {sync: {dryRun: true}}}}`,
		},
		{"1m", byFlux, theFlux, `status: {conditions: [{type: Ready, status: "True", lastTransitionTime: @1m}]}`},
		{"1m", byFlux, "GitRepository/flux-system/infra", `status: {artifact: {revision: r2}}`},
		{
			"1m", "crossplane", theComposite,
			`{spec: {resourceRefs: [{name: invoices-db}]}, status: {endpoint: db.example.com}}`,
		},
		{"1m", byArgo, theClaim, `metadata: {labels: {tier: gold}}`},
	}
	story := slices.Concat(application(theApp), kustomization("GitRepository", ofGitRepo), composite(""), claim())
	check(t, 5, len(evidenceIn(t, recorded(t, slices.Concat(story, quiet)))))
}
