package server

import (
	"context"
	"errors"
)

// ready says why evidence cannot be recorded or read at present, if so.
func (svc *service) ready(ctx context.Context) error {
	if svc.folder != nil {
		if err := svc.folder.Err(); err != nil {
			return err
		}
	}
	lock := svc.pipeline.Lock
	switch {
	case svc.store.Ping(ctx) != nil:
		return errors.New("ClickHouse does not answer")
	case !svc.bus.Connected():
		return errors.New("NATS cannot be reached")
	case svc.lease.Lapsed():
		return errors.New("NATS does not renew the lease: check its disk and its cluster")
	case lock != nil && lock.Failing():
		return errors.New("ClickHouse takes no inserts: check its disk and its replicas")
	case svc.stuck.Load():
		return errors.New("evidence cannot be stored: the log of reporter serve has the cause")
	}
	return nil
}
