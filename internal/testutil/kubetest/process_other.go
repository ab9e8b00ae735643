//go:build !linux

package kubetest

import "syscall"

// diesWithParent asks for nothing, since only Linux offers it.
func diesWithParent() *syscall.SysProcAttr { return nil }
