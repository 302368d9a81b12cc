package server

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/engine/config"
)

func inspectListener(t *testing.T, directives []string, inspect func(fd int) error) {
	settings, err := config.Load(directives)
	must(t, err)
	listener, err := endpoint{network: "tcp4", address: "127.0.0.1:0"}.listen(settings)
	if errors.Is(err, syscall.EPERM) {
		t.Skip(err)
	}
	must(t, err)
	defer listener.Close()
	socket, err := listener.(syscall.Conn).SyscallConn()
	must(t, err)
	must(t, control(socket, inspect))
}

func TestListenerHasTheBacklog(t *testing.T) {
	inspectListener(t, []string{"--tcp-backlog", "7"}, func(fd int) error {
		info, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO)
		// Linux reports a listener's backlog in this field.
		if err == nil && info.Sacked != 7 {
			t.Errorf("the backlog is %d", info.Sacked)
		}
		return err
	})
}

func TestListenerHasTheMark(t *testing.T) {
	inspectListener(t, []string{"--socket-mark-id", "42"}, func(fd int) error {
		mark, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_MARK)
		if mark != 42 {
			t.Errorf("the mark is %d", mark)
		}
		return err
	})
}

func TestUnixSocketHasTheGroup(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can choose any group")
	}
	const group = 4321
	at := endpoint{network: "unix", address: filepath.Join(t.TempDir(), "s")}
	settings := config.Default()
	settings.UnixSocketGroup = "no such group"
	if _, err := at.listen(settings); err == nil {
		t.Fatal("an unknown group was accepted")
	}
	settings.UnixSocketGroup = strconv.Itoa(group)
	settings.UnixSocketPerm = 0o660
	listener, err := at.listen(settings)
	must(t, err)
	defer listener.Close()
	var info unix.Stat_t
	must(t, unix.Stat(at.address, &info))
	if info.Gid != group || info.Mode&0o777 != 0o660 {
		t.Errorf("its group is %d and its mode %o", info.Gid, info.Mode)
	}
}
