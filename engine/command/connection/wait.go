package connection

import (
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
)

var waitCommands = []engine.Command{
	{
		Name: "WAIT", Arity: 3, Flags: spec.Blocking, Categories: spec.ConnectionCategory, Run: waitForReplicas,
		Tips:  []string{spec.TipToAllShards, spec.TipMin},
		Since: "3.0.0", Syntax: "numreplicas timeout", Summary: "Waits for replicas to have the connection's writes, and counts those that do.",
	},
	{
		Name: "WAITAOF", Arity: 4, Flags: spec.Blocking, Categories: spec.ConnectionCategory, Run: waitForDisk,
		Tips:  []string{spec.TipToAllShards, spec.TipMin},
		Since: "7.2.0", Syntax: "numlocal numreplicas timeout", Summary: "Waits until the connection's writes are fsynced here, on so many replicas, or both.",
	},
}

func waitForReplicas(c *engine.Call) error {
	if c.Engine().Upstream() != nil {
		return spec.Error("ERR WAIT cannot be used with replica instances. Please also note that since Redis 4.0 if a replica is " +
			"configured to be writable (which is not the default) writes to replicas are just local and are not propagated.")
	}
	replicas, err := spec.Int(c.Args[1])
	if err != nil {
		return err
	}
	timeout, err := c.TimeoutMillis(c.Args[2])
	if err != nil {
		return err
	}
	client := c.Client
	copies := func() int64 {
		applied, _ := client.Copies()
		return int64(applied)
	}
	answerWhen(c, timeout, func() bool { return copies() >= replicas }, func(w *resp.Writer) { w.Int(copies()) })
	return nil
}

// answerWhen replies now if it can or must, and reports whether the client waits instead.
func answerWhen(c *engine.Call, timeout time.Duration, done func() bool, reply func(*resp.Writer)) bool {
	if !c.CanBlock() || done() {
		reply(c.Out)
		return false
	}
	c.AwaitAcks(timeout, done, reply)
	return true
}

func waitForDisk(c *engine.Call) error {
	local, err := spec.IntBetween(c.Args[1], 0, 1, "")
	if err != nil {
		return err
	}
	replicas, err := spec.Positive(c.Args[2])
	if err != nil {
		return err
	}
	timeout, err := c.TimeoutMillis(c.Args[3])
	if err != nil {
		return err
	}
	e := c.Engine()
	enabled := c.Config().AppendOnly
	if e.Upstream() != nil {
		return spec.Error("ERR WAITAOF cannot be used with replica instances. " +
			"Please also note that writes to replicas are just local and are not propagated.")
	}
	if local == 1 && !enabled {
		return spec.Error("ERR WAITAOF cannot be used when numlocal is set but appendonly is disabled.")
	}
	log := e.Log()
	seq := c.Client.LastWrite
	client := c.Client
	done := func() bool {
		_, synced := client.Copies()
		return int64(synced) >= replicas && (local == 0 || log.Synced() >= seq)
	}
	reply := func(w *resp.Writer) {
		_, synced := client.Copies()
		w.Array(2)
		w.Flag(enabled && log.Synced() >= seq)
		w.Count(synced)
	}
	if answerWhen(c, timeout, done, reply) && local == 1 {
		go syncAndAnswer(e, seq)
	}
	return nil
}

func syncAndAnswer(e *engine.Engine, seq uint64) {
	// Taking the lock lets the record that is being made reach the log.
	e.Progress()
	if e.Log().Sync(seq) == nil {
		e.Locked(0, func(*engine.Call) { e.ServeAckWaits() })
	}
}
