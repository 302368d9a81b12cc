package clients

import (
	"bufio"
	"flag"
	"fmt"
	"os"
	"os/exec"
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

// runApplication runs one of the programs in testdata, and crashes the server whenever it asks.
func runApplication(t *testing.T, cmd *exec.Cmd, environment ...string) {
	t.Helper()
	server := startServer(t)
	cmd.Env = append(append(os.Environ(), environment...), fmt.Sprint("PORT=", server.Port))
	answers, err := cmd.StdinPipe()
	harness.Check(t, err)
	output, err := cmd.StdoutPipe()
	harness.Check(t, err)
	wait := harness.Launch(t, cmd)

	crashes, last := 0, ""
	for lines := bufio.NewScanner(output); lines.Scan(); {
		last = lines.Text()
		if last != "crash" {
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
