package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/server/review"
)

// seenFormat spells a review.Request in a form.
const seenFormat = "%d/%d/%s"

var errBadForm = errors.New("the form cannot be read")

// A form is a judgement as it was typed, with why it was refused.
type form struct {
	review.Judgement
	SignedIn bool
	Refusal  string
	status   int
	on       []review.Request
}

// Verdicts are the form's choices.
func (form) Verdicts() []drift.Verdict { return drift.Verdicts() }

// InDoubt reports whether the review may have been recorded all the same.
func (f form) InDoubt() bool { return f.status == http.StatusServiceUnavailable }

func (req pageRequest) blankForm() form { return form{SignedIn: req.who.Authenticated} }

// submit hands a posted form to the review service. Whatever goes wrong there comes back
// in the form, so that nothing typed is lost.
func (s pageServer) submit(req pageRequest) (form, error) {
	if req.ParseForm() != nil {
		return form{}, errBadForm
	}
	f := req.blankForm()
	f.Judgement = review.Judgement{
		Verdict: drift.Verdict(req.PostForm.Get("verdict")), Note: req.PostForm.Get("note"),
		Ticket: req.PostForm.Get("ticket"), Reviewer: req.PostForm.Get("reviewer"),
	}
	for _, seen := range req.PostForm["on"] {
		var r review.Request
		if _, err := fmt.Sscanf(seen, seenFormat, &r.Revision, &r.After, &r.Incident); err != nil {
			return form{}, errBadForm
		}
		f.on = append(f.on, r)
	}
	if _, err := s.Reviews.Submit(req.Context(), f.Judgement, f.on...); err != nil {
		f.status, f.Refusal = review.Status(err), capital(err.Error())+"."
		if f.status == 0 {
			s.Log.Error("a review failed", "error", err)
			f.status, f.Refusal = http.StatusServiceUnavailable,
				"The review could not be stored: the log of reporter serve has the cause."
		}
	}
	return f, nil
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
	f, err := s.submit(req)
	switch {
	case err != nil:
		return page{}, err
	case f.Refusal != "":
		return s.refused(req, f, s.incidentPage), nil
	}
	return page{redirect: "/incidents/" + url.PathEscape(f.on[0].Incident) + "#review"}, nil
}

// A selection is several incidents about to get one verdict.
type selection struct {
	Entries []entry
	Form    form
	// List is the query of the list from which they were chosen, and Back its URL.
	List, Back string
	// These mark incidents by ID after a refusal.
	Unticked, Changed map[string]bool
}

func (s pageServer) selection(req pageRequest) (page, error) {
	return s.selectionPage(req, req.blankForm())
}

func (s pageServer) reviewSelection(req pageRequest) (page, error) {
	f, err := s.submit(req)
	switch {
	case err != nil:
		return page{}, err
	case f.Refusal != "":
		return s.refused(req, f, s.selectionPage), nil
	}
	back, _ := url.ParseQuery(req.PostForm.Get("list"))
	back.Set("recorded", strconv.Itoa(len(f.on)))
	return page{redirect: address("/incidents", back)}, nil
}

// recorded takes the count that reviewSelection left out of the list's URL.
func (req *pageRequest) recorded() int {
	values := req.URL.Query()
	n, err := strconv.ParseUint(values.Get("recorded"), 10, 16)
	if err == nil {
		values.Del("recorded")
		req.Request = req.Clone(req.Context())
		req.URL.RawQuery = values.Encode()
	}
	return int(n)
}

func (s pageServer) selectionPage(req pageRequest, f form) (page, error) {
	if req.ParseForm() != nil {
		return page{}, errBadForm
	}
	ids := req.Form["incident"]
	if len(ids) > review.MaxIncidents {
		return problem(http.StatusUnprocessableEntity, "Too many incidents are selected",
			fmt.Sprintf("One review holds up to %d. Go back and select fewer.", review.MaxIncidents)).page(), nil
	}
	back, _ := url.ParseQuery(req.Form.Get("list"))
	sel := selection{
		Form: f, List: back.Encode(), Back: address("/incidents", back), Unticked: map[string]bool{},
		Changed: map[string]bool{},
	}
	incidents, err := s.selected(req, ids)
	sel.Entries = req.entries(incidents)
	for _, in := range incidents {
		if f.Refusal == "" {
			break
		}
		i := slices.IndexFunc(f.on, func(r review.Request) bool {
			return r.Incident == in.ID || slices.Contains(in.FormerIDs, r.Incident)
		})
		sel.Unticked[in.ID], sel.Changed[in.ID] = i < 0, i >= 0 && f.on[i] != review.On(in)
	}
	return page{template: "selection", title: "Review", status: f.status, body: sel}, err
}

// selected returns incidents in the order given, each once.
func (s pageServer) selected(req pageRequest, ids []string) ([]drift.Incident, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	found, _, err := s.Store.Page(req.Context(),
		drift.Filter{IDs: ids, ControlPlanes: req.who.ControlPlanes, Withdrawn: true}, "", "", len(ids))
	if err != nil {
		return nil, err
	}
	var incidents []drift.Incident
	for _, id := range ids {
		var in drift.Incident
		i := slices.IndexFunc(found, func(in drift.Incident) bool { return in.ID == id })
		if i >= 0 {
			in = found[i]
		} else {
			in, err = s.visible(req, id) // it may have been merged into another
		}
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(incidents, func(other drift.Incident) bool { return other.ID == in.ID }) {
			incidents = append(incidents, in)
		}
	}
	return incidents, nil
}
