package web_test

import (
	"html"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftwindow/driftwindow/internal/bus"
	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/internal/pipeline"
	"github.com/driftwindow/driftwindow/internal/policy"
	"github.com/driftwindow/driftwindow/internal/server/access"
	"github.com/driftwindow/driftwindow/internal/server/api"
	"github.com/driftwindow/driftwindow/internal/server/review"
	"github.com/driftwindow/driftwindow/internal/server/web"
	"github.com/driftwindow/driftwindow/internal/store"
	"github.com/driftwindow/driftwindow/internal/testutil/accesstest"
	"github.com/driftwindow/driftwindow/internal/testutil/embeddedtest"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/leaktest"
	"github.com/driftwindow/driftwindow/internal/testutil/pipelinetest"
	"github.com/driftwindow/driftwindow/internal/testutil/storetest"
	"github.com/driftwindow/driftwindow/internal/text"
)

func TestMain(m *testing.M) {
	embedded.Engine()
	leaktest.Main(m)
}

// markup would show as an element, or ask for a file, if a page took it for HTML.
const markup = `"><marquee>x</marquee><img src=/planted>`

// A rig is the pages and the API over a real ClickHouse and NATS.
type rig struct {
	store         *store.Store
	reviewService *review.Service
	handler       http.Handler
	pipeline      *pipeline.Pipeline
	// ids are those of the incidents that the pipeline found, by resource name.
	ids map[string]string
}

func newRig(t *testing.T) *rig {
	t.Helper()
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	s, err := store.Open(t.Context(), embeddedtest.ClickHouse(t).HTTP)
	expect.OK(t, err)
	t.Cleanup(func() { s.Close() })
	b, err := bus.Connect(t.Context(), embeddedtest.NATS(t), log)
	expect.OK(t, err)
	t.Cleanup(b.Close)
	reviewService, err := review.Open(t.Context(),
		review.Options{Store: s, Bus: b, Persist: storetest.ReviewsInto(s), Log: log})
	expect.OK(t, err)
	rules := pipelinetest.Rules(t)
	rules.Policy = expect.Must(policy.Parse(text.File{}))
	writer := pipelinetest.New(t, s, rules)
	pages := web.New(web.Options{Store: s, Pipeline: writer, Reviews: reviewService, Log: log})
	return &rig{
		store: s, pipeline: writer, reviewService: reviewService,
		handler: api.New(api.Options{Store: s, Pipeline: writer, Reviews: reviewService, Pages: pages, Log: log}),
		ids:     map[string]string{},
	}
}

// fill records a morning. In prod, invoices was opened and reverted, and so was
// backups by the word of a file. In staging, scratch is still open. The control
// plane lab has the incidents that a short history cannot give.
func (r *rig) fill(t *testing.T) {
	t.Helper()
	const m = time.Minute
	invoices, backups := pipelinetest.Bucket{Plane: "prod", Name: "invoices"},
		pipelinetest.Bucket{Plane: "prod", Name: "backups"}
	scratch := pipelinetest.Bucket{Plane: "staging", Name: "scratch"}
	imported := backups.Opened(21 * m)
	imported[0].Origin.Channel = drift.ChannelFile
	expect.OK(t, pipelinetest.Feed(t.Context(), r.pipeline, slices.Concat(
		invoices.Seen(0, true), invoices.Opened(5*m), invoices.Closed(10*m+time.Second), invoices.Reverted(10*m, 1),
		backups.Seen(0, true), imported, backups.Closed(30*m+time.Second), backups.Reverted(30*m, 1),
		scratch.Seen(0, true), scratch.Opened(55*m),
		pipelinetest.Watched("prod", 0, 40*m), pipelinetest.Watched("prod", 50*m, 60*m),
		pipelinetest.Watched("staging", 0, 60*m),
		pipelinetest.Read(0, 60*m),
	)))
	for in, err := range r.store.All(t.Context(), drift.Filter{}) {
		expect.OK(t, err)
		r.ids[in.Resource.Name] = in.ID
	}

	hostile := lab("hostile", markup+strings.Repeat("long", 50))
	hostile.Actor = &drift.Actor{Name: markup, ARN: "arn:aws:iam::111122223333:user/" + markup, Address: markup}
	hostile.Changes = []drift.Change{
		{EventID: markup, EventName: markup, Time: pipelinetest.At(0), Actor: *hostile.Actor},
	}
	hostile.Fields = []drift.Field{
		{Path: "tags[" + markup + "]", Declared: true, Desired: `"a"`, Observed: `"<marquee>x</marquee>"`},
	}
	hostile.Edits = []drift.Edit{{Time: pipelinetest.At(0), Field: drift.FieldPaused, Manager: markup, Flagged: true}}
	hostile.Exception = &drift.Exception{Name: markup, Reason: markup, Expires: pipelinetest.At(time.Hour)}
	hostile.External.Account, hostile.Controls, hostile.Risk = markup, []string{markup}, markup

	hostile.Labels = map[string]string{"team": markup}
	hostile.Owner = drift.Owner{
		Name: markup, Claim: drift.Reference{Name: markup},
		Sources: []drift.Revision{{Repository: markup + strings.Repeat("long", 50)}},
	}

	merged, former, disproved := lab("merged", "role"), lab("former", "role"), lab("disproved", "queue")
	merged.Severity, merged.FormerIDs, former.SupersededBy, disproved.Withdrawn = drift.SeverityMedium,
		[]string{"former"}, "merged", true
	merged.Fields = []drift.Field{
		{
			Path: "assumeRolePolicy", Declared: true, Desired: `{"Effect":"Allow","Principal":"ec2"}`,
			Observed: `{"Effect":"Allow","Principal":"*"}`,
		},
		{Path: "description", DesiredUnknown: true},
	}
	sibling := lab("sibling", "role")
	source := drift.Revision{
		Repository: "https://git.example.com/platform.git", Path: "teams/billing", Revision: "4f1c9ab",
	}
	merged.Owner = drift.Owner{
		Name: "argocd:billing", Composite: drift.Reference{Kind: "XDatabase", Name: "invoices-x7k2p"},
		Sources:  []drift.Revision{source},
		Claim:    drift.Reference{Kind: "Database", Namespace: "billing", Name: "invoices"},
		Deployer: drift.Reference{Kind: "Application", Name: "billing"},
	}
	sibling.Owner, source.Revision = merged.Owner, "9d03e7c"
	sibling.Outcome, sibling.Owner.AdoptedBy = drift.Adopted, []drift.Revision{source}
	merged.Labels, sibling.Labels = map[string]string{
		"environment": "Test", "team": "billing",
	}, map[string]string{"environment": "Test"}
	merged.Prompts = []drift.Prompted{
		{Time: pipelinetest.At(0), PromptAnswer: drift.PromptAnswer{Result: drift.PromptMade}},
	}
	expect.OK(t,
		storetest.AddRevisions(t.Context(), r.store, []drift.Incident{hostile, merged, former, disproved, sibling}))
}

// lab returns an incident of the day before, which only Kubernetes showed.
func lab(id, name string) drift.Incident {
	at := func(after time.Duration) time.Time { return pipelinetest.At(after - 24*time.Hour) }
	return drift.Incident{
		ID: id, Outcome: drift.Reverted, Attribution: drift.Awaited,
		Resource: drift.Resource{
			ControlPlane: "lab", APIVersion: "iam.aws.upbound.io/v1beta1", Kind: "Role", Name: name, UID: name,
		},
		Window: drift.Window{
			Start: drift.Edge{Earliest: at(0), Latest: at(10 * time.Minute)},
			End:   &drift.Edge{Earliest: at(19 * time.Minute), Latest: at(20 * time.Minute)},
		},
		Assessment: drift.Assessment{Severity: drift.SeverityLow},
		Record:     drift.Record{Revision: 1, Revised: drift.Instant(time.Now())},
	}
}

func (r *rig) incident(t *testing.T, id string) drift.Incident {
	t.Helper()
	in, err := r.store.Incident(t.Context(), id)
	expect.OK(t, err)
	return in
}

func reviewer() access.Principal { return access.Principal{Reviewer: true} }

// An answer is a response, with its words as a reader would see them.
type answer struct {
	status               int
	location, body, text string
}

// ask gets a path or, given a form, posts it.
func (r *rig) ask(t *testing.T, who access.Principal, path string, form url.Values) answer {
	t.Helper()
	request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil)
	if form != nil {
		request = httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, strings.NewReader(form.Encode()))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	w := httptest.NewRecorder()
	accesstest.As(who, r.handler).ServeHTTP(w, request)
	body, err := io.ReadAll(w.Body)
	expect.OK(t, err)
	text := html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(string(body), ""))
	return answer{w.Code, w.Header().Get("Location"), string(body), strings.Join(strings.Fields(text), " ")}
}

// expect checks the status, and that each text is said or, after "!", is not.
func (a answer) expect(t *testing.T, status int, texts ...string) {
	t.Helper()
	if a.status != status {
		t.Fatalf("the status is %d, not %d:\n%s", a.status, status, a.text)
	}
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(a.text, text) == absent {
			t.Errorf("the page says %q: %t, want %t:\n%s", text, absent, !absent, a.text)
		}
	}
}

// all returns the first group of each match in the page's source.
func (a answer) all(pattern string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(a.body, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

// listed returns the names of the resources whose incidents are listed.
func (a answer) listed() []string { return a.all(`<a class="name"[^>]*>([^<]*)`) }
