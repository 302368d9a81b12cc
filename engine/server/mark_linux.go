package server

import "golang.org/x/sys/unix"

// setMark tags the packets of a listener's connections, for firewall and routing rules.
func setMark(fd int, mark int64) error {
	return unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_MARK, int(mark))
}
