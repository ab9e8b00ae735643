package drift

import "time"

// An Owner says whose a resource is.
type Owner struct {
	// Name is what incidents are filtered and grouped by.
	Name string `json:"name"`
}

// An Ancestor is one state of an object above managed resources.
type Ancestor struct {
	Resource Resource `json:"resource"`
}

// Evidence returns the state as a fact of the given time.
func (a Ancestor) Evidence(at time.Time, via Channel) Evidence {
	return identified(Evidence{Time: at, Ancestor: &a}, via)
}
