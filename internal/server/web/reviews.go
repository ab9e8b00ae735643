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

func (v visit) blankForm() form { return form{SignedIn: v.who.Authenticated} }

// submit hands a posted form to the desk. Whatever goes wrong there comes back
// in the form, so that nothing typed is lost.
func (s site) submit(v visit) (form, error) {
	if v.ParseForm() != nil {
		return form{}, errBadForm
	}
	f := v.blankForm()
	f.Judgement = review.Judgement{
		Verdict: drift.Verdict(v.PostForm.Get("verdict")), Note: v.PostForm.Get("note"),
		Ticket: v.PostForm.Get("ticket"), Reviewer: v.PostForm.Get("reviewer"),
	}
	for _, seen := range v.PostForm["on"] {
		var r review.Request
		if _, err := fmt.Sscanf(seen, seenFormat, &r.Revision, &r.After, &r.Incident); err != nil {
			return form{}, errBadForm
		}
		f.on = append(f.on, r)
	}
	if _, err := s.Desk.Submit(v.Context(), f.Judgement, f.on...); err != nil {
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
func (s site) refused(v visit, f form, build func(visit, form) (page, error)) page {
	p, err := build(v, f)
	if err == nil {
		return p
	}
	t := s.failure(v.Context(), err)
	t.Form = f
	return t.page()
}

func (s site) reviewIncident(v visit) (page, error) {
	f, err := s.submit(v)
	switch {
	case err != nil:
		return page{}, err
	case f.Refusal != "":
		return s.refused(v, f, s.incidentPage), nil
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

func (s site) selection(v visit) (page, error) { return s.selectionPage(v, v.blankForm()) }

func (s site) reviewSelection(v visit) (page, error) {
	f, err := s.submit(v)
	switch {
	case err != nil:
		return page{}, err
	case f.Refusal != "":
		return s.refused(v, f, s.selectionPage), nil
	}
	back, _ := url.ParseQuery(v.PostForm.Get("list"))
	back.Set("recorded", strconv.Itoa(len(f.on)))
	return page{redirect: address("/incidents", back)}, nil
}

// recorded takes the count that reviewSelection left out of the list's URL.
func (v *visit) recorded() int {
	values := v.URL.Query()
	n, err := strconv.ParseUint(values.Get("recorded"), 10, 16)
	if err == nil {
		values.Del("recorded")
		v.Request = v.Clone(v.Context())
		v.URL.RawQuery = values.Encode()
	}
	return int(n)
}

func (s site) selectionPage(v visit, f form) (page, error) {
	if v.ParseForm() != nil {
		return page{}, errBadForm
	}
	ids := v.Form["incident"]
	if len(ids) > review.MaxIncidents {
		return problem(http.StatusUnprocessableEntity, "Too many incidents are selected",
			fmt.Sprintf("One review holds up to %d. Go back and select fewer.", review.MaxIncidents)).page(), nil
	}
	back, _ := url.ParseQuery(v.Form.Get("list"))
	sel := selection{
		Form: f, List: back.Encode(), Back: address("/incidents", back), Unticked: map[string]bool{},
		Changed: map[string]bool{},
	}
	incidents, err := s.selected(v, ids)
	sel.Entries = v.entries(incidents)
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
func (s site) selected(v visit, ids []string) ([]drift.Incident, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	found, _, err := s.Store.Page(v.Context(),
		drift.Filter{IDs: ids, ControlPlanes: v.who.ControlPlanes, Withdrawn: true}, "", "", len(ids))
	if err != nil {
		return nil, err
	}
	var incidents []drift.Incident
	for _, id := range ids {
		var in drift.Incident
		if i := slices.IndexFunc(found, func(in drift.Incident) bool { return in.ID == id }); i >= 0 {
			in = found[i]
		} else if in, err = s.visible(v, id); err != nil { // it may live on in another
			return nil, err
		}
		if !slices.ContainsFunc(incidents, func(other drift.Incident) bool { return other.ID == in.ID }) {
			incidents = append(incidents, in)
		}
	}
	return incidents, nil
}
