package clients

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

var onRedis = flag.Bool("redis", false, "run against Redis with appendfsync always, not against Cairn")

func startServer(t *testing.T) *harness.Node {
	t.Helper()
	if *onRedis {
		return harness.StartRedis(t, "--appendonly", "yes", "--appendfsync", "always")
	}
	return harness.StartCairn(t)
}

// launch starts a program, and returns a function that waits for its end. It is killed with all its
// children when the test ends or takes too long, and its complaints are shown if the test failed.
func launch(t *testing.T, cmd *exec.Cmd) (wait func() error) {
	t.Helper()
	// A file, not a pipe, which children would keep open.
	complaints, err := os.CreateTemp(t.TempDir(), "stderr")
	harness.Check(t, err)
	defer complaints.Close()
	cmd.Stderr, cmd.SysProcAttr = complaints, &syscall.SysProcAttr{Setpgid: true}
	harness.Check(t, cmd.Start())

	kill := func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) } // all may have ended
	ctx, cancel := context.WithTimeout(context.Background(), 3*harness.Patience)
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

// runApplication runs one of the programs in testdata, and crashes the server whenever it asks.
func runApplication(t *testing.T, cmd *exec.Cmd, environment ...string) {
	t.Helper()
	server := startServer(t)
	cmd.Env = append(append(os.Environ(), environment...), fmt.Sprint("PORT=", server.Port))
	answers, err := cmd.StdinPipe()
	harness.Check(t, err)
	output, err := cmd.StdoutPipe()
	harness.Check(t, err)
	wait := launch(t, cmd)

	crashes, last := 0, ""
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if last = lines.Text(); last != "crash" {
			t.Log(last)
			continue
		}
		server.Crash()
		crashes++
		_, err := fmt.Fprintln(answers)
		harness.Check(t, err)
	}
	if err := wait(); err != nil || crashes == 0 || last != "done" {
		t.Fatalf("the application ended with error %v after %d crashes", err, crashes)
	}
}

// expect compares a result and its error, as fmt prints them, with want.
func expect[T any](t *testing.T, want string, result func() (T, error)) {
	t.Helper()
	value, err := result()
	got := fmt.Sprint(value)
	if err != nil {
		got = "error: " + err.Error()
	}
	if got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}
