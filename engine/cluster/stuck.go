package cluster

import (
	"time"

	"github.com/cairn/cairn/engine/cluster/protocol"
)

// watchEngine stands in line for the engine lock, as a client would. Heartbeats do not need that lock, so nothing else
// would tell the group of a script or a command that never ends.
func (m *Member) watchEngine() {
	for m.sleep(m.settings.Beat()) {
		m.inLineSince.Store(int64(now()))
		m.locked(func() {})
		m.inLineSince.Store(0)
	}
}

// isStuck reports whether clients have gone unserved for a whole timeout beyond what a script is allowed.
func (m *Member) isStuck() bool {
	threshold := time.Duration(m.engine.Config().BusyReplyThreshold) * time.Millisecond
	since := protocol.Instant(m.inLineSince.Load())
	return threshold > 0 && since != 0 && now()-since >= threshold+m.settings.Timeout
}
