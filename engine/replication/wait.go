package replication

import (
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
)

func waitForReplicas(c *engine.ServerCall) error {
	if c.Engine().Role() == engine.Replica {
		return spec.Error("ERR WAIT cannot be used with replica instances. Please also note that since Redis 4.0 if a replica is " +
			"configured to be writable (which is not the default) writes to replicas are just local and are not propagated.")
	}
	replicas, err := spec.Int(c.Args[1])
	if err != nil {
		return err
	}
	timeout, err := spec.TimeoutMillis(c.Args[2], c.Now)
	if err != nil {
		return err
	}
	n := Of(c.Engine())
	client := c.Client()
	copies := func() int64 {
		applied, _ := n.Copies(client)
		return int64(applied)
	}
	answerWhen(c, timeout, func() bool { return copies() >= replicas }, func(w *resp.Writer) { w.Int(copies()) })
	return nil
}

// answerWhen replies now if it can or must, and reports whether the client waits instead.
func answerWhen(c *engine.ServerCall, timeout time.Duration, done func() bool, reply func(*resp.Writer)) bool {
	if !c.CanBlock() || done() {
		reply(c.Out)
		return false
	}
	e := c.Engine()
	Of(e).AwaitAcks(c, timeout, done, reply)
	if e.Config().InGroup() {
		go answerAfter(e, e.Journal.Commit, c.Client().LastWrite)
	}
	return true
}

func waitForDisk(c *engine.ServerCall) error {
	local, err := spec.IntBetween(c.Args[1], 0, 1, "")
	if err != nil {
		return err
	}
	replicas, err := spec.Positive(c.Args[2])
	if err != nil {
		return err
	}
	timeout, err := spec.TimeoutMillis(c.Args[3], c.Now)
	if err != nil {
		return err
	}
	e := c.Engine()
	enabled := c.Config().AppendOnly
	if e.Role() == engine.Replica {
		return spec.Error("ERR WAITAOF cannot be used with replica instances. " +
			"Please also note that writes to replicas are just local and are not propagated.")
	}
	if local == 1 && !enabled {
		return spec.Error("ERR WAITAOF cannot be used when numlocal is set but appendonly is disabled.")
	}
	log := e.Journal.Log()
	seq := c.Client().LastWrite
	n := Of(c.Engine())
	client := c.Client()
	done := func() bool {
		_, synced := n.Copies(client)
		return int64(synced) >= replicas && (local == 0 || log.Synced() >= seq)
	}
	reply := func(w *resp.Writer) {
		_, synced := n.Copies(client)
		w.Array(2)
		w.Flag(enabled && log.Synced() >= seq)
		w.Count(synced)
	}
	if answerWhen(c, timeout, done, reply) && local == 1 && !c.Config().InGroup() {
		go answerAfter(e, e.Journal.Sync, seq)
	}
	return nil
}

func answerAfter(e *engine.Engine, await func(seq uint64) bool, seq uint64) {
	// Taking the lock lets the record that is being made reach the log.
	e.Progress()
	if await(seq) {
		e.Lock()
		defer e.Unlock()
		Of(e).ServeAckWaits()
	}
}
