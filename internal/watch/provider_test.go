package watch

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/testutil/kubetest"
)

const (
	podRole        = "arn:aws:iam::111111111111:role/pod"
	templateRole   = "arn:aws:iam::111111111111:role/template"
	annotationRole = "eks.amazonaws.com/role-arn"
)

func ownedBy(revision string) string {
	return fmt.Sprintf("metadata: {ownerReferences: [{apiVersion: pkg.crossplane.io/v1, kind: ProviderRevision, "+
		"name: %s, uid: u}]}\n", revision)
}

func podTemplate(arg string) string {
	return fmt.Sprintf(`{selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, `+
		`spec: {serviceAccountName: runner,
  containers: [{name: package-runtime, image: provider, args: [%s], env: [{name: TOKEN, value: hunter2}]}]}}}`, arg)
}

// settings returns the facts with a key, in order.
func settings(evidence []drift.Evidence, key drift.ProviderKey) []drift.Provider {
	var facts []drift.Provider
	for _, e := range evidence {
		if e.Provider != nil && e.Provider.ProviderKey == key {
			fact := *e.Provider
			fact.ControlPlane = ""
			facts = append(facts, fact)
		}
	}
	return facts
}

func (w *testWatcher) expectSettings(key drift.ProviderKey, want ...string) {
	w.t.Helper()
	eventually(w.t, "facts about "+key.String(), func() bool { return len(settings(w.all(), key)) >= len(want) })
	w.awaitBeat()
	var got []string
	for _, p := range settings(w.all(), key) {
		got = append(got, strings.TrimSpace(fmt.Sprint(p.PollSeconds, " ", p.Principal)))
	}
	check(w.t, want, got)
}

func TestProvidersAreReadFromTheCluster(t *testing.T) {
	t.Parallel()
	var (
		c           = sharedCluster(t)
		deployments = kubetest.Kind{Group: "apps", Version: "v1", Name: "Deployment", Namespaced: true}
		accounts    = kubetest.Kind{Version: "v1", Name: "ServiceAccount", Namespaced: true}
		revisions   = kubetest.Kind{Group: "pkg.crossplane.io", Version: "v1", Name: "ProviderRevision"}
		runtimes    = kubetest.Kind{Group: "pkg.crossplane.io", Version: "v1beta1", Name: "DeploymentRuntimeConfig"}
		config      = kubetest.Kind{Group: "aws.polled.example.com", Version: "v1", Name: "ProviderConfig"}
		kind        = install(t, c, "s3.aws.polled")
	)
	for _, each := range []kubetest.Kind{revisions, runtimes, config} {
		c.Install(t, each)
	}
	c.Patch(t, kubetest.CRDs(), kind.CRD(), ownedBy("s3-1"))
	c.Create(t, revisions, "s3-1", "spec: {desiredState: Active, runtimeConfigRef: {name: slow}}")
	c.Create(t, runtimes, "slow",
		"spec: {deploymentTemplate: {spec: "+podTemplate("--poll=30m")+"}, serviceAccountTemplate: "+
			"{metadata: {name: runner, annotations: {"+annotationRole+": '"+templateRole+"'}}}}")
	c.Create(t, deployments, "s3", ownedBy("s3-1")+"spec: "+podTemplate("--poll=1h"))
	c.Create(t, deployments, "unrelated", "spec: "+podTemplate("--poll=9h"))
	c.Create(t, accounts, "runner", "metadata: {annotations: {"+annotationRole+": '"+podRole+"'}}")
	c.Create(t, config, "prod", "spec: {assumeRoleChain: [{roleARN: '"+podRole+"'}, {roleARN: '"+templateRole+"'}]}")
	c.Create(t, kind, "a", "spec: {forProvider: {size: 1}, providerConfigRef: {name: prod}}")

	// The Deployment is not in the namespace that is tried first.
	w := watching(t, reader(t, c, kind, config, deployments, accounts, revisions, runtimes).Config, Options{})
	first := w.about(kind, 1)[0]
	groupKey, configKey := first.Observation.GroupKey(), first.Observation.ConfigKey()
	w.expectSettings(groupKey, "3600 "+podRole)
	w.expectSettings(configKey, "0 "+templateRole)
	before := w.all()[:slices.IndexFunc(w.all(), func(e drift.Evidence) bool { return e.ID == first.ID })]
	check(t, 2, len(settings(before, groupKey))+len(settings(before, configKey)))

	survey, err := w.Survey(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var recorded []byte
	for _, each := range []kubetest.Kind{kind, accounts, deployments, config, runtimes, revisions, kubetest.CRDs()} {
		list, err := c.Resource(each).List(t.Context(), metav1.ListOptions{})
		if err != nil {
			t.Fatal(err)
		}
		text, _ := list.MarshalJSON()
		recorded = append(recorded, text...)
	}
	var surveyed []drift.Evidence
	for _, p := range survey.Providers {
		surveyed = append(surveyed, drift.Evidence{Provider: &p})
	}
	for _, key := range []drift.ProviderKey{groupKey, configKey} {
		check(t, settings(w.all(), key), settings(surveyed, key))
		check(t, settings(w.all(), key), settings(evidenceIn(t, recorded), key))
	}

	fallback := watching(t, reader(t, c, kind, revisions, runtimes).Config, Options{})
	fallback.expectSettings(groupKey, "1800 "+templateRole)
	fallback.stop()
	denied := watching(t, reader(t, c, kind).Config, Options{})
	denied.expectSettings(groupKey, "0")
	check(t, true, strings.Contains(settings(denied.all(), groupKey)[0].PollSource, "deployments.apps"))
	denied.awaitWatched(kind)
	denied.stop()

	c.Patch(t, deployments, "s3", "spec: "+podTemplate("--poll, 2m"))
	w.expectSettings(groupKey, "3600 "+podRole, "120 "+podRole)
	c.Patch(t, deployments, "s3", "spec: "+podTemplate("'--poll=$(UNSET)'"))
	w.expectSettings(groupKey, "3600 "+podRole, "120 "+podRole, "0 "+podRole)
	c.Patch(t, config, "prod", "status: {users: 1}")
	c.Delete(t, config, "prod")
	w.expectSettings(configKey, "0 "+templateRole, "0")
	if text, _ := json.Marshal(w.all()); strings.Contains(string(text), "hunter2") {
		t.Error("a variable's value was published")
	}
}
