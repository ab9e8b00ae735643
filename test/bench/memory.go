package main

import (
	"context"
	"errors"
)

func benchMemory(context.Context, *bench) error { return errors.ErrUnsupported }
