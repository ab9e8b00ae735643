package api

import (
	"context"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/driftwindow/driftwindow/internal/pipeline"
	"github.com/driftwindow/driftwindow/internal/server/access"
)

const jsonLines = "application/x-ndjson"

// A RecorrelationLine is a line of the answer to POST /api/v1/recorrelations.
// The last one is Finished or has an Error; otherwise the answer broke off.
type RecorrelationLine struct {
	pipeline.Progress
	Error string `json:"error,omitempty"`
}

func (s service) recorrelationRoutes(routes huma.API) {
	line := routes.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[RecorrelationLine](), true, "")
	huma.Register(routes, huma.Operation{
		OperationID: "recorrelate", Method: http.MethodPost, Path: prefix + "/recorrelations",
		Summary: "Run today's rules over all stored evidence, and tell of the progress",
		Responses: map[string]*huma.Response{"200": {
			Description: "Progress, one object a line",
			Content:     map[string]*huma.MediaType{jsonLines: {Schema: line}},
		}},
	}, func(ctx context.Context, _ *struct{}) (*huma.StreamResponse, error) {
		if !access.From(ctx).ReviewsAll() {
			return nil, huma.Error403Forbidden("a recorrelation revises every control plane's incidents, " +
				"so it takes a reviewer with unrestricted access")
		}
		return &huma.StreamResponse{Body: s.recorrelate}, nil
	})
}

func (s service) recorrelate(exchange huma.Context) {
	r, w := humago.Unwrap(exchange)
	var last pipeline.Progress
	// A client that has left is noticed by its context.
	send := func(line RecorrelationLine) {
		w.Header().Set("Content-Type", jsonLines)
		_ = marshal(w, line)
		_ = http.NewResponseController(w).Flush()
	}
	err := s.Pipeline.Recorrelate(r.Context(), func(p pipeline.Progress) {
		last = p
		send(RecorrelationLine{Progress: p})
	})
	switch {
	case err == nil:
		s.Log.Info("recorrelated", "resources", last.Done, "revisions", last.Revisions)
	case r.Context().Err() != nil:
		s.Log.Info("the client of a recorrelation has left; it goes on in the background")
	case last.Stage == "":
		problem := s.problem(r.Context(), err)
		refuse(w, problem.GetStatus(), problem.Error())
	default:
		send(RecorrelationLine{Progress: last, Error: s.problem(r.Context(), err).Error()})
	}
}
