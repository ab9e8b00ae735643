//go:build !linux

package sandbox

import "syscall"

// apart keeps a terminal's signals from a program, so that the sandbox can stop
// things in order.
func apart() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
