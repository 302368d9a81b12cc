package etcd

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/test/harness"
)

func TestAMemberOnAFullDiskGoesOnThenPausesAndComesBack(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	small := harness.SmallDisk(t, "16m")
	nodes := newGroup(t, 3)
	full := nodes[0]
	full.dir = filepath.Join(small.Dir, "etcd")
	start(nodes...)
	expectVoters(nodes...)
	stop(nodes[2])
	small.Fill()
	full.churn(entriesPerSnapshot - snapshotWarning)
	harness.Eventually(t, "the member does without snapshots", func() bool {
		running := full.embedded.member.Load()
		return running != nil && !running.space.makesSnapshots
	})
	full.churn(snapshotWarning)

	start(nodes[2])
	harness.Eventually(t, "the member pauses", func() bool {
		nodes[1].write(strings.Repeat("x", 8000))
		time.Sleep(retryPause) // the member looks at its space once a beat
		obstacle := *full.embedded.obstacle.Load()
		return obstacle != nil && strings.Contains(obstacle.Error(), "cannot reserve")
	})
	full.write("as a client")

	small.Free()
	stop(nodes[2])
	full.write("as a voter")
}
