package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/engine/config"
)

// detachedVariable tells a server that it already is the background copy.
const detachedVariable = "CAIRN_DETACHED"

// logFile opens the file for every line, as Redis does, so that it can be rotated without a signal.
type logFile string

func (name logFile) Write(line []byte) (int, error) {
	f, err := os.OpenFile(string(name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return 0, err
	}
	n, err := f.Write(line)
	return n, errors.Join(err, f.Close())
}

func newLogger(c *config.Config, level slog.Leveler) (*slog.Logger, error) {
	var out io.Writer = os.Stdout
	if c.LogFile != "" {
		out = logFile(c.LogFile)
		if _, err := out.Write(nil); err != nil {
			return nil, err
		}
	}
	return slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: level})), nil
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
func detach() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	child := exec.Command(self, os.Args[1:]...)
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
