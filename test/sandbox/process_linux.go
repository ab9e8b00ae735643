package sandbox

import "syscall"

// apart keeps a terminal's signals from a program, so that the sandbox can stop
// things in order, and ends the program if the sandbox is killed.
func apart() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
