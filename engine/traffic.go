package engine

import (
	"time"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
)

// noteTraffic tells COMMANDLOG and HOTKEYS of a call that was timed. What they need is always timed: see stats.Recorder.Reconfigure.
// A script's own commands are left out, as they do not cross the network and their time is the script's.
func (c *Call) noteTraffic(took time.Duration) {
	if c.script != nil || c.Command.Is(spec.RunsQueue) {
		return
	}
	s := &c.engine.Stats
	requestBytes := int64(resp.RequestSize(c.Args))
	var replyBytes int64
	if c.Source == spec.FromClient {
		replyBytes = int64(max(c.Out.Mark()-c.replyStart, 0))
	}
	if s.Hotkeys.IsActive() {
		c.chargeKeys(took, requestBytes+replyBytes)
	}
	if c.work == nil && !s.IsLarge(requestBytes, replyBytes) {
		return
	}
	if !c.retried {
		s.AddRequest(c.describe(), requestBytes)
	}
	if !c.waits && s.CountReply(c.describe(), replyBytes) {
		s.LogReply(c.work)
	}
}

func (c *Call) chargeKeys(took time.Duration, bytes int64) {
	var room [8]spec.KeyArg
	keys, _ := c.Command.AppendKeys(room[:0], c.Args)
	var names [len(room)][]byte
	named := names[:0]
	for _, key := range keys {
		named = append(named, c.Args[key.Index])
	}
	if len(named) == 0 {
		return
	}
	charge, isSampled := c.engine.Stats.Hotkeys.NewCharge()
	if !isSampled {
		named = nil
	}
	if c.work != nil {
		c.work.Charge = charge.For(spec.CloneArgs(named))
	}
	// One that waits is counted when it runs again.
	if !c.waits {
		charge.For(named).Add(took, bytes)
	}
}
