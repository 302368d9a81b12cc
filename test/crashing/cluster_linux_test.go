package crashing

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/tools/crashtest/cluster"
)

func runCluster(t *testing.T, args ...string) (report cluster.Report, status int, complaints string) {
	t.Helper()
	status, complaints = runInto(t, &report, harness.Cairn(t), append([]string{"--mode", "cluster"}, args...)...)
	return report, status, complaints
}

// The timeout is Cairn's default, since on a busy machine a short one keeps a group from ever becoming whole.
func TestAGroupLosesNothingInFailovers(t *testing.T) {
	harness.Slow(t)
	report, status, complaints := runCluster(t, "--seed", "1", "--failovers", "4", "--node-timeout", "2s", "--patience", "4m")
	if status != 0 || report.Failovers < 4 || report.Writes == 0 || report.Sightings == 0 || report.Histories == report.Undecided {
		t.Errorf("status %d, %+v\n%s", status, report, complaints)
		for _, failure := range report.Failures {
			logEvidence(t, failure.Evidence)
		}
	}
}

// logEvidence puts the logs into the test's output, which outlasts its directory.
func logEvidence(t *testing.T, dir string) {
	for _, name := range []string{"faults.log", "ledger.log", "node1.log", "node2.log", "node3.log"} {
		text, err := os.ReadFile(filepath.Join(dir, name))
		t.Logf("%s (error: %v):\n%s", name, err, text)
	}
}

// Sentinel does lose writes, so this shows that each check can fail.
func TestSentinelIsCaughtLosingWrites(t *testing.T) {
	harness.Slow(t)
	redis := harness.Tool(t, "redis", "redis-server")
	var lost, takenBack, nonLinearizable, keptEvidence bool
	// What a few failovers lose is a matter of timing, so it may take more than one run to see each kind.
	for seed := 1; !lost || !takenBack || !nonLinearizable || !keptEvidence; seed++ {
		if seed > 4 {
			t.Fatalf("lost: %v, taken back: %v, not linearizable: %v, evidence kept: %v", lost, takenBack, nonLinearizable, keptEvidence)
		}
		report, status, complaints := runCluster(t, "--server", redis, "--seed", strconv.Itoa(seed), "--groups", "4", "--failovers", "4", "--failures", "100")
		if report.Lost > 0 && status == 0 || report.Unfounded > 0 {
			t.Fatalf("status %d, %+v\n%s", status, report, complaints)
		}
		lost = lost || report.Lost > 0
		takenBack = takenBack || report.TakenBack > 0
		nonLinearizable = nonLinearizable || report.NonLinearizable > 0
		for _, failure := range report.Failures {
			keptEvidence = keptEvidence || isWhole(failure.Evidence)
		}
	}
}

func isWhole(evidence string) bool {
	for _, name := range []string{"faults.log", "history.log", "ledger.log", "node1.log", "node3-sentinel.log", "node2/data"} {
		if _, err := os.Stat(filepath.Join(evidence, name)); err != nil {
			return false
		}
	}
	return true
}

func TestAGroupThatCannotStartIsNoLoss(t *testing.T) {
	if _, status, complaints := runCluster(t, "--server", "false"); status != 2 || !strings.Contains(complaints, "ended by itself") {
		t.Errorf("status %d, %s", status, complaints)
	}
}
