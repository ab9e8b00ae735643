package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// command returns a command of "reporter" or "collector" that has none of the
// user's AWS, Kubernetes or Driftwindow settings.
func (b *bench) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(b.bin, program), args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "AWS_") || strings.HasPrefix(variable, "DRIFTWINDOW_")
	})
	cmd.Env = append(cmd.Env, "KUBECONFIG="+os.DevNull,
		"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull)
	return cmd
}

// A usage is what a program took.
type usage struct {
	wall, cpu time.Duration
	peak      int64 // resident bytes
}

// run runs a command to its end. Its output is dropped unless Stdout is set.
func run(cmd *exec.Cmd) (usage, error) {
	var said bytes.Buffer
	if cmd.Stderr == nil {
		cmd.Stderr = &said
	}
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return usage{}, err
	}
	exited := make(chan error)
	go func() { exited <- cmd.Wait() }()
	// The peak that wait(2) reports includes that of the parent before the exec.
	sample := time.NewTicker(20 * time.Millisecond)
	defer sample.Stop()
	var peak int64
	for {
		select {
		case <-sample.C:
			if m, err := memoryOf(cmd.Process.Pid); err == nil {
				peak = m.peak
			}
		case err := <-exited:
			if err != nil {
				return usage{}, fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err,
					said.Bytes()[max(0, said.Len()-2000):])
			}
			return usage{time.Since(began), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), peak}, nil
		}
	}
}

// A memory is the resident bytes of a process.
type memory struct {
	now, peak int64
	own       int64 // now, without the pages of its program and other files
}

func memoryOf(pid int) (memory, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return memory{}, err
	}
	m := memory{now: kilobytes(status, "VmRSS"), peak: kilobytes(status, "VmHWM"), own: kilobytes(status, "RssAnon")}
	if m.now == 0 {
		return m, fmt.Errorf("process %d has exited", pid)
	}
	return m, nil
}

// property returns a value from a file of /proc with lines of "name: value".
func property(file []byte, name string) string {
	for line := range strings.Lines(string(file)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// kilobytes returns in bytes a property that is given in kB, or 0.
func kilobytes(file []byte, name string) (n int64) {
	_, _ = fmt.Sscan(property(file, name), &n)
	return n << 10
}
