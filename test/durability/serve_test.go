package durability

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/cairn/cairn/test/harness"
)

// counter writes with INCR and RPUSH, so that a record that is lost or replayed twice shows.
type counter struct {
	name         string
	acknowledged int64
}

func (c *counter) writeUntilCut(conn *harness.Conn) {
	for {
		next := strconv.FormatInt(c.acknowledged+1, 10)
		for _, args := range [][]string{{"MULTI"}, {"INCR", "count:" + c.name}, {"RPUSH", "list:" + c.name, next}, {"EXEC"}} {
			if _, err := conn.Must(args...); err != nil {
				return
			}
		}
		c.acknowledged++
	}
}

func (c *counter) check(t *testing.T, client *harness.Client) {
	t.Helper()
	count, _ := strconv.ParseInt(string(client.Must("GET", "count:"+c.name).Text), 10, 64)
	list := client.Must("LRANGE", "list:"+c.name, "0", "-1").Items
	if count < c.acknowledged || count > c.acknowledged+1 || int64(len(list)) != count {
		t.Fatalf("%s: %d were acknowledged, the count is %d and the list has %d", c.name, c.acknowledged, count, len(list))
	}
	for i, item := range list {
		if string(item.Text) != strconv.Itoa(i+1) {
			t.Fatalf("%s: element %d is %s", c.name, i, item.Text)
		}
	}
	c.acknowledged = count
}

func TestKillsDuringWritesAndSnapshotsLoseNothing(t *testing.T) {
	for _, policy := range []string{"always", "everysec"} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			node := harness.StartCairn(t, "--appendfsync", policy)
			counters := make([]counter, 12)
			for range 8 {
				var writers sync.WaitGroup
				for i := range counters {
					counters[i].name = strconv.Itoa(i)
					conn := node.Client().Conn
					writers.Go(func() { counters[i].writeUntilCut(conn) })
				}
				saver := node.Client()
				saver.Must("SAVE")
				writers.Go(func() {
					for err := error(nil); err == nil; _, err = saver.Conn.Do("SAVE") {
					}
				})
				time.Sleep(rand.N(100 * time.Millisecond))
				node.Kill()
				writers.Wait()
				harness.Check(t, node.Start())
				client := node.Client()
				for i := range counters {
					counters[i].check(t, client)
				}
			}
			cairn(t, "verify", node.Dir).exits(0)
		})
	}
}

func TestTheDirectoryIsPrivateAndLocked(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t)
	populate(node.Client(), "a")
	node.Client().Must("SAVE")
	harness.Check(t, filepath.Walk(node.Dir, func(path string, file os.FileInfo, err error) error {
		if err == nil && file.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, file.Mode())
		}
		return nil // the log's files come and go
	}))
	refusesToServe(t, node.Dir, "another server is using "+node.Dir)
}

func TestStoppingIsCleanAndTakesNoSnapshot(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t, "--appendonly", "no")
	populate(node.Client(), "a")
	want := node.Client().Contents()
	harness.Check(t, node.Stop())
	harness.Check(t, node.Start())
	harness.Check(t, node.Client().Send("SHUTDOWN"))
	harness.Check(t, node.Wait())
	harness.Check(t, node.Start())
	sameContents(t, want, node.Client())
	mentions(t, node.Output(), "appendfsync=everysec")
	if strings.Contains(node.Output(), "did not stop cleanly") || len(glob(t, node.Dir, "snapshots", "*")) > 0 {
		t.Errorf("a stop was unclean or took a snapshot:\n%s", node.Output())
	}
}

func TestSnapshotsComeByThemselves(t *testing.T) {
	for name, directives := range map[string][]string{
		"save point": {"--save", "1 5"},
		"log growth": {"--save", "", "--auto-aof-rewrite-min-size", "100"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := harness.StartCairn(t, directives...).Client()
			populate(c, "a")
			harness.Eventually(t, "a snapshot is taken", func() bool { return info(t, c, "rdb_saves") > 0 })
		})
	}
}

func TestScrubbingReplacesARottenSnapshot(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t, "--history-retention", "0", "--snapshot-scrub-interval", "1")
	c := node.Client()
	populate(c, "a")
	c.Must("SAVE")
	harness.Check(t, flipAt(last(glob(t, node.Dir, "snapshots", "*", "*.sst")), 20))
	harness.Eventually(t, "a fresh snapshot has replaced it", func() bool {
		return info(t, c, "rdb_saves") == 2 && len(glob(t, node.Dir, "snapshots", "*")) == 1
	})
	want := c.Contents()
	node.Crash()
	sameContents(t, want, node.Client())
	mentions(t, node.Output(), "rotted", ".sst is damaged")
}

func TestADaemonReportsToItsFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	port, err := harness.FreePort()
	harness.Check(t, err)
	pidFile := filepath.Join(dir, "pid")
	logFile := filepath.Join(dir, "out")
	args := []string{"serve", "--port", fmt.Sprint(port), "--dir", dir, "--daemonize", "yes", "--pidfile", pidFile, "--logfile", logFile}
	cairn(t, args...).exits(0)
	text, err := os.ReadFile(pidFile)
	harness.Check(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	harness.Check(t, err)
	defer func() {
		harness.Check(t, syscall.Kill(pid, syscall.SIGTERM))
		harness.Eventually(t, "it has stopped and removed its pid file", func() bool { return len(glob(t, pidFile)) == 0 })
	}()
	cairn(t, args...).exits(1, "another server is using", "did not start")
	harness.Eventually(t, "it has logged that it is ready", func() bool {
		text, _ := os.ReadFile(logFile)
		return strings.Contains(string(text), "Ready to accept")
	})
}

func TestSystemdHearsThatTheServerIsReady(t *testing.T) {
	t.Parallel()
	dir, err := os.MkdirTemp("", "cairn") // a socket's path must be short
	harness.Check(t, err)
	defer os.RemoveAll(dir)
	systemd, err := net.ListenPacket("unixgram", filepath.Join(dir, "notify"))
	harness.Check(t, err)
	defer systemd.Close()
	port, err := harness.FreePort()
	harness.Check(t, err)
	server := exec.Command(harness.Cairn(t), "serve", "--port", fmt.Sprint(port), "--dir", dir, "--supervised", "systemd")
	server.Env = []string{"NOTIFY_SOCKET=" + systemd.LocalAddr().String()}
	harness.Check(t, server.Start())
	defer func() {
		harness.Check(t, server.Process.Signal(syscall.SIGTERM))
		harness.Check(t, server.Wait())
	}()
	harness.Check(t, systemd.SetDeadline(time.Now().Add(harness.Patience)))
	state := make([]byte, 100)
	n, _, err := systemd.ReadFrom(state)
	harness.Check(t, err)
	mentions(t, string(state[:n]), "READY=1")
}
