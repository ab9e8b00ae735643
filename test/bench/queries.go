package main

import (
	"context"
	"errors"
)

func benchQueries(context.Context, *bench) error { return errors.ErrUnsupported }
