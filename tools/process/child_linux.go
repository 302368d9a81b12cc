package process

import "syscall"

// childAttributes gives a server a process group of its own, and ends it with
// its parent, so that a test that times out leaves nothing behind.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
