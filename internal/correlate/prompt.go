package correlate

import "github.com/driftwindow/driftwindow/internal/drift"

// prompt takes in a request to reconcile the resource.
func (f *fold) prompt(drift.Evidence) {}

func (f *fold) citePrompts(*drift.Incident) {}
