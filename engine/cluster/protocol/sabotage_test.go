package protocol_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

// atRandom is the test that knows nothing of any one safeguard.
const atRandom = "TestRandomFaultsBreakNoPromise"

// sabotages each remove one safeguard, which the named test must notice. OFF is true only with the sabotage.
var sabotages = []struct{ name, test, file, sound, broken string }{
	{"the wait for replicas", atRandom, "primary.go",
		"plan.Lease = m.lease(plan.Required)", "plan.Lease = m.lease(plan.Required); if OFF { plan.Required = nil }"},
	{"the epoch check", atRandom, "machine.go",
		"case report.epoch() != m.record.Epoch:", "case report.epoch() != m.record.Epoch && !OFF:"},
	{"the lease", atRandom, "primary.go",
		"until := Instant(math.MaxInt64)", "until := Instant(math.MaxInt64); if OFF { return until }"},
	{"the in-sync check", atRandom, "claim.go",
		"!m.record.IsInSync(m.settings.ID)", "!m.record.IsInSync(m.settings.ID) && !OFF"},
	{"the successor's wait for the lease", atRandom, "promise.go",
		"return m.now < m.promise.quietUntil", "return !OFF && m.now < m.promise.quietUntil"},
	{"the promise of an earlier run", "TestSuccessorThatRestartsStillWaitsOutTheLease", "machine.go",
		"quietUntil: now + settings.Timeout}", "quietUntil: now + settings.Timeout}; if OFF { m.promise.quietUntil = 0 }"},
	{"a surrender's wait for earlier leases", "TestEpochThatIsHandedOnStillWaitsOutTheLease", "promise.go",
		"m.now < m.inherited.quietUntil", "!OFF && m.now < m.inherited.quietUntil"},
	{"the new epoch after a restart", atRandom, "machine.go",
		"m.spent = saved.Epoch", "if !OFF { m.spent = saved.Epoch }"},
	{"the wait for a member that may yet be added", atRandom, "primary.go",
		"|| r.proposed", "|| r.proposed && !OFF"},
	{"the longest log", atRandom, "term.go",
		"return c.acked < 0", "return !OFF && c.acked < 0"},
	{"the minimum of fenced members", "TestDamagedWinnerDropsNobodyForAMemberThatIsNotFenced", "in_sync.go",
		"if r.fenced && m.isPrompt(r) {", "if (r.fenced || OFF) && m.isPrompt(r) {"},
	{"the sparing of members out of sync", "TestDamagedWinnerSparesTheLogOfAMemberOutOfSync", "primary.go",
		"mayFeed := isOpen", "mayFeed := isOpen || OFF"},
	{"the choice of stamps to confirm", "TestLeaseNeverRestsOnTheClockOfAnEarlierRun", "machine.go",
		"if p.IsHeartbeat {", "if p.IsHeartbeat || OFF {"},
	{"the growing patience", "TestRivalsLeaveEachOtherTimeForALongFullSync", "promise.go",
		"if !m.term.leads {", "if !m.term.leads && !OFF {"},
	{"the longer member's answer", "TestEpochIsNotHandedToALongerMemberThatCannotHear", "primary.go",
		"&& m.isPrompt(r) &&", "&& (m.isPrompt(r) || OFF) &&"},
	{"the claimant's recent company", "TestReplicaThatIsCutOffFromAllDeposesNobody", "machine.go",
		"m.silence(member.ID) < within", "(m.silence(member.ID) < within || OFF && m.isHeard(member.ID))"},
}

func buildSabotaged(t *testing.T) string {
	all := harness.NewSabotages(t)
	for _, s := range sabotages {
		all.Add(s.name, s.file, s.sound, s.broken)
	}
	return all.Build("test -c -vet=off", ".")
}

func TestEachRemovedSafeguardIsCaught(t *testing.T) {
	harness.Slow(t)
	binary := buildSabotaged(t)
	for _, s := range sabotages {
		t.Run(s.name, func(t *testing.T) {
			t.Setenv("SABOTAGE", s.name)
			out, _ := exec.Command(binary, "-test.run", "^"+s.test+"$", "-seeds", "1000").CombinedOutput()
			_, again, isCaught := strings.Cut(string(out), "to see it again: ")
			if !isCaught {
				t.Fatalf("not caught:\n%s", out)
			}
			t.Log(string(out))

			t.Setenv("SABOTAGE", "")
			seed := strings.Fields(again)[3]
			if out, err := exec.Command(binary, "-test.run", "^"+s.test+"$", "-seed", seed, "-seeds", "1").CombinedOutput(); err != nil {
				t.Errorf("that seed fails with the safeguard too:\n%s", out)
			}
		})
	}
}
