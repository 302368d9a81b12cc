package server

import (
	"net"
	"os"
	"syscall"
	"testing"
)

func TestWhichAddressesMayBeMissing(t *testing.T) {
	for _, test := range []struct {
		errno          syscall.Errno
		optional, want bool
	}{
		{syscall.EAFNOSUPPORT, false, true},
		{syscall.EPROTONOSUPPORT, false, true},
		{syscall.EADDRNOTAVAIL, false, false},
		{syscall.EADDRNOTAVAIL, true, true},
		{syscall.EADDRINUSE, true, false},
	} {
		err := &net.OpError{Op: "listen", Err: os.NewSyscallError("socket", test.errno)}
		if got := (endpoint{optional: test.optional}).mayLack(err); got != test.want {
			t.Errorf("%+v gives %v", test, got)
		}
	}
}
