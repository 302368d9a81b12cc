package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/user"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/engine/config"
)

func (at endpoint) listen(settings *config.Config) (net.Listener, error) {
	if at.network == "unix" {
		if err := removeStaleSocket(at.address); err != nil {
			return nil, err
		}
	}
	options := net.ListenConfig{Control: func(_, _ string, socket syscall.RawConn) error {
		return control(socket, func(fd int) error { return at.prepare(fd, settings) })
	}}
	options.SetMultipathTCP(settings.Multipath)
	listener, err := options.Listen(context.Background(), at.network, at.address)
	if err != nil {
		return nil, err
	}
	err = setBacklog(listener, settings.TCPBacklog)
	if err == nil && at.network == "unix" {
		err = grantAccess(at.address, settings)
	}
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// prepare sets what must hold from the moment when the socket is bound.
func (at endpoint) prepare(fd int, settings *config.Config) error {
	switch {
	case at.network == "unix" && settings.UnixSocketPerm != 0:
		// On Linux the file starts with this mode, so nobody slips in before grantAccess. Other systems refuse the call.
		_ = unix.Fchmod(fd, 0o600)
	case at.network != "unix" && settings.SocketMark != 0:
		if err := setMark(fd, settings.SocketMark); err != nil {
			return fmt.Errorf("socket-mark-id: %w", err)
		}
	}
	return nil
}

// setBacklog listens a second time, which only changes the length of the queue. Package net always asks for the longest.
func setBacklog(listener net.Listener, backlog int) error {
	socket, err := listener.(syscall.Conn).SyscallConn() //nolint:forcetypeassert // TCP and Unix listeners have the method
	if err != nil {
		return err
	}
	return control(socket, func(fd int) error { return os.NewSyscallError("listen", unix.Listen(fd, backlog)) })
}

func control(socket syscall.RawConn, change func(fd int) error) error {
	var failure error
	err := socket.Control(func(fd uintptr) { failure = change(int(fd)) })
	return errors.Join(err, failure)
}

func grantAccess(path string, settings *config.Config) error {
	if settings.UnixSocketGroup != "" {
		if err := giveToGroup(path, settings.UnixSocketGroup); err != nil {
			return fmt.Errorf("unixsocketgroup: %w", err)
		}
	}
	if settings.UnixSocketPerm == 0 {
		return nil
	}
	return os.Chmod(path, settings.UnixSocketPerm)
}

// giveToGroup takes a number too, since without cgo only the groups in /etc/group have names.
func giveToGroup(path, nameOrID string) error {
	group, lookupErr := user.LookupGroup(nameOrID)
	if lookupErr == nil {
		nameOrID = group.Gid
	}
	id, err := strconv.ParseUint(nameOrID, 10, 31)
	if err != nil {
		return lookupErr
	}
	return os.Chown(path, -1, int(id))
}

// removeStaleSocket removes what a killed server left, but neither a live socket nor any other file.
func removeStaleSocket(path string) error {
	if info, err := os.Lstat(path); err != nil || info.Mode().Type() != fs.ModeSocket {
		return nil //nolint:nilerr // listening reports whatever is in the way
	}
	other, err := net.Dial("unix", path)
	if err == nil {
		_ = other.Close() // nothing was sent
	}
	// A live server whose backlog is full turns the connection away with EAGAIN.
	if err == nil || errors.Is(err, syscall.EAGAIN) {
		return fmt.Errorf("another server listens on %s", path)
	}
	return os.Remove(path)
}
