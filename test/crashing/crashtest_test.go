// Package crashing tests `cairn crashtest` as a user runs it.
package crashing

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/tools/crashtest"
	"github.com/cairn/cairn/tools/crashtest/cluster"
)

type outcome struct {
	crashtest.Report
	status     int
	complaints string
}

func run(t *testing.T, binary string, args ...string) (out outcome) {
	t.Helper()
	out.status, out.complaints = runInto(t, &out.Report, binary, args...)
	return out
}

func runInto[Report crashtest.Report | cluster.Report](t *testing.T, report *Report, binary string, args ...string) (status int, complaints string) {
	t.Helper()
	cmd := exec.Command(binary, append([]string{"crashtest", "--json", "--dir", t.TempDir()}, args...)...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, _ := cmd.Output() // the status says more
	if len(stdout) > 0 {
		harness.Check(t, json.Unmarshal(stdout, report))
	}
	return cmd.ProcessState.ExitCode(), stderr.String()
}

func TestCairnSurvivesRealKills(t *testing.T) {
	out := run(t, harness.Cairn(t), "--mode", "real", "--kills", "20")
	if out.status != 0 || !out.Passed || out.Kills < 20 || out.Writes == 0 || out.Histories == 0 || len(out.Skipped) > 0 {
		t.Errorf("%+v", out)
	}
}

func TestAnotherServerPassesOnlyWithItsLog(t *testing.T) {
	redis := harness.Tool(t, "redis", "redis-server")
	// If a kill tears a transaction in its log, Redis drops only the torn command, and a later start runs the ones before it.
	// Its own checker drops the whole transaction.
	mendLog := "echo y | " + harness.Tool(t, "redis", "redis-check-aof") + " --fix {dir}/appendonlydir/appendonly.aof.manifest; "
	withLog := redis + " --bind 127.0.0.1 --port {port} --dir {dir} --appendonly yes --appendfsync always"
	out := run(t, harness.Cairn(t), "--kills", "1", "--server", mendLog+withLog)
	if out.status != 0 || !out.Passed {
		t.Errorf("with its log: %+v", out)
	}
	out = run(t, harness.Cairn(t), "--kills", "1", "--server", redis)
	if out.status != 1 || out.Passed || len(out.Failures) == 0 {
		t.Fatalf("without its log: %+v", out)
	}
	if _, err := os.Stat(out.Failures[0].Evidence); err != nil {
		t.Errorf("no evidence is left: %v", err)
	}
}

func TestAServerWithDataIsLeftAlone(t *testing.T) {
	node := harness.StartCairn(t)
	node.Client().Expect("+OK", "SET", "precious", "1")
	harness.Check(t, node.Stop())
	cairn := harness.Cairn(t)
	out := run(t, cairn, "--server", cairn+" serve --port {port} --dir {dir} --dir "+node.Dir)
	if out.status != 2 || !strings.Contains(out.complaints, "starts with data") {
		t.Errorf("%+v", out)
	}
	harness.Check(t, node.Start())
	node.Client().Expect(":1", "DBSIZE")
}

func TestATestThatCannotRunIsNoLoss(t *testing.T) {
	for complaint, args := range map[string][]string{
		"ends instead of serving": {"--server", "exit 3"},
		"both {port} and {dir}":   {"--server", "true {port}"},
		"can only be killed":      {"--server", "true", "--mode", "simulated"},
		"not the name of a story": {"--replay", "7"},
		"not one of always":       {"--fsync", "often"},
		"must be positive":        {"--duration", "0s"},
		"are for --mode cluster":  {"--failovers", "3"},
		"not for cluster mode":    {"--mode", "cluster", "--kills", "3"},
		"must be from 1 to":       {"--mode", "cluster", "--groups", "1000"},
		"100ms or more":           {"--mode", "cluster", "--node-timeout", "1ms"},
	} {
		if out := run(t, harness.Cairn(t), args...); out.status != 2 || !strings.Contains(out.complaints, complaint) {
			t.Errorf("%q: status %d, %s", args, out.status, out.complaints)
		}
	}
}
