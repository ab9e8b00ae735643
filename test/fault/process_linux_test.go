package fault

import "syscall"

// bound sends a program a signal if the test is killed.
func bound(by syscall.Signal) *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: by} }
