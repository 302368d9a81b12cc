// Package process runs a Redis-compatible server as a child process, and talks to it.
package process

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Patience bounds every wait. It only turns a hang into a failure, so it is
// long enough for a busy machine.
const Patience = 60 * time.Second

// Server is a server process that can be started many times on one directory and port.
type Server struct {
	Command []string // the program, and what comes before its directives
	Args    []string // directives; read at each start
	Dir     string
	Host    string // an address of loopback; empty for 127.0.0.1
	Port    int    // 0 takes a FreePort at the first start

	process *os.Process
	exited  chan struct{}
	exitErr error
	output  lockedBuffer
}

// Addr returns the server's host and port.
func (s *Server) Addr() string { return net.JoinHostPort(s.host(), strconv.Itoa(s.Port)) }

func (s *Server) host() string { return cmp.Or(s.Host, "127.0.0.1") }

// Pid returns the id of the latest process.
func (s *Server) Pid() int { return s.process.Pid }

// Output returns what the server has printed, over all its runs.
func (s *Server) Output() string { return s.output.String() }

// LastWords quotes the end of the output, each line after a line break.
func (s *Server) LastWords() (text string) {
	lines := strings.Split(strings.TrimSpace(s.Output()), "\n")
	for _, line := range lines[max(len(lines)-5, 0):] {
		text += fmt.Sprintf("\n  %.400q", line)
	}
	return text
}

// Start launches the server and waits until it has loaded its data.
func (s *Server) Start() error {
	// Whoever has the port would answer in the server's place.
	if s.Port != 0 {
		if err := checkUnused(s.Addr()); err != nil {
			return err
		}
	}
	if err := s.Launch(); err != nil {
		return err
	}
	return s.AwaitReady()
}

// Launch starts the process and returns at once.
func (s *Server) Launch() (err error) {
	if s.Port == 0 {
		if s.Port, err = FreePort(); err != nil {
			return err
		}
	}
	place := []string{"--bind", s.host(), "--port", strconv.Itoa(s.Port), "--dir", s.Dir}
	cmd := exec.Command(s.Command[0], slices.Concat(s.Command[1:], place, s.Args)...)
	cmd.Stdout = &s.output
	cmd.Stderr = &s.output
	cmd.SysProcAttr = childAttributes()
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process = cmd.Process
	s.exited = exited
	go func() {
		s.exitErr = cmd.Wait()
		close(exited)
	}()
	return nil
}

// AwaitReady waits until PING gets any reply but LOADING.
func (s *Server) AwaitReady() error {
	var conn *Conn
	for deadline := time.Now().Add(10 * Patience); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if !s.Running() {
			return fmt.Errorf("the server ended while starting: %w\n%s", errors.Join(s.exitErr, os.ErrProcessDone), s.Output())
		}
		if conn == nil {
			conn, _ = Dial(s.Addr())
			continue
		}
		reply, err := conn.Do("PING")
		if err == nil && bytes.HasPrefix(reply.Text, []byte("LOADING")) {
			continue
		}
		conn.Close()
		conn = nil
		if err == nil {
			return nil
		}
	}
	return fmt.Errorf("the server did not become ready\n%s", s.Output())
}

// Running reports whether the process is alive.
func (s *Server) Running() bool {
	select {
	case <-s.exited:
		return false
	default:
		return s.process != nil
	}
}

// Kill is `kill -9` of the server and of any child that it forked.
func (s *Server) Kill() {
	if s.Running() {
		s.Signal(syscall.SIGKILL)
		<-s.exited
	}
}

// Signal sends a signal to the server, if it runs, and to any child that it forked.
func (s *Server) Signal(signal syscall.Signal) {
	if s.Running() {
		_ = syscall.Kill(-s.process.Pid, signal) // it may have just ended by itself
	}
}

// Stop sends SIGTERM and returns what Wait returns.
func (s *Server) Stop() error {
	if err := s.process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	return s.Wait()
}

// Wait waits for the process to end. The error is nil if its exit status was 0.
func (s *Server) Wait() error {
	select {
	case <-s.exited:
		return s.exitErr
	case <-time.After(Patience):
		return errors.New("the server did not end")
	}
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
