package drift

import "time"

// A Prompt is a collector's answer to a request to have a resource reconciled.
type Prompt struct {
	Resource Resource `json:"resource"`
}

// Evidence returns the prompt as a fact of the given time.
func (p Prompt) Evidence(at time.Time, via Channel) Evidence {
	return identified(Evidence{Time: at, Prompt: &p}, via)
}
