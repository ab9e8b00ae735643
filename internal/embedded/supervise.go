package embedded

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/driftwindow/driftwindow/internal/parallel"
)

// retryEvery is how often a full disk is tried again.
const retryEvery = time.Second

// An instance is one run of an engine.
type instance struct {
	// stop returns once the engine has stopped. It may be called again.
	stop func()
	// wait returns the reason once the engine has stopped or can no longer write.
	wait func() error
}

// A supervisor starts an engine again when its disk has been full and has room.
// Neither engine can be relied on to go on by itself: NATS refuses all writes to a
// stream after one has failed.
type supervisor struct {
	folder *Folder
	start  func(context.Context) (instance, error)
	// whileStopped, if set, is called when the engine has stopped, and its result before the next start.
	whileStopped func() (undo func())
	log          *slog.Logger
}

// adopt makes a running engine the folder's to watch and to stop.
func (s supervisor) adopt(first instance) {
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() {
		err := s.run(ctx, first)
		if ctx.Err() != nil {
			return
		}
		select {
		case s.folder.died <- err:
		default:
		}
	})
	s.folder.mu.Lock()
	defer s.folder.mu.Unlock()
	s.folder.stops = append(s.folder.stops, func() { cancel(); watching.Wait() })
}

// run returns when ctx ends, or when the engine stops for another reason than its disk.
func (s supervisor) run(ctx context.Context, running instance) error {
	for {
		forget := context.AfterFunc(ctx, running.stop)
		reason := running.wait()
		forget()
		running.stop()
		if ctx.Err() != nil || !s.diskCaused(reason) {
			return reason
		}
		s.log.Error("recording has paused until the data folder's disk has room",
			"folder", s.folder.dir, "error", reason)
		var err error
		running, err = s.restart(ctx)
		if err != nil {
			return err
		}
		s.log.Info("the data folder's disk has room; recording resumes")
	}
}

func (s supervisor) diskCaused(failure error) bool {
	return errors.Is(failure, errCannotWrite) || s.folder.tryWrite() != nil
}

func (s supervisor) restart(ctx context.Context) (instance, error) {
	s.folder.waiting.Add(1)
	defer s.folder.waiting.Add(-1)
	for {
		if err := s.awaitDiskSpace(ctx); err != nil {
			return instance{}, err
		}
		running, err := s.start(ctx)
		if err == nil || !s.diskCaused(err) {
			return running, err
		}
	}
}

func (s supervisor) awaitDiskSpace(ctx context.Context) error {
	if s.whileStopped != nil {
		undo := s.whileStopped()
		defer undo()
	}
	for {
		if !parallel.Sleep(ctx, retryEvery) {
			return ctx.Err()
		}
		err := s.folder.tryWrite()
		if err == nil {
			return nil
		}
	}
}
