package main

import (
	"context"
	"errors"
)

func benchKinds(context.Context, *bench) error { return errors.ErrUnsupported }
