package harness

import (
	"slices"
	"strings"
	"testing"
)

// Peer is a release of Redis or Valkey, named by its folder among the tools.
type Peer string

// The releases whose files Cairn must read.
const (
	Redis62 Peer = "redis-6.2"
	Redis72 Peer = "redis-7.2"
	Redis74 Peer = "redis-7.4"
	Redis88 Peer = "redis"
	Valkey  Peer = "valkey"
)

// Peers lists them all.
var Peers = []Peer{Redis62, Redis72, Redis74, Redis88, Valkey}

// New prepares the peer on an empty directory. It saves nothing unless it is told to.
func (p Peer) New(t testing.TB, directives ...string) *Node {
	t.Helper()
	name, _, _ := strings.Cut(string(p), "-")
	directives = slices.Concat([]string{"--save", ""}, directives)
	node := newNode(t, []string{Tool(t, string(p), name+"-server")}, t.TempDir(), directives)
	if p == Redis62 {
		node.Args = directives // It always allows DEBUG, and has no directive for that.
	}
	return node
}

// Start starts the peer on an empty directory.
func (p Peer) Start(t testing.TB, directives ...string) *Node {
	t.Helper()
	return p.New(t, directives...).started()
}

// The transcripts and generators of commands that Redis 8.8 lacks have these names.
const (
	ValkeyOnly = "valkey"
	// NewerThanPeers has commands that no installed server has.
	NewerThanPeers = "redis-8.10"
)

// OracleFor returns the peer whose replies are right for a transcript or a generator, if there is one.
func OracleFor(name string) (oracle Peer, exists bool) {
	if name == ValkeyOnly {
		return Valkey, true
	}
	return Redis88, name != NewerThanPeers
}
