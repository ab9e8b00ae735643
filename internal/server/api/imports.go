package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/pipeline"
	"github.com/driftwindow/driftwindow/internal/store"
)

type importList struct {
	Imports []drift.ListedImport `json:"imports" nullable:"false"`
}

type retractionRequest struct {
	Body struct {
		Import   string `json:"import" minLength:"1" maxLength:"512" doc:"The import's name, as it is listed."`
		Reason   string `json:"reason" doc:"Why it is wrong, in up to 4,000 characters."`
		Reviewer string `json:"reviewer,omitempty" doc:"The name to record if there is no sign-in. Otherwise it is ignored."`
	}
}

type retracted struct {
	Retraction drift.Retraction `json:"retraction"`
	Revisions  int              `json:"revisions" doc:"How many incidents were withdrawn or revised."`
}

func (s service) importRoutes(routes huma.API) {
	get(s, routes, huma.Operation{
		OperationID: "list-imports", Path: "/imports",
		Summary: "List the imports, retracted ones too, oldest first; needs access to every control plane",
	}, func(ctx context.Context, _ *struct{}) (importList, error) {
		if err := wholeInstallation(ctx, "the list of imports"); err != nil {
			return importList{}, err
		}
		imports, err := s.Store.Imports(ctx)
		return importList{imports}, err
	})
	huma.Register(routes, huma.Operation{
		OperationID: "retract-import", Method: http.MethodPost, Path: prefix + "/retractions",
		Summary: "Retract a wrong import, and answer once what rested on it is withdrawn; " +
			"needs an unrestricted reviewer",
		DefaultStatus: http.StatusCreated,
		Errors: []int{
			http.StatusForbidden, http.StatusNotFound, http.StatusConflict, http.StatusServiceUnavailable,
		},
	}, s.retract)
}

func (s service) retract(ctx context.Context, request *retractionRequest) (*answer[retracted], error) {
	var revisions int
	r, err := s.Reviews.Retraction(ctx, request.Body.Import, request.Body.Reason, request.Body.Reviewer)
	if err == nil {
		r, revisions, err = s.Pipeline.Retract(ctx, r)
	}
	switch {
	case errors.Is(err, store.ErrNoImport):
		return nil, huma.Error404NotFound(store.ErrNoImport.Error())
	case errors.Is(err, pipeline.ErrRetracted):
		return nil, huma.Error409Conflict(pipeline.ErrRetracted.Error())
	case errors.Is(err, pipeline.ErrUnfinished):
		s.Log.Warn("a retraction was cut short", "import", r.Import.Name, "error", err)
		return nil, huma.Error503ServiceUnavailable(pipeline.ErrUnfinished.Error())
	case err != nil:
		return nil, s.problem(ctx, err)
	}
	s.Log.Info("retracted an import", "import", r.Import.Name, "reviewer", r.Reviewer, "revisions", revisions)
	return &answer[retracted]{retracted{r, revisions}}, nil
}
