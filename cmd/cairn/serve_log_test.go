package main

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/test/harness"
)

func TestSyslogGetsMessagesOnceItListens(t *testing.T) {
	dir := t.TempDir()
	mock := syslogAddress{"unixgram", filepath.Join(dir, "s")}
	settings, err := config.Load([]string{
		"--logfile", filepath.Join(dir, "log"), "--syslog-enabled", "yes", "--syslog-ident", "cache", "--syslog-facility", "local3",
		"--hide-user-data-from-log", "yes",
	})
	harness.Check(t, err)
	log, err := openServerLog(settings, mock)
	harness.Check(t, err)
	socket, err := net.ListenPacket(mock.network, mock.address)
	harness.Check(t, err)
	defer socket.Close()
	harness.Check(t, socket.SetDeadline(time.Now().Add(harness.Patience)))

	log.Debug("below the level")
	log.Warn("stopped", "error", errors.New(`cannot apply ["SET" "private \"key\""]: no`))
	log.flush()
	packet := make([]byte, 1024)
	n, _, err := socket.ReadFrom(packet)
	harness.Check(t, err)
	const message = `msg=stopped error="cannot apply [(redacted) (redacted)]: no"`
	// The priority is eight times local3's 19, plus a warning's 4.
	if !regexp.MustCompile(`^<156>.* cache\[\d+\]: ` + regexp.QuoteMeta(message) + "\n$").Match(packet[:n]) {
		t.Errorf("syslog got %q", packet[:n])
	}
	text, err := os.ReadFile(settings.LogFile)
	if err != nil || !strings.Contains(string(text), message) || !strings.Contains(string(text), "syslog does not answer") {
		t.Errorf("the file has %q (%v)", text, err)
	}
}

// frozenFile takes no line until it is thawed.
type frozenFile struct {
	thawed chan struct{}
	lines  chan string
}

func (f frozenFile) Write(line []byte) (int, error) {
	<-f.thawed
	f.lines <- string(line)
	return len(line), nil
}

func TestAFrozenLogHoldsUpNobody(t *testing.T) {
	file := frozenFile{make(chan struct{}), make(chan string, 2*maxQueuedLines)}
	queue := newLineQueue(file)
	_, _ = queue.Write([]byte("first"))
	for range 2 * maxQueuedLines {
		_, _ = queue.Write([]byte("later"))
	}
	close(file.thawed)
	if first, second := <-file.lines, <-file.lines; first != "first" || second != "later" {
		t.Errorf("got %s and %s", first, second)
	}
}

func TestACrashIsLoggedWithItsCause(t *testing.T) {
	crashes := map[string]func(){
		"panic: our own bug":                          func() { panic("our own bug") },
		"fatal error: sync: unlock of unlocked mutex": new(sync.Mutex).Unlock,
	}
	if cause := os.Getenv("CRASH_CAUSE"); cause != "" {
		settings, err := config.Load([]string{"--logfile", os.Getenv("CRASH_LOG")})
		harness.Check(t, err)
		new(crashLog).follow(settings)
		go crashes[cause]()
		time.Sleep(harness.Patience)
		return
	}
	for cause := range crashes {
		path := filepath.Join(t.TempDir(), "log")
		child := exec.Command(os.Args[0], "-test.run", t.Name())
		child.Env = append(os.Environ(), "CRASH_CAUSE="+cause, "CRASH_LOG="+path)
		terminal, _ := child.CombinedOutput() // it is meant to fail
		logged, err := os.ReadFile(path)
		if err != nil || !strings.Contains(string(logged), cause) || !strings.Contains(string(terminal), "goroutine ") {
			t.Errorf("the log has %.200q (%v), and the terminal %.200q", logged, err, terminal)
		}
	}
}
