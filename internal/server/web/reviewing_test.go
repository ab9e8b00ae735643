package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/server/access"
	"github.com/driftwindow/driftwindow/internal/server/review"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
	"github.com/driftwindow/driftwindow/internal/testutil/storetest"
)

// click follows the link or presses the button that has a text.
func (b *browser) click(t *testing.T, status int64, text string) {
	t.Helper()
	b.load(t, status, chromedp.Evaluate[chromedp.Void](fmt.Sprintf(
		`[...document.querySelectorAll("a, button")].find(e => e.innerText.trim() == %q).click()`, text)))
}

// tick clicks the checkbox or radio button that has a value.
func (b *browser) tick(t *testing.T, value string) {
	t.Helper()
	eval[bool](t, b, fmt.Sprintf(`document.querySelector("input[value='%s']").click(), true`, value))
}

// fill sets fields, given as names and values in turn.
func (b *browser) fill(t *testing.T, pairs ...string) {
	t.Helper()
	b.fillIn(t, "main", pairs...)
}

// fillIn is fill within the element that a selector names.
func (b *browser) fillIn(t *testing.T, within string, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		eval[string](t, b, fmt.Sprintf(`document.querySelector("%s [name=%s]").value = %q`, within, pair[0], pair[1]))
	}
}

// says checks that the page has each text or, after "!", has not.
func (b *browser) says(t *testing.T, texts ...string) {
	t.Helper()
	shown := strings.Join(strings.Fields(eval[string](t, b, "document.body.innerText")), " ")
	answer{text: shown}.expect(t, 0, texts...)
}

// judge fills in the review form and sends it.
func (b *browser) judge(t *testing.T, status int64, verdict drift.Verdict) {
	t.Helper()
	b.tick(t, string(verdict))
	b.fill(t, "reviewer", "auditor")
	b.click(t, status, "Record the review")
}

// addPlane stores incidents PLANE-0, PLANE-1 and so on, each an hour older than the one before.
func (r *rig) addPlane(t *testing.T, plane string, count int, adjust func(int, *drift.Incident)) {
	t.Helper()
	incidents := make([]drift.Incident, count)
	for i := range incidents {
		id := fmt.Sprint(plane, "-", i)
		in := lab(id, id)
		in.Resource.ControlPlane = plane
		in.Window.Start.Earliest = in.Window.Start.Earliest.Add(-time.Duration(i) * time.Hour)
		if adjust != nil {
			adjust(i, &in)
		}
		incidents[i] = in
	}
	expect.OK(t, storetest.AddRevisions(t.Context(), r.store, incidents))
}

func (r *rig) judge(t *testing.T, id string, verdict drift.Verdict) {
	t.Helper()
	_, err := r.reviewService.Submit(access.With(t.Context(), reviewer()),
		review.Judgement{Verdict: verdict, Reviewer: "colleague"}, review.On(r.incident(t, id)))
	expect.OK(t, err)
}

func (r *rig) count(t *testing.T, plane string, state drift.ReviewState) int {
	t.Helper()
	n, err := r.store.Count(t.Context(), drift.Filter{ControlPlane: plane, Reviews: []drift.ReviewState{state}})
	expect.OK(t, err)
	return n
}

func (r *rig) testReviewing(t *testing.T, b *browser) {
	t.Run("a verdict that stands is overruled only on request", func(t *testing.T) {
		r.addPlane(t, "standing", 3, nil)
		r.judge(t, "standing-1", drift.Unauthorized)
		b.open(t, "/incidents?controlPlane=standing")
		b.click(t, http.StatusOK, "Review all on this page")
		b.says(t, "1 of these already has a verdict")
		b.judge(t, http.StatusOK, drift.Authorized)
		b.says(t, "Your verdict stands on 2 incidents. The earlier verdict was kept on 1 other.")
		expect.Equal(t, "state", "unauthorized", r.incident(t, "standing-1").Review.State)

		b.click(t, http.StatusOK, "Review all on this page")
		b.judge(t, http.StatusConflict, drift.FalsePositive)
		b.says(t, "you did not choose to overrule it")
		b.tick(t, "true")
		b.click(t, http.StatusOK, "Record the review")
		expect.Equal(t, "overruled", 3, r.count(t, "standing", "false_positive"))
	})

	t.Run("only a review says Recorded, and only once", func(t *testing.T) {
		b.says(t, "Recorded.")
		b.load(t, http.StatusOK, chromedp.Reload())
		b.says(t, "!Recorded.")
		b.load(t, http.StatusBadRequest, chromedp.Navigate(b.origin+"/incidents?recorded=40"))
		b.says(t, "!Recorded.")
	})

	t.Run("Back leaves ticks on their own rows", func(t *testing.T) {
		r.addPlane(t, "back", 6, nil)
		b.open(t, "/incidents?controlPlane=back&review=unreviewed")
		b.tick(t, "back-4")
		b.click(t, http.StatusOK, "Review the selected")
		r.judge(t, "back-3", drift.Authorized)
		b.load(t, http.StatusOK, chromedp.Evaluate[chromedp.Void]("history.back()"))
		b.says(t, "5 incidents")
		expect.Equal(t, "ticked", []string{"back-4"}, eval[[]string](t, b,
			`[...document.querySelectorAll("tbody :checked")].map(box => box.value)`))
	})

	t.Run("a review that empties the last page leads to what is left", func(t *testing.T) {
		r.addPlane(t, "last", 3, nil)
		b.open(t, "/incidents?controlPlane=last&review=unreviewed&limit=2")
		b.click(t, http.StatusOK, "Next page")
		b.click(t, http.StatusOK, "Review all on this page")
		b.judge(t, http.StatusOK, drift.Authorized)
		b.says(t, "Your verdict stands on 1 incident", "last-0", "last-1", "!no more")
	})

	t.Run("all that match are reviewed, but none that came after the form", func(t *testing.T) {
		const count = review.MaxIncidents + 20
		r.addPlane(t, "many", count, nil)
		b.open(t, "/incidents?controlPlane=many")
		b.click(t, http.StatusOK, "Next page")
		b.click(t, http.StatusOK, "Review all 520 that match")
		b.says(t, "Review 520 incidents", "And 420 more (420 low)")
		r.addPlane(t, "late", 1, func(_ int, in *drift.Incident) { in.Resource.ControlPlane = "many" })
		b.judge(t, http.StatusOK, drift.Authorized)
		b.says(t, "Your verdict stands on 520 incidents")
		expect.Equal(t, "authorized", count, r.count(t, "many", "authorized"))
		expect.Equal(t, "the late one", drift.Unreviewed, r.incident(t, "late-0").Review.State)
	})

	t.Run("a double click records once, and says so", func(t *testing.T) {
		r.addPlane(t, "double", 2, nil)
		for id, path := range map[string]string{
			"double-0": "/incidents/double-0", "double-1": "/reviews?incident=double-1",
		} {
			b.open(t, path)
			b.tick(t, "authorized")
			b.fill(t, "reviewer", "auditor")
			// The first click is recorded, and the browser drops its answer for that of the second.
			form := eval[string](t, b,
				`new URLSearchParams(new FormData(document.querySelector("main form"))).toString()`)
			values, err := url.ParseQuery(form)
			expect.OK(t, err)
			action := eval[string](t, b, `document.querySelector("main form").action`)
			r.ask(t, reviewer(), action, values).expect(t, http.StatusSeeOther)
			b.click(t, http.StatusOK, "Record the review")
			b.says(t, "Authorized", "!Nothing was recorded")
			reviews, err := r.store.Reviews(t.Context(), r.incident(t, id))
			expect.OK(t, err)
			expect.Equal(t, "reviews", 1, len(reviews))
		}
	})

	t.Run("one's own changes are set aside together", func(t *testing.T) {
		r.addPlane(t, "own", 4, func(i int, in *drift.Incident) {
			if i%2 == 1 {
				in.Changes = []drift.Change{{EventID: in.ID, EventName: "TagRole", Actor: drift.Actor{Name: "auditor"}}}
			}
		})
		signedIn := access.Principal{Name: "auditor", Actors: []string{"auditor"}, Authenticated: true, Reviewer: true}
		form := r.ask(t, signedIn, "/reviews?all=true&list=controlPlane%3Down", nil)
		expect.Equal(t, "ticked for someone who is signed in", []string{"own-0", "own-2"},
			form.all(`name="on\.([^"]*)"[^>]* checked`))

		b.open(t, "/incidents?controlPlane=own")
		b.click(t, http.StatusOK, "Review all on this page")
		b.judge(t, http.StatusForbidden, drift.Authorized)
		b.says(t, "own-1 includes your call", "likewise own-3", "Your own change")
		b.click(t, http.StatusOK, "Record the review")
		b.says(t, "Your verdict stands on 2 incidents")
	})

	t.Run("an incident leads back to its list, also after a review", func(t *testing.T) {
		r.addPlane(t, "return", 2, nil)
		for _, list := range []string{"/incidents", "/timeline"} {
			list += "?controlPlane=return&q=return+role&sort=start"
			b.open(t, list)
			b.click(t, http.StatusOK, "return-1")
			b.judge(t, http.StatusOK, drift.NeedsFollowUp)
			b.click(t, http.StatusOK, "Back to the list")
			expect.Equal(t, "the address", list, eval[string](t, b, "location.pathname + location.search"))
		}
		page := r.ask(t, reviewer(), "/incidents/return-1?back=//elsewhere.example/incidents", nil)
		expect.Equal(t, "links to another site", nil, page.all(`(elsewhere)`))
	})
}
