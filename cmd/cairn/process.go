package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/engine/config"
)

// detachedVariable tells a server that it already is the background copy.
const detachedVariable = "CAIRN_DETACHED"

// concealArgs returns a copy of the last arguments of the process, and overwrites the secrets in the originals.
// os.Args points into the very memory that ps shows, so this is the one place where a string is written to.
func concealArgs(count int) []string {
	originals := os.Args[len(os.Args)-count:]
	copies := make([]string, count)
	for i, arg := range originals {
		copies[i] = strings.Clone(arg)
	}
	for _, secret := range config.SecretArgs(originals) {
		copy(unsafe.Slice(unsafe.StringData(secret), len(secret)), strings.Repeat("*", len(secret)))
	}
	return copies
}

// supervisor returns the socket on which systemd listens, if the server is to report to it.
func supervisor(c *config.Config) string {
	if c.Supervised == "systemd" || c.Supervised == "auto" {
		return os.Getenv("NOTIFY_SOCKET")
	}
	return ""
}

func notifySupervisor(c *config.Config, logger *slog.Logger, state string) {
	if supervisor(c) == "" {
		return
	}
	conn, err := net.Dial("unixgram", supervisor(c))
	if err == nil {
		_, err = io.WriteString(conn, state)
		err = errors.Join(err, conn.Close())
	}
	if err != nil {
		logger.Warn("systemd cannot be told", "state", state, "error", err)
	}
}

func mustDetach(c *config.Config) bool {
	return c.Daemonize && supervisor(c) == "" && os.Getenv(detachedVariable) == ""
}

// detach runs this command again in a session of its own, since Go cannot fork.
// It returns once that copy has the directory and the ports, or has said why not.
// input is what this process has read of its standard input.
func detach(args []string, input io.Reader) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	child := exec.Command(self, append([]string{"serve"}, args...)...)
	child.Args[0] = "cairn" // Under Redis's name, it would take "serve" for a file.
	child.Stdin = input
	child.Env = append(os.Environ(), detachedVariable+"=1")
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	complaints, err := child.StderrPipe()
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		return err
	}
	if n, err := io.Copy(os.Stderr, complaints); n > 0 || err != nil {
		return errors.Join(errors.New("the server did not start"), err)
	}
	return nil
}

// releaseParent lets detach return, by giving up its pipe.
func releaseParent() error {
	if os.Getenv(detachedVariable) == "" {
		return nil
	}
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(unix.Dup2(int(null.Fd()), int(os.Stderr.Fd())), null.Close())
}

// writePIDFile returns the function that removes the file. As in Redis, a failure does not stop the server.
func writePIDFile(c *config.Config, logger *slog.Logger) (remove func()) {
	if c.PIDFile == "" {
		return func() {}
	}
	if err := os.WriteFile(c.PIDFile, fmt.Appendln(nil, os.Getpid()), 0o644); err != nil {
		logger.Warn("the pid file cannot be written", "error", err)
		return func() {}
	}
	return func() { _ = os.Remove(c.PIDFile) }
}
