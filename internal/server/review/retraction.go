package review

import (
	"fmt"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/server/access"
)

// Retraction returns a principal's retraction of an import, if they may make it and
// give a reason. The typed name is used only without sign-in.
func Retraction(p access.Principal, name, reason, typedName string) (drift.Retraction, error) {
	if !p.ReviewsAll() {
		return drift.Retraction{}, fmt.Errorf("%w: a retraction can revise any control plane's incidents, "+
			"so it takes a reviewer with unrestricted access", ErrForbidden)
	}
	// The reason and the name have the limits of a review's.
	j, err := Judgement{Verdict: drift.FalsePositive, Note: reason, Reviewer: typedName}.by(p)
	if err != nil {
		return drift.Retraction{}, err
	}
	if j.Note == "" {
		return drift.Retraction{}, fmt.Errorf("%w: give the reason why the import is wrong", ErrInvalid)
	}
	return drift.Retraction{
		Import: drift.Import{Name: name}, Reviewer: j.Reviewer, Authenticated: p.Authenticated, Reason: j.Note,
	}, nil
}
