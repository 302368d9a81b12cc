package crashing

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/tools/crashtest/cluster"
)

func runCluster(t *testing.T, args ...string) (report cluster.Report, status int, complaints string) {
	t.Helper()
	status, complaints = runInto(t, &report, harness.Cairn(t), append([]string{"--mode", "cluster", "--patience", "4m"}, args...)...)
	return report, status, complaints
}

// Sentinel does lose writes, so this shows that each check can fail.
func TestSentinelIsCaughtLosingWrites(t *testing.T) {
	harness.Slow(t)
	redis := harness.Tool(t, "redis", "redis-server")
	report, status, complaints := runCluster(t, "--server", redis, "--seed", "1", "--groups", "4", "--failovers", "4", "--failures", "100")
	if status != 1 || report.Lost == 0 || report.TakenBack == 0 || report.NonLinearizable == 0 || report.Unfounded > 0 {
		t.Fatalf("status %d, %+v\n%s", status, report, complaints)
	}
	for _, name := range []string{"faults.log", "history.log", "ledger.log", "node1.log", "node3-sentinel.log", "node2/data"} {
		if _, err := os.Stat(filepath.Join(report.Failures[0].Evidence, name)); err != nil {
			t.Errorf("the evidence is not complete: %v", err)
		}
	}
}

func TestAGroupThatCannotStartIsNoLoss(t *testing.T) {
	if _, status, complaints := runCluster(t, "--server", "false"); status != 2 || !strings.Contains(complaints, "ended by itself") {
		t.Errorf("status %d, %s", status, complaints)
	}
}
