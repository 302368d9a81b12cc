//go:build !linux

package process

import "syscall"

// childAttributes gives a server a process group of its own.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}
