package main

import (
	"context"
	"errors"
)

func benchHistory(context.Context, *bench) error { return errors.ErrUnsupported }
