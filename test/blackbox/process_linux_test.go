package blackbox

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/test/harness"
)

func readText(t *testing.T, format string, args ...any) string {
	t.Helper()
	text, err := os.ReadFile(fmt.Sprintf(format, args...))
	harness.Check(t, err)
	return strings.TrimSpace(string(text))
}

// startDaemon returns the id of the background process.
func startDaemon(t *testing.T, node *harness.Node) int {
	pidFile := filepath.Join(t.TempDir(), "pid")
	node.Args = append(node.Args, "--daemonize", "yes", "--pidfile", pidFile)
	harness.Check(t, node.Launch())
	harness.Check(t, node.Wait())
	pid, err := strconv.Atoi(readText(t, "%s", pidFile))
	harness.Check(t, err)
	daemon, err := os.FindProcess(pid)
	harness.Check(t, err)
	t.Cleanup(func() { _ = daemon.Kill() }) // it may have crashed
	harness.Eventually(t, "the data is loaded", func() bool { return !strings.HasPrefix(node.Client().Do("PING").String(), "LOADING") })
	return pid
}

func TestSecretsStayOutOfTheProcessList(t *testing.T) {
	t.Parallel()
	directives := []string{
		"--requirepass", "hunter\xff", "--MasterAuth=hunter2", "--tls-key-file-pass hunter3", "--user", "app", "on", ">hunter4",
		"--rename-command", "FLUSHALL", "hunter5", "--maxclients", "77",
	}
	plain := harness.StartCairn(t, directives...)
	daemon := harness.NewCairn(t, directives...)
	for node, pid := range map[*harness.Node]int{plain: plain.Pid(), daemon: startDaemon(t, daemon)} {
		if shown := readText(t, "/proc/%d/cmdline", pid); strings.Contains(shown, "hunter") || !strings.Contains(shown, "--maxclients\x0077") {
			t.Errorf("ps shows %q", shown)
		}
		client := node.Client()
		client.Must("AUTH", "hunter\xff")
		client.Expect(`["masterauth" "hunter2"]`, "CONFIG", "GET", "masterauth")
		client.Must("AUTH", "app", "hunter4")
	}
}

func TestADaemonsCrashIsInTheLogAfterARotation(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "log")
	pid := startDaemon(t, harness.NewCairn(t, "--logfile", log))
	harness.Check(t, os.Rename(log, log+".1"))
	harness.Eventually(t, "the server follows the rotation", func() bool {
		target, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/2", pid))
		return target == log
	})
	harness.Check(t, syscall.Kill(pid, syscall.SIGABRT))
	harness.Eventually(t, "the crash is logged", func() bool {
		text := readText(t, "%s", log)
		return strings.Contains(text, "SIGABRT") && strings.Contains(text, "goroutine ")
	})
}

func TestTheOOMScoreFollowsTheSettingsAndTheRole(t *testing.T) {
	t.Parallel()
	inherited, err := strconv.Atoi(readText(t, "/proc/self/oom_score_adj"))
	harness.Check(t, err)
	if inherited > 500 {
		t.Skip("the score is too high to be raised")
	}
	primary := harness.StartCairn(t)
	node := harness.StartCairn(t, "--oom-score-adj", "yes", "--oom-score-adj-values", "10", "20", "30")
	client := node.Client()
	await := func(score int) {
		t.Helper()
		harness.Eventually(t, fmt.Sprint("the score is ", score), func() bool {
			return readText(t, "/proc/%d/oom_score_adj", node.Pid()) == strconv.Itoa(score)
		})
	}
	await(inherited + 10)
	client.Must("REPLICAOF", "127.0.0.1", strconv.Itoa(primary.Port))
	await(inherited + 20)
	client.Must("CONFIG", "SET", "oom-score-adj", "absolute", "oom-score-adj-values", "0 2000 0")
	await(1000)
	client.Must("CONFIG", "SET", "oom-score-adj", "no")
	await(inherited)
}

func TestEveryThreadKeepsToTheProcessorsGiven(t *testing.T) {
	t.Parallel()
	var allowed unix.CPUSet
	harness.Check(t, unix.SchedGetaffinity(0, &allowed))
	cpu := 0
	for !allowed.IsSet(cpu) {
		cpu++
	}
	node := harness.StartCairn(t, "--server-cpulist", fmt.Sprintf("%d-%d:2", cpu, cpu+1))
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", node.Pid()))
	if err != nil || len(threads) < 2 {
		t.Fatalf("got %q, %v", threads, err)
	}
	for _, status := range threads {
		if !strings.Contains(readText(t, "%s", status), fmt.Sprintf("Cpus_allowed_list:\t%d\n", cpu)) {
			t.Errorf("%s is not confined", status)
		}
	}
	expectRefusal(t, harness.NewCairn(t, "--server-cpulist", "9999"), "server-cpulist")
}

func TestAReplicaConnectsFromTheSourceAddress(t *testing.T) {
	t.Parallel()
	primary, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Check(t, err)
	defer primary.Close()
	host, port, _ := net.SplitHostPort(primary.Addr().String())
	harness.StartCairn(t, "--replicaof", host, port, "--bind-source-addr", "127.0.0.9")
	link, err := primary.Accept()
	harness.Check(t, err)
	defer link.Close()
	if from := link.RemoteAddr().String(); !strings.HasPrefix(from, "127.0.0.9:") {
		t.Errorf("it came from %s", from)
	}
}
