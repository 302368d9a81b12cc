//go:build linux

package main

import (
	"errors"
	"net"
	"slices"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/test/harness"
)

func groupSuites() []suite {
	set := workload{data: stringKeys, script: "SET key:{k} {x32}"}
	get := workload{data: stringKeys, script: "GET key:{k}"}
	cairnAlone := func(all []contender) []contender { return without("Redis")(without("Valkey")(all)) }
	return []suite{
		{name: "group", title: "Writes that are on three disks, all on both cores: 1 M keys, 50 clients. The peers get WAITAOF after each batch",
			unpinned: true, varied: true, rows: []row{
				{"SET, pipeline 24", set.with(24, 2).onThreeDisks}, {"SET, no pipeline", set.with(1, 1.3).onThreeDisks},
			}},
		{name: "group-reads", title: "Reads at a group's primary, as a share of a lone server's: 1 M keys, 50 clients", unpinned: true, varied: true,
			contenders: cairnAlone, rows: []row{{"GET, pipeline 24", get.with(24, 0).shareOfLone}, {"GET, no pipeline", get.with(1, 0).shareOfLone}}},
		{name: "failover", title: "Until a new primary acknowledges a write: three nodes, a timeout of 2 s. The peers have three Sentinels",
			unpinned: true, rows: []row{{"After kill -9", timeChange(killPrimary)}, {"After a switchover is asked for", timeChange(askSwitchover)}}},
	}
}

func (w workload) with(pipeline int, target float64) workload {
	w.pipeline = pipeline
	w.target = target
	return w
}

func (w workload) onThreeDisks(t *trial) error {
	t.target = w.target
	return t.withTrio(func(g *trio) error {
		if err := g.primary.fill(w.data...); err != nil {
			return err
		}
		if !t.contender.isCairn() {
			w.trailer = resp.AppendRequest(nil, "WAITAOF", "1", "2", "0")
		}
		rate, _, err := g.primary.throughput(w)
		t.report(rate/1e3, thousandsPerSecond)
		if t.contender.isCairn() && !leadsWholeGroup(g.primary) {
			err = errors.Join(err, errors.New("the group has not kept three copies"))
		}
		return err
	})
}

// shareOfLone has the two take turns, so that a change of the machine's speed meets both.
func (w workload) shareOfLone(t *trial) error {
	return t.withTrio(func(g *trio) error {
		if err := errors.Join(g.primary.fill(w.data...), t.start(syncingCopies, w.data...)); err != nil {
			return err
		}
		var rates [2]float64
		for _, who := range []int{0, 1, 1, 0} {
			rate, _, err := []*trial{g.primary, t}[who].throughput(w)
			if err != nil {
				return err
			}
			rates[who] += rate / 2
		}
		t.report(100*rates[0]/rates[1], percent, note{"k/s in the group", rates[0] / 1e3}, note{"k/s alone", rates[1] / 1e3})
		return nil
	})
}

func killPrimary(g *trio) error {
	g.primary.control.Close()
	g.primary.control = nil
	g.primary.server.Kill()
	return nil
}

// askSwitchover leaves the reply unread, since Cairn may close the connection in its place.
func askSwitchover(g *trio) error {
	conn, err := harness.Dial(g.guides[slices.Index(g.nodes, g.primary)].Addr())
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Send("SENTINEL", "FAILOVER", trioName)
}

// timeChange measures as a client would see it that asks each Sentinel in turn.
func timeChange(change func(*trio) error) func(*trial) error {
	return func(t *trial) error {
		return t.withTrio(func(g *trio) error {
			if err := errors.Join(g.primary.fill(fill{10_000, "SET key:{k} {x32}"}), g.watch()); err != nil {
				return err
			}
			elapsed, err := timed(func() error {
				return errors.Join(change(g), await("a new primary takes a write", func() bool { return slices.ContainsFunc(g.guides, g.leadsToNewPrimary) }))
			})
			t.report(inMilliseconds(elapsed), milliseconds)
			return err
		})
	}
}

func (g *trio) leadsToNewPrimary(guide *harness.Server) bool {
	named := askItems(guide.Addr(), "SENTINEL", "GET-MASTER-ADDR-BY-NAME", trioName)
	if len(named) != 2 || net.JoinHostPort(named[0], named[1]) == g.primary.server.Addr() {
		return false
	}
	conn, err := harness.Dial(net.JoinHostPort(named[0], named[1]))
	if err != nil {
		return false
	}
	defer conn.Close()
	_, err = conn.Must("SET", "written", "yes")
	return err == nil
}
