package main

import (
	"context"
	"errors"
)

func benchLatency(context.Context, *bench) error { return errors.ErrUnsupported }
