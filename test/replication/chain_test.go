package replication

import (
	"slices"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

// A chain is a source, a Cairn that follows it, and a sink that follows the Cairn.
type chain struct {
	t                    *testing.T
	peer                 harness.Peer
	source, middle, sink *harness.Node
	upper, lower         *harness.Relay
	traffic              *traffic

	// A witness follows the source directly. It is the measure of consumer groups,
	// since Redis does not pass all of their state on.
	witness *harness.Node
}

// chainDirectives let a killed peer come back with its data, and end its blocking commands on time.
var chainDirectives = []string{"--appendonly", "yes", "--appendfsync", "no", "--hz", "500", "--repl-backlog-size", "64mb"}

func newChain(t *testing.T, source *harness.Node, peer harness.Peer) *chain {
	c := &chain{t: t, peer: peer, source: source, upper: source.NewRelay(), traffic: newTraffic(t)}
	source.Client().FillVariety(peer)
	source.Client().FillStreams(peer)
	witness := harness.Redis88
	sink := peer
	switch peer {
	case harness.Valkey: // Redis cannot read its files
		witness = peer
	case harness.Redis62: // it cannot read streams as they are today
		sink = harness.Redis88
	default:
	}
	c.witness = startPeer(t, witness, following(source.Addr())...)
	c.middle = harness.StartCairn(t, slices.Concat(chainDirectives, following(c.upper.Addr()))...)
	c.lower = c.middle.NewRelay()
	c.awaitFollowers()
	c.round("the first sync", func() { c.sink = startPeer(t, sink, following(c.lower.Addr())...) })
	return c
}

func (c *chain) awaitFollowers() {
	awaitSync(c.t, c.source.Client(), c.witness.Client())
	awaitSync(c.t, c.source.Client(), c.middle.Client())
}

// round disturbs the chain in the midst of traffic, and then compares its nodes.
func (c *chain) round(what string, disturb func()) {
	c.t.Helper()
	c.t.Log(what)
	source := c.source.Client()
	sendAround(c.t, c.source, c.traffic.draw(source), disturb)
	c.awaitFollowers()
	middle := c.middle.Client()
	sink := c.sink.Client()
	witness := c.witness.Client()
	switch c.peer {
	case harness.Valkey: // it digests the deadlines of fields, and counts a group's reads, in its own way
		sameData(c.t, source, sink)
		sameDetails(c.t, witness, middle, tolerance{streams: true})
	case harness.Redis62: // it digests scores in its own way, and sends times to live instead of deadlines
		sameData(c.t, witness, sink)
		sameData(c.t, witness, middle)
		sameDetails(c.t, witness, middle, tolerance{deadlineMs: harness.Patience.Milliseconds()})
	default:
		sameData(c.t, source, sink)
		sameData(c.t, witness, middle)
		sameDetails(c.t, witness, middle, tolerance{})
	}
}

// awaitPartialSync is for a cut that came after the last write, so that the data is the same before the replica is back.
func awaitPartialSync(t *testing.T, primary *harness.Client) {
	t.Helper()
	harness.Check(t, primary.AwaitInfo("stats", "sync_partial_ok", 1))
}

func (c *chain) run() {
	for range *rounds {
		c.round("no disturbance", func() {})
	}
	c.round("the upper link is cut", c.upper.Cut)
	awaitPartialSync(c.t, c.source.Client())
	expectSyncs(c.t, c.source.Client(), 2, 1)
	c.round("the lower link is cut", c.lower.Cut)
	awaitPartialSync(c.t, c.middle.Client())
	expectSyncs(c.t, c.middle.Client(), 1, 1)
	c.round("Cairn is killed", c.middle.Crash)
	expectSyncs(c.t, c.source.Client(), 2, 2)
	c.round("Cairn takes a snapshot and is killed", func() {
		c.middle.Client().Must("SAVE")
		c.middle.Crash()
	})
	expectSyncs(c.t, c.source.Client(), 2, 3)
	c.round("the sink is killed", c.sink.Crash)

	c.upper.StallAfter(1000)
	sendAround(c.t, c.source, c.traffic.draw(c.source.Client()), func() {})
	c.source.Kill()
	c.upper.Cut()
	c.upper.Mend()
	harness.Check(c.t, c.source.Start())
	c.awaitFollowers()
	c.round("the source was killed with writes on their way", func() {})
	if c.source.IsCairn() {
		expectSyncs(c.t, c.source.Client(), 0, 2)
	} else {
		expectSyncs(c.t, c.source.Client(), 2, 0)
	}
}

func TestDataPassesFromAPeerThroughCairnAndBack(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	for _, peer := range harness.Peers {
		t.Run(string(peer), func(t *testing.T) {
			t.Parallel()
			newChain(t, startPeer(t, peer, chainDirectives...), peer).run()
		})
	}
}

func TestDataPassesFromCairnThroughCairnToRedis(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	newChain(t, harness.StartCairn(t, chainDirectives...), harness.Redis88).run()
}

// An application that has moved to Cairn sends only what its old server takes. That server must be able to follow,
// but for Redis 6.2 through streams.
func TestEveryPeerFollowsCairnThroughItsOwnCommands(t *testing.T) {
	t.Parallel()
	for _, peer := range harness.Peers {
		t.Run(string(peer), func(t *testing.T) {
			t.Parallel()
			node := harness.StartCairn(t, chainDirectives...)
			traffic := newTraffic(t)
			follower := startPeer(t, peer, following(node.Addr())...)
			judge := peer.Start(t, chainDirectives...)
			primary := node.Client()
			replica := follower.Client()
			awaitSync(t, primary, replica)
			for range *rounds {
				asked := judge.Client()
				sendAround(t, node, slices.DeleteFunc(traffic.draw(judge.Client()), func(args []string) bool {
					return isMulti(args) || peer == harness.Redis62 && args[0][0] == 'X' || asked.Do(args...).IsError()
				}), func() {})
			}
			awaitSync(t, primary, replica)
			if refused := replica.Field("stats", "unexpected_error_replies"); refused != "0" {
				t.Fatalf("the peer has refused %s of Cairn's commands", refused)
			}
			expectSyncs(t, primary, 1, 0)

			// A full sync from the peer shows its data in terms that can be compared.
			mirror := harness.StartCairn(t, following(follower.Addr())...).Client()
			sameData(t, primary, mirror)
			sameDetails(t, primary, mirror, tolerance{streams: true})
		})
	}
}
