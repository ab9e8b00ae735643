package reporter

import "context"

// NotifyFlags say who is told of incidents.
type NotifyFlags struct{}

func (NotifyFlags) duty(context.Context, *service) (duty, error) { return duty{}, nil }
