package main

import (
	"context"
	"errors"
)

func benchService(context.Context, *bench) error { return errors.ErrUnsupported }
