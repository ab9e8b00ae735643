package api

import (
	"context"
	"encoding/base64"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/store"
)

func (s service) incidentRoutes(routes huma.API) {
	get(s, routes, huma.Operation{
		OperationID: "list-incidents", Path: "/incidents",
		Summary: "List incidents, those that began last first",
	}, s.list)
	get(s, routes, huma.Operation{
		OperationID: "get-incident", Path: "/incidents/{id}",
		Summary: "Get an incident, or the one in which a superseded ID lives on",
	}, s.incident)
	get(s, routes, huma.Operation{
		OperationID: "list-revisions", Path: "/incidents/{id}/revisions",
		Summary: "List every revision under an ID, oldest first",
	}, s.revisions)
	get(s, routes, huma.Operation{
		OperationID: "list-evidence", Path: "/incidents/{id}/evidence",
		Summary: "List the evidence that an incident cites, oldest first",
	}, s.evidence)
}

// Scope limits an answer to a period and a control plane.
type Scope struct {
	From         time.Time `query:"from" doc:"Leave out what ended before this."`
	To           time.Time `query:"to" doc:"Leave out what began after this."`
	ControlPlane string    `query:"controlPlane" maxLength:"1024"`
}

// Resolve is called by huma to check the parameters together.
func (s *Scope) Resolve(huma.Context) []error {
	if !s.To.IsZero() && s.To.Before(s.From) {
		return []error{&huma.ErrorDetail{Location: "query.to", Message: "is before from", Value: s.To}}
	}
	return nil
}

type listRequest struct {
	Scope
	Account   string   `query:"account" maxLength:"1024"`
	Kind      string   `query:"kind" maxLength:"1024" doc:"In any letter case."`
	Name      string   `query:"name" maxLength:"2048" doc:"The resource's name in Kubernetes or in its cloud."`
	Actor     string   `query:"actor" maxLength:"2048" doc:"The name, in any letter case, or the ARN behind any of the changes."`
	Outcome   []string `query:"outcome" maxItems:"32" enum:"reverted,undone,adopted,removed,absorbed,paused,revert_failing,unenforced,pending" doc:"Separated by commas."`
	Withdrawn bool     `query:"withdrawn" doc:"Also list the incidents that later evidence disproved."`
	Limit     int      `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	Cursor    string   `query:"cursor" maxLength:"1024" doc:"The next of the page before."`
}

type incidentPage struct {
	Incidents []drift.Incident `json:"incidents" nullable:"false"`
	Next      string           `json:"next,omitempty" doc:"The cursor of the next page, if there is one."`
}

func (s service) list(ctx context.Context, r *listRequest) (incidentPage, error) {
	after, ok := parseCursor(r.Cursor)
	if !ok {
		return incidentPage{}, huma.Error422UnprocessableEntity("the cursor is not the next of an earlier page")
	}
	filter := store.Filter{
		Within: drift.Span{From: r.From, Until: r.To}, ControlPlane: r.ControlPlane,
		Account: r.Account, Kind: r.Kind, Name: r.Name, Actor: r.Actor, Outcomes: r.Outcome, Withdrawn: r.Withdrawn,
	}
	incidents, err := s.Store.Incidents(ctx, filter, after, r.Limit+1)
	if len(incidents) <= r.Limit {
		return incidentPage{Incidents: incidents}, err
	}
	return incidentPage{Incidents: incidents[:r.Limit], Next: cursor(store.PositionOf(incidents[r.Limit-1]))}, err
}

func cursor(p store.Position) string {
	return base64.RawURLEncoding.EncodeToString([]byte(strconv.FormatInt(p.Start.UnixMilli(), 10) + " " + p.ID))
}

func parseCursor(cursor string) (store.Position, bool) {
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || cursor == "" {
		return store.Position{}, err == nil
	}
	start, id, _ := strings.Cut(string(text), " ")
	millis, err := strconv.ParseInt(start, 10, 64)
	return store.Position{Start: time.UnixMilli(millis), ID: id}, err == nil && id != ""
}

type byID struct {
	ID string `path:"id" maxLength:"256"`
}

func (s service) incident(ctx context.Context, r *byID) (drift.Incident, error) {
	return s.Store.Incident(ctx, r.ID)
}

type revisionList struct {
	Revisions []drift.Incident `json:"revisions" nullable:"false"`
}

func (s service) revisions(ctx context.Context, r *byID) (revisionList, error) {
	revisions, err := s.Store.Revisions(ctx, r.ID)
	return revisionList{revisions}, err
}

type evidenceList struct {
	Evidence []drift.Evidence `json:"evidence" nullable:"false"`
}

func (s service) evidence(ctx context.Context, r *byID) (evidenceList, error) {
	in, err := s.Store.Incident(ctx, r.ID)
	if err != nil {
		return evidenceList{}, err
	}
	ids := make([]string, len(in.Evidence))
	for i, citation := range in.Evidence {
		ids[i] = citation.ID
	}
	evidence, err := s.Store.Evidence(ctx, ids)
	return evidenceList{evidence}, err
}
