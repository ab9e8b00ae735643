//go:build !linux

package fault

import "syscall"

// bound has no means here to signal a program if the test is killed.
func bound(syscall.Signal) *syscall.SysProcAttr { return nil }
