package web

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/server/review"
	"github.com/driftwindow/driftwindow/internal/store"
)

// seenFormat spells a review.Request in a form.
const seenFormat = "%d/%d/%s"

var errBadForm = errors.New("the form cannot be read")

// A form is a judgement as it was typed, with why it was refused.
type form struct {
	review.Judgement
	SignedIn bool
	// Overrule means that the verdict is also for the incidents of a selection that have one.
	Overrule bool
	on       []review.Request
	// Attestation is the form beside it, for an open window.
	Attestation typedAttestation

	// Recorded counts the reviews that were recorded, which a long selection has even after a failure.
	Recorded int
	Refusal  string
	refusals review.Refusals
	status   int
}

// Verdicts are the form's choices.
func (form) Verdicts() []drift.Verdict { return drift.Verdicts() }

// InDoubt reports whether the review may have been recorded all the same.
func (f form) InDoubt() bool { return f.status == http.StatusServiceUnavailable }

func (req pageRequest) blankForm() form { return form{SignedIn: req.who.Authenticated} }

// ticked returns the values of a set of checkboxes, of which each may hold several. After
// Back, a browser restores boxes of one name by their position, so each is named NAME.ID.
func ticked(values url.Values, name string) []string {
	var all []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if key == name || strings.HasPrefix(key, name+".") {
			all = append(all, strings.Fields(strings.Join(values[key], " "))...)
		}
	}
	return all
}

func (req pageRequest) postedForm() (form, error) {
	if req.ParseForm() != nil {
		return form{}, errBadForm
	}
	f := req.blankForm()
	f.Judgement = review.Judgement{
		Verdict: drift.Verdict(req.PostForm.Get("verdict")), Note: req.PostForm.Get("note"),
		Ticket: req.PostForm.Get("ticket"), Reviewer: req.PostForm.Get("reviewer"),
	}
	f.Overrule = req.PostForm.Get("overrule") == "true"
	for _, seen := range ticked(req.PostForm, "on") {
		var r review.Request
		if _, err := fmt.Sscanf(seen, seenFormat, &r.Revision, &r.After, &r.Incident); err != nil {
			return form{}, errBadForm
		}
		f.on = append(f.on, r)
	}
	return f, nil
}

// submit hands a form to the review service. Whatever goes wrong there comes back
// in the form, so that nothing typed is lost.
func (s pageServer) submit(req pageRequest, f *form, on []review.Request) {
	reviews, err := s.Reviews.SubmitAll(req.Context(), f.Judgement, on...)
	f.Recorded = len(reviews)
	if err != nil {
		s.refuse(f, err)
	}
}

func (s pageServer) refuse(f *form, err error) {
	f.status, f.Refusal = review.Status(err), capital(err.Error())+"."
	f.refusals, _ = errors.AsType[review.Refusals](err)
	switch {
	case errors.Is(err, store.ErrNotFound):
		f.status, f.Refusal = http.StatusNotFound, "There is no such incident."
	case f.status == 0:
		if !errors.Is(err, context.Canceled) { // as the first request of a double click is
			s.Log.Error("a review failed", "error", err)
		}
		f.status, f.Refusal = http.StatusServiceUnavailable,
			"The review could not be stored: the log of reporter serve has the cause."
	case errors.Is(err, review.ErrConflict):
		f.Overrule = false // The choice was made before the new verdicts were seen.
	}
}

// refused shows a form again on its page or, if that cannot be read, by itself.
func (s pageServer) refused(req pageRequest, f form, build func(pageRequest, form) (page, error)) page {
	p, err := build(req, f)
	if err == nil {
		return p
	}
	t := s.failure(req.Context(), err)
	t.Form = f
	return t.page()
}

func (s pageServer) reviewIncident(req pageRequest) (page, error) {
	f, err := req.postedForm()
	if err != nil {
		return page{}, err
	}
	s.submit(req, &f, f.on)
	if f.Refusal != "" {
		return s.refused(req, f, s.incidentPage), nil
	}
	return page{redirect: incidentURL(f.on[0].Incident) + backQuery(req.back()) + "#review"}, nil
}
