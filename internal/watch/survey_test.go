package watch

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/driftwindow/driftwindow/internal/testutil/kubetest"
	"github.com/driftwindow/driftwindow/internal/testutil/watchtest"
)

func TestCheckNamesEachMissingPermission(t *testing.T) {
	t.Parallel()
	c := sharedCluster(t)
	kind, user := install(t, c, "check"), c.User(t)
	cfg, err := Connect(kubetest.Kubeconfig(t, user.Config), "")
	if err != nil {
		t.Fatal(err)
	}
	watchtest.CheckError(t, checked(t, cfg), "permission to read customresourcedefinitions.apiextensions.k8s.io "+
		"is denied")
	user.Allow(t, kubetest.CRDs())
	watchtest.CheckError(t, checked(t, cfg), "permission to read events is denied")
	user.Allow(t, kubetest.Events())
	watchtest.CheckError(t, checked(t, cfg), "crossplane-view")
	user.Allow(t, kind)
	if err := checked(t, cfg); err != nil {
		t.Error(err)
	}
}

func TestCheckNamesWhatIsWrongWithAConnection(t *testing.T) {
	t.Parallel()
	c := sharedCluster(t)
	dead := kubetest.NewProxy(t, c.Config)
	dead.Cut()
	for want, change := range map[string]func(*rest.Config){
		"rejects the credentials":                func(cfg *rest.Config) { cfg.BearerToken = "expired" },
		"certificate":                            func(cfg *rest.Config) { cfg.CAFile = "" },
		"cannot reach the Kubernetes API server": func(cfg *rest.Config) { cfg.Host = dead.Config.Host },
		"the kubeconfig cannot be used": func(cfg *rest.Config) {
			cfg.CAFile = filepath.Join(t.TempDir(), "absent")
		},
	} {
		cfg := rest.CopyConfig(c.Config)
		change(cfg)
		watchtest.CheckError(t, checked(t, cfg), want)
	}
}

func TestConnectNamesWhatIsWrongWithAKubeconfig(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	path := filepath.Join(t.TempDir(), "kubeconfig")
	_, err := Connect(path, "")
	watchtest.CheckError(t, err, "no such file")
	for content, want := range map[string]string{
		"": "no Kubernetes cluster is configured", "a: b\n\tc": "the kubeconfig cannot be used",
	} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err = Connect(path, "")
		watchtest.CheckError(t, err, want)
	}
	_, err = Connect(kubetest.Kubeconfig(t, &rest.Config{Host: "https://127.0.0.1"}), "staging")
	watchtest.CheckError(t, err, `context "staging" does not exist`)
}

func TestSurvey(t *testing.T) {
	t.Parallel()
	c := sharedCluster(t)
	allowed, denied := install(t, c, "surveyed"), install(t, c, "unsurveyed")
	c.Create(t, allowed, "a", "spec: {forProvider: {password: hunter2}}")
	w, err := New(reader(t, c, allowed).Config, options())
	if err != nil {
		t.Fatal(err)
	}
	survey, err := w.Survey(t.Context())
	if err != nil || len(survey.Observations) != 1 {
		t.Fatalf("got %+v, %v", survey, err)
	}
	check(t, `{"password":"[redacted]"}`, survey.Observations[0].ForProvider)
	check(t, true,
		slices.Contains(survey.Kinds, groupKind(allowed)) && slices.Contains(survey.Kinds, groupKind(denied)))
	check(t, true,
		slices.Contains(survey.Denied, groupKind(denied)) && !slices.Contains(survey.Denied, groupKind(allowed)))
}
