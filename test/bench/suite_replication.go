//go:build linux

package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/cairn/cairn/test/harness"
)

func replicationSuites() []suite {
	replicated := workload{data: stringKeys, script: "SET key:{k} {x32}", pipeline: 24}
	return []suite{
		{name: "full-sync", title: "A full sync between two servers of a kind, on both cores: everysec", goal: goal{mean: 2}, unpinned: true, varied: true,
			contenders: withDisklessLoad, rows: []row{{"2.4 M mixed keys", fullSync}}},
		{name: "replicated", title: "Writes with one replica, all on both cores: 1 M keys, 50 clients, everysec", goal: goal{mean: 2, floor: 1}, unpinned: true, varied: true,
			rows: []row{{"SET, pipeline 24", replicated.withReplica}}},
	}
}

// withDisklessLoad enters each peer a second time, loading from the socket and not from a file.
func withDisklessLoad(contenders []contender) []contender {
	return withPeersAgain(contenders, "repl-diskless-load", "swapdb")
}

// replicating lets a peer start a full sync at once, and no server drop a replica that lags.
var replicating = slices.Concat(logging("everysec"), []string{"--repl-diskless-sync-delay", "0", "--client-output-buffer-limit", "replica 0 0 0"})

// withPair runs a job on the trial's server and an empty one of its kind.
func (t *trial) withPair(data []fill, job func(replica *trial) error) error {
	replica := *t
	if err := errors.Join(t.start(replicating, data...), replica.start(replicating)); err != nil {
		return errors.Join(err, replica.cleanUp())
	}
	return errors.Join(job(&replica), t.checkReplica(&replica), replica.cleanUp())
}

func (t *trial) attach(replica *trial) error {
	if err := replica.do("REPLICAOF", "127.0.0.1", strconv.Itoa(t.server.Port)); err != nil {
		return err
	}
	return harness.AwaitReplica(t.control, replica.control)
}

// checkReplica requires that the replica has all keys, and that its link never broke.
func (t *trial) checkReplica(replica *trial) error {
	want, err1 := t.keyCount()
	got, err2 := replica.keyCount()
	stats, err3 := t.control.Info("stats")
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	full := stats["sync_full"]
	partial := stats["sync_partial_ok"]
	// The peers count a full sync over a second connection as a partial one too.
	if got != want || full != "1" || partial != "0" && (partial != "1" || t.contender.isCairn()) {
		return fmt.Errorf("the replica has %d of %d keys after %s full and %s partial syncs", got, want, full, partial)
	}
	return nil
}

// fullSync times from REPLICAOF until the link is up, with equal offsets.
func fullSync(t *trial) error {
	return t.withPair(mixedKeys(2_400_000), func(replica *trial) error {
		elapsed, err1 := timed(func() error { return t.attach(replica) })
		longer, err2 := timed(replica.awaitRewrite)
		t.report(inMilliseconds(elapsed), milliseconds, note{"ms until it is on the replica's disk", inMilliseconds(elapsed + longer)})
		return errors.Join(err1, err2)
	})
}

// awaitRewrite waits for the new log that a peer writes after a sync, while it already serves.
func (t *trial) awaitRewrite() error {
	return errors.Join(t.control.AwaitInfo("persistence", "aof_rewrite_scheduled", 0), t.control.AwaitInfo("persistence", "aof_rewrite_in_progress", 0))
}

// withReplica counts the time until the replica has applied the last write, so that nobody gains by leaving it behind.
func (w workload) withReplica(t *trial) error {
	return t.withPair(w.data, func(replica *trial) error {
		if err := t.attach(replica); err != nil {
			return err
		}
		g, err := t.generator(w)
		if err != nil {
			return err
		}
		defer g.close()
		catchUp := func() error { return harness.AwaitReplica(t.control, replica.control) }
		// The warm-up outlasts the second that a peer may take to start its stream.
		if err := errors.Join(g.run(t.duration), catchUp()); err != nil {
			return err
		}
		g.commands = 0
		writing, err1 := timed(func() error { return g.run(2 * t.duration) })
		behind, err2 := timed(catchUp)
		t.report(float64(g.commands)/(writing+behind).Seconds()/1e3, thousandsPerSecond, note{"ms to catch up", inMilliseconds(behind)})
		return errors.Join(err1, err2)
	})
}
