package cluster

import (
	"context"
	"crypto/rand"
	"strconv"
)

// Ballast is data that only takes room: in the log, in the backlog for replicas and in a full sync.
const (
	ballastKeys      = 16
	ballastValueSize = 64 << 10
	// fillBatches of ballast are more than a server's log has set aside.
	fillBatches = 24
)

// writeBallast overwrites all of the ballast, and reports whether that was acknowledged.
func (r *round) writeBallast(ctx context.Context) bool {
	server, err := dialPrimary(ctx, r.primary, r.NodeTimeout)
	if err != nil {
		return false
	}
	defer server.close()
	value := make([]byte, ballastValueSize)
	for i := range ballastKeys {
		rand.Read(value) // so that it cannot be compressed
		if _, result := r.crowd.send(server, []string{"SET", "ballast:" + strconv.Itoa(i), string(value)}); result != acknowledged {
			return false
		}
	}
	return true
}
