package review

import (
	"errors"
	"strings"
)

// A Refusal is why one incident of a submission cannot be reviewed.
type Refusal struct {
	Incident string
	Err      error
}

// Refusals is an error that names every refused incident, so that one more try can succeed.
type Refusals []Refusal

// Error gives each reason in full for its first incident, and then the IDs of the others.
func (all Refusals) Error() string {
	var reasons []error
	byReason := map[error][]Refusal{}
	for _, r := range all {
		reason := errors.Unwrap(r.Err)
		if byReason[reason] == nil {
			reasons = append(reasons, reason)
		}
		byReason[reason] = append(byReason[reason], r)
	}
	texts := make([]string, len(reasons))
	for i, reason := range reasons {
		var others []string
		for _, r := range byReason[reason][1:] {
			others = append(others, r.Incident)
		}
		texts[i] = byReason[reason][0].Err.Error()
		if len(others) > 0 {
			texts[i] += " (and likewise " + strings.Join(others, ", ") + ")"
		}
	}
	return strings.Join(texts, "; also, ")
}

// Unwrap lets errors.Is find any of the reasons.
func (all Refusals) Unwrap() []error {
	errs := make([]error, len(all))
	for i, r := range all {
		errs[i] = r.Err
	}
	return errs
}
