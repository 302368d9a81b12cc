package etcd

import (
	"math"
	"net/url"
	"strings"
	"time"

	"go.etcd.io/bbolt"
	"go.etcd.io/etcd/client/pkg/v3/types"
	"go.etcd.io/etcd/server/v3/config"
	"go.etcd.io/etcd/server/v3/etcdserver/api/membership"
	"go.etcd.io/etcd/server/v3/features"
	"go.uber.org/zap"
)

func serverConfig(node *embedded, logger *zap.Logger) config.ServerConfig {
	own := node.card().seat()
	return config.ServerConfig{
		Name:       own.Node,
		DataDir:    node.Dir,
		PeerURLs:   types.URLs{own.peerURL()},
		ClientURLs: types.URLs{{Scheme: "http", Host: own.Address}},
		Logger:     logger,

		TickMs:        uint(node.timing.election.Milliseconds() / electionTicks),
		ElectionTicks: electionTicks,
		PreVote:       true,
		// The steward checks the quorum itself. etcd's check would refuse every change for five seconds after an election.
		StrictReconfigCheck: false,
		MaxLearners:         math.MaxInt,

		SnapshotCatchUpEntries: entriesPerSnapshot,
		MaxSnapFiles:           2,
		MaxWALFiles:            2,
		BackendFreelistType:    bbolt.FreelistMapType,
		// Without a quota there is no alarm that an operator would have to clear.
		QuotaBackendBytes: -1,
		// The log makes a change durable, so the database need not hurry, nor wake an idle process.
		BackendBatchInterval: time.Second,

		// These are etcd's defaults, which only its command line would fill in.
		MaxTxnOps:                   128,
		MaxRequestBytes:             1536 << 10,
		MaxConcurrentStreams:        math.MaxUint32,
		WarningApplyDuration:        100 * time.Millisecond,
		WarningUnaryRequestDuration: 300 * time.Millisecond,
		V2Deprecation:               config.V2DeprDefault,
		ServerFeatureGate:           features.NewDefaultServerFeatureGate(own.Node, logger),
	}
}

// peerURL carries the node id as its user, for meshTransport. What etcd dials before
// that is in place goes to port 0 of this machine, where nothing can listen.
func (s seat) peerURL() url.URL {
	return url.URL{Scheme: "http", User: url.User(s.Node), Host: "127.0.0.1:0"}
}

// describe returns the seat in etcd's terms. The address goes where etcd has that for
// clients, which it never dials, and which each member publishes anew when it starts.
func (s seat) describe() membership.Member {
	return membership.Member{
		ID:             types.ID(s.Member),
		RaftAttributes: membership.RaftAttributes{PeerURLs: types.URLs{s.peerURL()}.StringSlice(), IsLearner: s.Learner},
		Attributes:     membership.Attributes{Name: s.Node, ClientURLs: []string{"http://" + s.Address}},
	}
}

func seatOf(described *membership.Member) seat {
	s := seat{Node: described.Name, Member: uint64(described.ID), Learner: described.IsLearner}
	for _, published := range described.ClientURLs {
		s.Address = strings.TrimPrefix(published, "http://")
	}
	return s
}
