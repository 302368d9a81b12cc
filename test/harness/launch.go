package harness

import (
	"context"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// Launch starts a program, and returns a function that waits for its end. It is killed with all its
// children when the test ends or takes too long, and its complaints are shown if the test failed.
func Launch(t testing.TB, cmd *exec.Cmd) (wait func() error) {
	t.Helper()
	// A file, not a pipe, which children would keep open.
	complaints, err := os.CreateTemp(t.TempDir(), "stderr")
	Check(t, err)
	defer complaints.Close()
	cmd.Stderr = complaints
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	Check(t, cmd.Start())

	kill := func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) } // all may have ended
	ctx, cancel := context.WithTimeout(context.Background(), 3*Patience)
	stop := context.AfterFunc(ctx, kill)
	t.Cleanup(func() {
		stop()
		cancel()
		kill()
		_ = cmd.Wait() // the test has judged it, or it was just killed
		if text, err := os.ReadFile(complaints.Name()); t.Failed() && err == nil {
			t.Logf("the end of the output of %s:\n%s", cmd, text[max(0, len(text)-6000):])
		}
	})
	return cmd.Wait
}

// AwaitListener waits until something accepts connections at a loopback address.
func AwaitListener(t testing.TB, addr string) {
	t.Helper()
	Eventually(t, addr+" is listened on", func() bool {
		conn, err := Dial(addr)
		if err == nil {
			conn.Close()
		}
		return err == nil
	})
}

// FreeAddr returns a loopback address with an unused port.
func FreeAddr(t testing.TB) string {
	t.Helper()
	port, err := FreePort()
	Check(t, err)
	return (&Server{Port: port}).Addr()
}
