package main

import (
	"context"
	"errors"
)

func benchPrompt(context.Context, *bench) error { return errors.ErrUnsupported }
