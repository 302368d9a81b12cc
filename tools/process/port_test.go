package process

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const rivalPort = "CAIRN_TEST_RIVAL_PORT"

// TestMain lets the test binary stand for another test package, which wants one certain port.
func TestMain(m *testing.M) {
	if port, err := strconv.Atoi(os.Getenv(rivalPort)); err == nil {
		_, err := claimAmong(port, 1)
		fmt.Print(err)
		return
	}
	m.Run()
}

func TestAPortWithNoServerOnItGoesToNobodyElse(t *testing.T) {
	port, err := FreePort()
	must(t, err)
	runtime.GC()
	if _, err := claimAmong(port, 1); err == nil {
		t.Error("this process got the port a second time")
	}
	rival := exec.Command(os.Args[0])
	rival.Env = append(os.Environ(), rivalPort+"="+strconv.Itoa(port))
	said, err := rival.Output()
	must(t, err)
	if !strings.Contains(string(said), "address already in use") {
		t.Errorf("another process was not refused the port: %s", said)
	}
}

func TestAServerIsNotMistakenForAStrangerOnItsPort(t *testing.T) {
	stranger, err := Listen()
	must(t, err)
	defer stranger.Close()
	_, portText, _ := strings.Cut(stranger.Addr().String(), ":")
	port, err := strconv.Atoi(portText)
	must(t, err)
	server := Server{Command: []string{"true"}, Port: port}
	if err := server.Start(); err == nil || !strings.Contains(err.Error(), "another program listens") {
		t.Errorf("Start: %v", err)
	}
}
