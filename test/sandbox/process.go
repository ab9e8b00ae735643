package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// grace is how long a program may take to stop before it is killed.
const grace = 20 * time.Second

// A Process is one of the product's programs, running in the background.
type Process struct {
	cmd    *exec.Cmd
	cancel context.CancelFunc
	exited chan struct{}
}

func (s *Sandbox) launch(program string, args []string) (*Process, error) {
	log, err := s.openLog(program)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	wanted, cancel := context.WithCancel(context.Background())
	cmd := s.Command(wanted, program, args...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr, cmd.WaitDelay = log, log, apart(), grace
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if err := cmd.Start(); err != nil {
		cancel()
		return nil, err
	}
	p := &Process{cmd: cmd, cancel: cancel, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // ProcessState says the same.
		if wanted.Err() == nil {
			text, _ := os.ReadFile(s.Log(program))
			s.fail(fmt.Errorf("the %s has stopped (%s); its log ends:\n%s",
				program, cmd.ProcessState, text[max(0, len(text)-2000):]))
		}
	}()
	s.onStop(func() { _ = p.Stop() })
	return p, nil
}

// Stop asks the program to stop, waits, and fails unless it exited cleanly.
func (p *Process) Stop() error {
	p.cancel()
	<-p.exited
	if !p.cmd.ProcessState.Success() {
		return fmt.Errorf("%s did not stop cleanly: %s", p.cmd.Path, p.cmd.ProcessState)
	}
	return nil
}
