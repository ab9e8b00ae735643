package reporter

import "context"

// PromptFlags say whether and when providers are asked to revert at once.
type PromptFlags struct{}

func (PromptFlags) duty(context.Context, *service) (duty, error) { return duty{}, nil }
