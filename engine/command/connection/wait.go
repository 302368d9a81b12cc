package connection

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
)

var waitCommands = []engine.Command{
	{
		Name: "WAIT", Arity: 3, Flags: engine.Blocking, Categories: engine.ConnectionCategory, Run: waitForReplicas,
		Tips:  []string{engine.TipToAllShards, engine.TipMin},
		Since: "3.0.0", Syntax: "numreplicas timeout", Summary: "Waits for replicas to have the connection's writes, and counts those that do.",
	},
	{
		Name: "WAITAOF", Arity: 4, Flags: engine.Blocking, Categories: engine.ConnectionCategory, Run: waitForDisk,
		Tips:  []string{engine.TipToAllShards, engine.TipMin},
		Since: "7.2.0", Syntax: "numlocal numreplicas timeout", Summary: "Waits until the connection's writes would survive a power cut.",
	},
}

func waitForReplicas(c *engine.Call) error {
	replicas, err := engine.Int(c.Args[1])
	if err != nil {
		return err
	}
	timeout, err := c.TimeoutMillis(c.Args[2])
	if err != nil {
		return err
	}
	none := func(w *resp.Writer) { w.Int(0) }
	if replicas > 0 && c.CanBlock() {
		c.Suspend(timeout, none)
	} else {
		none(c.Out)
	}
	return nil
}

func waitForDisk(c *engine.Call) error {
	local, err := engine.IntBetween(c.Args[1], 0, 1, "")
	if err != nil {
		return err
	}
	replicas, err := engine.Positive(c.Args[2])
	if err != nil {
		return err
	}
	timeout, err := c.TimeoutMillis(c.Args[3])
	if err != nil {
		return err
	}
	enabled := c.Config().AppendOnly
	if local == 1 && !enabled {
		return engine.Error("ERR WAITAOF cannot be used when numlocal is set but appendonly is disabled.")
	}
	log, seq := c.Engine().Log(), c.Client.LastWrite
	reply := func(w *resp.Writer) {
		w.Array(2)
		w.Flag(enabled && log.Synced() >= seq)
		w.Int(0)
	}
	if !c.CanBlock() || replicas == 0 && (local == 0 || log.Synced() >= seq) {
		reply(c.Out)
		return nil
	}
	wait := c.Suspend(timeout, reply)
	e := c.Engine()
	go func() {
		// Taking the lock lets the record that is being made reach the log.
		e.Progress()
		if local == 1 && log.Sync(seq) == nil && replicas == 0 {
			wait.Finish(reply)
		}
	}()
	return nil
}
