package prompt_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/controller"
	"github.com/driftwindow/driftwindow/internal/controller/crossplane"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/prompt"
	"github.com/driftwindow/driftwindow/internal/settings/ruleset"
	"github.com/driftwindow/driftwindow/internal/testutil/embeddedtest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/kubetest"
	"github.com/driftwindow/driftwindow/internal/testutil/toytest"
)

const group = "rds.aws.upbound.io"

func databases() kubetest.Kind {
	return kubetest.Kind{Group: group, Version: "v1", Name: "Instance", Namespaced: true}
}

// A site is an API server and a NATS.
type site struct {
	*kubetest.Cluster
	bus     *bus.Bus
	objects atomic.Int32
}

func newSite(t *testing.T) *site {
	t.Helper()
	s := &site{Cluster: kubetest.New(t)}
	s.Install(t, databases(), "managed")
	s.Patch(t, kubetest.CRDs(), databases().CRD(), `
spec:
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties: {forProvider: {type: object, x-kubernetes-preserve-unknown-fields: true, `+
		`properties: {multiAz: {type: boolean}}}}
          status:
            type: object
            properties: {atProvider: {type: object, properties: {multiAz: {type: boolean}, ingress: {type: string}}}}`)
	var err error
	s.bus, err = bus.Connect(t.Context(), embeddedtest.NATS(t), slog.New(slog.DiscardHandler))
	expect.OK(t, err)
	t.Cleanup(s.bus.Close)
	expect.OK(t, s.bus.Prepare(t.Context()))
	return s
}

// create makes an object, and returns a request about it.
func (s *site) create(t *testing.T, kind kubetest.Kind, body string) drift.PromptRequest {
	t.Helper()
	o := s.Create(t, kind, fmt.Sprint("object-", s.objects.Add(1)), body)
	return drift.PromptRequest{Change: "first", Changed: time.Now().Truncate(time.Second), Resource: drift.Resource{
		ControlPlane: t.Name(), APIVersion: kind.APIVersion(), Kind: kind.Name, Namespace: o.GetNamespace(),
		Name: o.GetName(), UID: string(o.GetUID()),
	}}
}

func (s *site) live(t *testing.T, r drift.PromptRequest) *unstructured.Unstructured {
	t.Helper()
	o, err := s.Resource(databases()).Get(t.Context(), r.Resource.Name, metav1.GetOptions{})
	expect.OK(t, err)
	return o
}

// A collector is a running Answerer, for the control plane of the test's name.
type collector struct {
	*testing.T
	site      *site
	published chan drift.Evidence
	stop      func()
}

type logHook func(line string)

func (h logHook) Write(line []byte) (int, error) {
	h(string(line))
	return len(line), nil
}

func (s *site) start(t *testing.T, cfg *rest.Config, edits ...func(*prompt.AnswererOptions)) *collector {
	t.Helper()
	c, listening := &collector{T: t, site: s, published: make(chan drift.Evidence, 100)}, make(chan struct{})
	checkpoints, err := s.bus.Checkpoints(t.Context(), t.Name())
	expect.OK(t, err)
	opts := prompt.AnswererOptions{
		ControlPlane: t.Name(), Groups: []string{group}, Interval: time.Hour, PerMinute: 1e9, Bus: s.bus,
		Checkpoints: checkpoints, Controllers: ruleset.Controllers(),
		Sink: func(_ context.Context, batch []drift.Evidence) error {
			c.published <- batch[0]
			return batch[0].Validate()
		},
		Log: slog.New(slog.NewTextHandler(logHook(func(line string) {
			if strings.Contains(line, "answering requests") {
				close(listening)
			}
		}), nil)),
	}
	for _, edit := range edits {
		edit(&opts)
	}
	answerer, err := prompt.NewAnswerer(cfg, opts)
	expect.OK(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := answerer.Run(ctx); err != nil && !errors.Is(err, errCrash) {
			t.Error(err)
		}
	})
	c.stop = func() { cancel(); running.Wait() }
	t.Cleanup(c.stop)
	await(t, listening)
	return c
}

var errCrash = errors.New("the collector has died")

func await[T any](t *testing.T, from <-chan T) (got T) {
	t.Helper()
	select {
	case got = <-from:
	case <-time.After(time.Minute):
		t.Fatal("nothing came")
	}
	return got
}

func (c *collector) send(r drift.PromptRequest) {
	c.Helper()
	if r.Sent.IsZero() {
		r.Sent = time.Now()
	}
	expect.OK(c.T, c.site.bus.RequestPrompt(r))
}

// next checks the next answer, given as its result and reason.
func (c *collector) next(r drift.PromptRequest, want string) drift.Evidence {
	c.Helper()
	e := await(c.T, c.published)
	if got := strings.TrimSpace(fmt.Sprint(e.Prompt.Result, " ", e.Prompt.Reason)); got != want ||
		e.Prompt.Resource != r.Resource || e.Prompt.Change != r.Change {
		c.Fatalf("got %+v, want %q about %s of %s", e.Prompt, want, r.Change, r.Resource)
	}
	return e
}

func (c *collector) ask(r drift.PromptRequest, want string) drift.Evidence {
	c.Helper()
	c.send(r)
	return c.next(r, want)
}

func nextChange(r drift.PromptRequest) drift.PromptRequest {
	r.Change = "second"
	return r
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// aroundFirstPatch returns a configuration whose first patch goes through a function.
func (s *site) aroundFirstPatch(around func(send func() (*http.Response, error)) (*http.Response, error)) *rest.Config {
	cfg, done := rest.CopyConfig(s.Config), atomic.Bool{}
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if r.Method == http.MethodPatch && !done.Swap(true) {
				return around(func() (*http.Response, error) { return next.RoundTrip(r) })
			}
			return next.RoundTrip(r)
		})
	})
	return cfg
}

func TestAnswerer(t *testing.T) {
	s := newSite(t)
	t.Run("judges the live object", s.judges)
	t.Run("changes one annotation, once for a change", s.promptsOnce)
	t.Run("keeps its limits across a restart", s.keepsLimits)
	t.Run("changes nothing in a dry run", s.dryRun)
	t.Run("records a prompt whatever happens after it", s.recordsEveryPrompt)
	t.Run("records a prompt after which the API server was away", s.recordsAcrossAnOutage)

	t.Run("judges again an object that changes before the patch", func(t *testing.T) {
		r, patching, paused := s.create(t, databases(), "{}"), make(chan struct{}), make(chan struct{})
		c := s.start(t, s.aroundFirstPatch(func(send func() (*http.Response, error)) (*http.Response, error) {
			close(patching)
			<-paused
			return send()
		}))
		c.send(r)
		await(t, patching)
		s.Patch(t, databases(), r.Resource.Name, `metadata: {annotations: {crossplane.io/paused: "true"}}`)
		close(paused)
		c.next(r, "refused paused")
		if value := s.live(t, r).GetAnnotations()[crossplane.AnnotationReconcile]; value != "" {
			t.Errorf("the paused object was annotated with %q", value)
		}
	})
	t.Run("says that it lacks permission", func(t *testing.T) {
		s.start(t, s.User(t).Config).ask(s.create(t, databases(), "{}"), "refused denied")
	})
	t.Run("leaves alone a kind that is not managed", func(t *testing.T) {
		configs := kubetest.Kind{Group: group, Version: "v1", Name: "ProviderConfig"}
		s.Install(t, configs)
		s.start(t, s.Config).ask(s.create(t, configs, "{}"), "refused gone")
	})
	t.Run("asks another controller in its own way", s.promptsAnotherController)
}

func (s *site) promptsAnotherController(t *testing.T) {
	stacks := kubetest.Kind{Group: toytest.StackGroup, Version: "v1", Name: "Stack"}
	s.Install(t, stacks)
	c := s.start(t, s.Config, func(o *prompt.AnswererOptions) {
		o.Groups, o.Controllers = []string{stacks.Group}, append(controller.Set{toytest.Controller{}}, o.Controllers...)
	})
	c.ask(s.create(t, stacks, "spec: {suspend: true}"), "refused paused")

	r := s.create(t, stacks, "spec: {vars: {size: 1}}")
	r.Undeclared = []string{"size"}
	c.ask(r, "prompted")
	live := expect.Must(s.Resource(stacks).Get(t.Context(), r.Resource.Name, metav1.GetOptions{}))
	expect.Alike(t, "annotations",
		[]string{toytest.StackGroup + "/requestedAt"}, slices.Collect(maps.Keys(live.GetAnnotations())))
}

func (s *site) judges(t *testing.T) {
	type request = drift.PromptRequest
	undeclared := func(paths ...string) func(*request) { return func(r *request) { r.Undeclared = paths } }
	const lateInitializes = "refused late_initialization"
	for name, tc := range map[string]struct {
		object  string
		request func(*request)
		want    string
	}{
		"an ordinary one": {object: `spec: {managementPolicies: ["*"]}`, want: "prompted"},
		"a lifted pause": {
			object: `metadata: {annotations: {crossplane.io/paused: "false"}}`, want: "prompted",
		},
		"paused": {
			object: `metadata: {annotations: {crossplane.io/paused: "true"}}`, want: "refused paused",
		},
		"paused by its policies": {object: `spec: {managementPolicies: []}`, want: "refused paused"},
		"observe-only": {
			object: `spec: {managementPolicies: [Observe]}`, want: "refused observe_only",
		},
		"opted out": {
			object: `metadata: {annotations: {driftwindow.io/prompt-revert: "false"}}`, want: "refused opted_out",
		},
		"opted out in other words": {
			object: `metadata: {labels: {driftwindow.io/prompt-revert: "Never"}}`, want: "refused opted_out",
		},
		"opted in": {
			object: `metadata: {annotations: {driftwindow.io/prompt-revert: "True"}}`, want: "prompted",
		},
		"made again under its name": {
			request: func(r *request) { r.Resource.UID = "another" }, want: "refused gone",
		},
		"deleted": {
			request: func(r *request) { r.Resource.Name = "absent" }, want: "refused gone",
		},
		"of a version not served": {request: func(r *request) {
			r.Resource.APIVersion = group + "/v9"
		}, want: "refused gone"},
		"of a group not listed": {request: func(r *request) {
			r.Resource.APIVersion = "s3.aws.upbound.io/v1"
		}, want: "refused group_not_listed"},
		"with excepted drift": {request: func(r *request) { r.Excepted = true }, want: "refused excepted"},
		"an old request": {request: func(r *request) {
			r.Sent = time.Now().Add(-time.Minute)
		}, want: "deferred stale"},
		"a request from the future": {request: func(r *request) {
			r.Sent = time.Now().Add(time.Hour)
		}, want: "deferred stale"},
		"a field that the spec lacks": {request: undeclared("ingress", "multiAz"), want: lateInitializes},
		"a call of unknown effect":    {request: undeclared("(ModifyDBInstance)"), want: lateInitializes},
		"a field of the status alone": {request: undeclared("ingress"), want: "prompted"},
		"a field that the spec now has": {
			object: `spec: {forProvider: {multiAz: false}}`, request: undeclared("multiAz"), want: "prompted",
		},
		"an empty collection": {
			object: `spec: {forProvider: {tags: {}}}`, request: undeclared("tags"), want: lateInitializes,
		},
		"a block that has the field": {
			object: `spec: {forProvider: {vpc: [{public: true}]}}`, request: undeclared("vpc.public"), want: "prompted",
		},
		"a block that lacks it": {
			object: `spec: {forProvider: {vpc: {id: a}}}`, request: undeclared("vpc.public"), want: lateInitializes,
		},
		"no late initialization": {
			object: `spec: {managementPolicies: [Observe, Update]}`, request: undeclared("multiAz"), want: "prompted",
		},
		"someone else's token": {
			object: `metadata: {annotations: {crossplane.io/reconcile-requested-at: again}}`, want: "prompted",
		},
		"a token of the far future": {
			object: `metadata: {annotations: {crossplane.io/reconcile-requested-at: "2199-01-01T00:00:00Z"}}`,
			want:   "prompted",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if tc.object == "" {
				tc.object = "{}"
			}
			honest := s.create(t, databases(), tc.object)
			r, before := honest, s.live(t, honest)
			if tc.request != nil {
				tc.request(&r)
			}
			s.start(t, s.Config).ask(r, tc.want)
			if written := s.live(t, honest).GetResourceVersion() != before.GetResourceVersion(); written !=
				(tc.want == "prompted") {
				t.Errorf("written is %t", written)
			}
		})
	}
	t.Run("being deleted", func(t *testing.T) {
		r := s.create(t, databases(), `metadata: {finalizers: [finalizer.managedresource.crossplane.io]}`)
		s.Delete(t, databases(), r.Resource.Name)
		s.start(t, s.Config).ask(r, "refused gone")
	})
}

func (s *site) promptsOnce(t *testing.T) {
	r := s.create(t, databases(), `{metadata: {annotations: {team: shop}}, spec: {forProvider: {multiAz: true}}}`)
	before, c := s.live(t, r), s.start(t, s.Config)
	first := c.ask(r, "prompted")
	prompted := s.live(t, r)

	c.send(r)
	c.ask(s.create(t, databases(), "{}"), "prompted") // and no answer came before this one
	c.stop()
	if again := s.start(t, s.Config).ask(r, "prompted"); again.ID != first.ID {
		t.Errorf("after a restart the answer is %+v, want the very same as %+v", again, first)
	}
	after := s.live(t, r)
	if after.GetResourceVersion() != prompted.GetResourceVersion() {
		t.Error("one change was prompted for twice")
	}

	unstructured.RemoveNestedField(after.Object, "metadata", "annotations", crossplane.AnnotationReconcile)
	after.SetResourceVersion(before.GetResourceVersion())
	after.SetManagedFields(before.GetManagedFields())
	if diff := cmp.Diff(before, after); diff != "" {
		t.Errorf("more than the annotation has changed:\n%s", diff)
	}
}

func (s *site) keepsLimits(t *testing.T) {
	slow := func(o *prompt.AnswererOptions) { o.PerMinute = 0.001 }
	r, other, c := s.create(t, databases(), "{}"), s.create(t, databases(), "{}"), s.start(t, s.Config, slow)
	c.ask(r, "prompted")
	c.ask(nextChange(r), "deferred resource_limit")
	c.send(nextChange(r)) // which is a repeat
	c.ask(other, "deferred overall_limit")

	c.stop()
	c = s.start(t, s.Config, slow)
	c.ask(nextChange(r), "deferred resource_limit")
	c.ask(other, "prompted")
	s.Patch(t, databases(), other.Resource.Name, `metadata: {annotations: null}`)
	c.ask(nextChange(other), "deferred resource_limit")

	c.stop()
	s.start(t, s.Config, func(o *prompt.AnswererOptions) { o.Interval = time.Millisecond }).ask(nextChange(r),
		"prompted")
}

func (s *site) dryRun(t *testing.T) {
	r := s.create(t, databases(), "{}")
	before, c := s.live(t, r), s.start(t, s.Config, func(o *prompt.AnswererOptions) { o.DryRun = true })
	c.ask(r, "dry_run")
	c.ask(nextChange(r), "deferred resource_limit")
	c.stop()
	r.DryRun = true
	s.start(t, s.Config).ask(r, "dry_run")
	if diff := cmp.Diff(before, s.live(t, r)); diff != "" {
		t.Error(diff)
	}
}

func (s *site) recordsEveryPrompt(t *testing.T) {
	r, lost := s.create(t, databases(), "{}"), make(chan drift.Evidence, 1)
	c := s.start(t, s.Config, func(o *prompt.AnswererOptions) {
		o.Sink = func(_ context.Context, batch []drift.Evidence) error {
			lost <- batch[0]
			return errCrash
		}
	})
	c.send(r)
	made := await(t, lost)
	c.stop()

	c = s.start(t, s.aroundFirstPatch(func(send func() (*http.Response, error)) (*http.Response, error) {
		reply, err := send()
		if err == nil {
			err = errors.Join(reply.Body.Close(), errors.New("the reply was lost"))
		}
		return nil, err
	}))
	if got := c.next(r, "prompted"); got.ID != made.ID {
		t.Errorf("got %+v, want %+v", got, made)
	}
	r = s.create(t, databases(), "{}")
	c.ask(r, "deferred failed")
	c.next(r, "prompted")
}

func (s *site) recordsAcrossAnOutage(t *testing.T) {
	// The patch arrives, but neither its reply nor the look that follows does.
	cfg, looked := rest.CopyConfig(s.Config), make(chan struct{})
	var patched, back atomic.Bool
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if patched.Load() && !back.Swap(true) {
				close(looked)
				return nil, errors.New("the API server is away")
			}
			reply, err := next.RoundTrip(r)
			if err == nil && r.Method == http.MethodPatch && !patched.Swap(true) {
				return nil, errors.Join(reply.Body.Close(), errors.New("the reply was lost"))
			}
			return reply, err
		})
	})
	r, other, c := s.create(t, databases(), "{}"), s.create(t, databases(), "{}"), s.start(t, cfg)
	c.ask(r, "deferred failed")
	await(t, looked)
	c.send(other)
	c.next(r, "prompted")
	c.next(other, "prompted")
}
