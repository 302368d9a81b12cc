package engine

import (
	"errors"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
)

// maxRoundOutput ends a round early, so that big replies do not add up to a long hold of the lock.
const maxRoundOutput = 512 << 10

// runRound runs parsed requests in one hold of the lock, and returns the bytes of input that it has dealt with.
func (e *Engine) runRound(client *Client, r *round) (consumed int) {
	e.lockEvenIfBusy()
	if len(r.requests) > 0 || client.unreportedIn > 0 {
		client.LastActive = e.now
	}
	r.warm(e.space.Table(client.DB))
	ran := 0
	for ; ran < len(r.requests) && client.wait == nil && !client.ending; ran++ {
		req := &r.requests[ran]
		r.warmObject(e.space.Table(client.DB), ran)
		if ran > 0 && client.hasFullRound() || !e.serve(client, req) {
			break
		}
		consumed = req.end
	}
	if ran == len(r.requests) && client.wait == nil {
		consumed = r.end
		if r.failure != nil && !client.ending {
			e.replyError(client.writer(), r.failure)
			client.Quit()
		}
	}
	if len(r.requests) == 0 && client.input != nil {
		e.makeRoomForInput(client)
	}
	client.waived = false
	e.endHold()
	client.collect()
	e.mu.Unlock()
	return consumed
}

// serve answers a request or queues it. It reports false if the client must wait and then send it again.
func (e *Engine) serve(client *Client, req *request) bool {
	// Messages that admission causes, by evicting, go ahead of the reply.
	err := e.admit(client, req)
	cmd := req.cmd
	start := client.writer().Mark()
	outer := e.current
	e.current = client
	switch {
	case err != nil:
		client.LastCommand = cmd
		e.reject(client, cmd, err)
	case e.holdBack(client, req):
		e.current = outer
		return false
	case client.transaction.open && !cmd.Is(spec.Immediate):
		client.LastCommand = cmd
		client.queueCommand(cmd, req.args)
	default:
		client.LastCommand = cmd
		call := e.pushCall(client, cmd, req.args)
		call.hints = req.hints
		call.retried = client.draft != nil
		_ = e.run(call) // the error is in the reply
		if client.draft != nil && client.wait != nil {
			e.current = outer
			e.endUnit(client) // of what has expired on the way
			return false
		}
		client.Tracking.endCommand(client)
	}
	if client.draft != nil {
		client.dropDraft()
	}
	e.current = outer
	client.endReply(start)
	e.endUnit(client)
	return true
}

func (client *Client) queueCommand(cmd *Command, args [][]byte) {
	e := client.engine
	client.transaction.queue(cmd, args)
	client.out.Status("QUEUED")
	if int64(client.transaction.bytes) > e.settings.QueryBufferLimit {
		client.overrun(&e.stats.InputOverruns, "client-query-buffer-limit")
	}
}

// endUnit closes the record of a command, a transaction or a script, and serves those who waited for its keys.
func (e *Engine) endUnit(client *Client) {
	e.endRecord(client)
	if len(e.ready) > 0 && !e.busy {
		e.serveReady()
	}
}

func (e *Engine) endRecord(client *Client) {
	if e.batch.Open() && !e.busy {
		client.LastWrite = e.openSeq()
		client.awaitsAll = true
		e.batch.Batch.EndRecord()
	}
	if feed := e.batch.feed; feed != nil && feed.Open() && !e.busy {
		feed.EndUnit()
		client.streamOffset = feed.Offset()
	}
}

func (e *Engine) pushCall(client *Client, cmd *Command, args [][]byte) *Call {
	if e.callsInUse == len(e.calls) {
		e.calls = append(e.calls, &Call{engine: e})
	}
	c := e.calls[e.callsInUse]
	e.callsInUse++
	c.Command = cmd
	c.Args = args
	c.Out = &client.out
	c.Now = e.now
	c.Client = client
	c.hints = nil
	c.script = nil
	c.state = state{}
	return c
}

func (e *Engine) popCall(keys, args int) {
	e.callsInUse--
	e.keysInUse = keys
	e.argSpace = e.argSpace[:args]
}

// run runs the call that was pushed last, and does the bookkeeping that every command shares.
func (e *Engine) run(c *Call) error {
	cmd := c.Command
	client := c.Client
	keys := e.keysInUse
	args := len(e.argSpace)
	if len(cmd.Keys) == 0 && !cmd.Is(spec.NoData) && !e.busy {
		client.awaitsAll = true
	}
	weight := e.startTiming(c)

	err := cmd.Run(c)

	if c.changed && !c.logged && !c.Recovering() {
		e.logVerbatim(c)
	}
	if err != nil {
		e.stats.Commands[cmd.id].Failed++
		e.replyError(c.Out, err)
	}
	if !c.blocked {
		client.Commands++
		e.countCall(cmd)
	}
	if c.started != 0 {
		e.endTiming(c, weight)
	}
	if client.Tracking.On && cmd.Is(spec.ReadOnly) {
		e.rememberReads(c)
	}
	if len(e.monitors) > 0 && !cmd.Is(spec.SkipMonitor|spec.Admin) && !c.retried {
		e.feedMonitors(c)
	}
	e.popCall(keys, args)
	return err
}

func (e *Engine) logVerbatim(c *Call) {
	name := c.Args[0]
	if e.names != &e.commands.byName {
		c.Args[0] = Arg(c, c.Command.top().Name)
	}
	e.batch.Add(c.Client.DB, c.Now, aof.ByClient, c.Args)
	c.Args[0] = name
}

func (e *Engine) replyError(w *resp.Writer, err error) {
	if relayed, ok := errors.AsType[spec.Relayed](err); ok {
		w.Error(string(relayed))
		return
	}
	text := spec.ErrorText(err)
	e.stats.CountError(text)
	w.Error(text)
}
