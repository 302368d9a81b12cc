package engine

import (
	"errors"

	"github.com/cairn/cairn/engine/blocking"
	"github.com/cairn/cairn/engine/conn"
	"github.com/cairn/cairn/engine/invariants"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/stats"
)

// runInput parses a round of requests without the lock, and runs them in one section.
func (client *Client) runInput(parser *resp.Parser, input []byte) conn.Round {
	e := client.engine
	r := getRound()
	defer r.release()
	parser.MaxBulk = e.Config().MaxBulkLen
	r.parse(e.space, e.names, parser, input)
	outcome := conn.Round{Requests: len(r.requests), Parsed: r.end, Full: r.full}
	client.attend(func() { outcome.Done = e.runRound(client, r) })
	return outcome
}

// runRound returns the bytes of input that it has dealt with.
func (e *Engine) runRound(client *Client, r *round) (done int) {
	if isUploading := client.NoteRound(len(r.requests)); isUploading && e.Config().MaxMemory > 0 {
		// Many long requests can begin before any command runs.
		e.makeRoom()
	}
	wasReleased := client.wasReleased
	client.wasReleased = false
	r.warm(e.space.Table(client.DB))
	for i := range r.requests {
		if client.wait != nil || client.IsEnding() || i > 0 && client.HasFullRound() {
			return done
		}
		req := &r.requests[i]
		if e.mu.busy {
			e.serveBesideScript(client, req)
		} else {
			r.warmObject(e.space.Table(client.DB), i)
			if !e.serve(client, req, wasReleased) {
				return done
			}
		}
		done = req.end
	}
	if client.wait != nil {
		return done
	}
	if r.failure != nil && !client.IsEnding() {
		e.replyError(client.Writer(), r.failure)
		client.Quit()
	}
	return r.end
}

// serve answers a request or queues it. It reports false if the client must wait and then send it again.
func (e *Engine) serve(client *Client, req *request, wasReleased bool) bool {
	// Messages that admission causes, by evicting, go ahead of the reply.
	refusal := e.admit(client, req)
	// Such a write came while this was a primary, which it is again if the failover is given up.
	awaitsFailover := wasReleased && errors.Is(refusal, spec.ErrReadOnly) && e.replication.HandsOver()
	if awaitsFailover || e.mu.access.Waits && e.awaitsGroup(client, req, refusal) {
		e.Gate.Postpone(client.beginWait(blocking.ForPause))
		return false
	}
	if refusal == nil && e.mayPostpone(req) && e.postpone(client, req, wasReleased) {
		return false
	}
	if refusal == nil && e.offloads.Any() && e.waitsForDrafts(client, req) {
		return false
	}
	answered := e.answer(client, req, refusal)
	e.endUnit(client)
	return answered
}

// serveBesideScript is all that a request gets while a script is busy. Admission
// lets only commands through that touch no data, and the open record is the script's.
func (e *Engine) serveBesideScript(client *Client, req *request) {
	e.answer(client, req, e.admit(client, req))
	client.SetAwaitsAll(false)
}

// answer refuses, queues or runs a request. It reports false if the request has offloaded its work, and is to run again.
func (e *Engine) answer(client *Client, req *request, refusal error) bool {
	cmd := req.cmd
	client.LastCommand = cmd
	start := client.BeginReply()
	switch {
	case refusal != nil:
		e.reject(client, cmd, refusal)
	case client.transaction.queues(cmd):
		client.queueCommand(cmd, req.args)
	default:
		c := e.pushCall(client, cmd, req.args)
		c.hints = req.hints
		c.retried = client.hasRun()
		c.work = client.drafting.work
		_ = e.run(c) // the error is in the reply
		if client.wait != nil && client.wait.cmd == nil {
			client.DeferReply()
			return false
		}
		if client.Tracker.Caching && !client.transaction.open && !cmd.top().Is(spec.KeepsCaching) {
			client.Tracker.Caching = false
		}
	}
	client.endRequest()
	client.EndReply(start, client.wait != nil)
	return true
}

// endUnit closes the record of a command, a transaction or a script, and serves those who waited for its keys.
func (e *Engine) endUnit(client *Client) {
	e.endRecord(client)
	if e.Blocked.AnyReady() {
		e.Blocked.Serve()
	}
}

func (e *Engine) endRecord(client *Client) {
	j := &e.Journal
	feeds := j.Feed != nil && j.Feed.Open()
	if j.IsOpen() {
		client.LastWrite = j.OpenSeq()
		client.SetAwaitsAll(true)
	} else if !feeds {
		return
	}
	j.EndRecord()
	if feeds {
		client.FeedOffset = j.Feed.Offset()
	}
}

// ownCommand stands for the server's own work, such as expiry.
var ownCommand = Command{Name: "(server)", Flags: spec.Write}

func (e *Engine) asServer(db int, work func(c *ServerCall)) {
	own := e.clients.own
	own.DB = db
	c := e.pushCall(own, &ownCommand, nil)
	work(c)
	e.popCall(c)
	own.Out().Buf = nil
	e.endUnit(own)
}

// run runs the call that was pushed last, does the bookkeeping that every command shares, and pops the call.
func (e *Engine) run(c *ServerCall) (err error) {
	cmd := c.Command
	client := c.client
	c.replyStart = c.Out.Mark()
	if len(cmd.Keys) == 0 && !cmd.Is(spec.NoData) {
		client.SetAwaitsAll(true)
	}
	if !c.Source.IsFile() && !e.Stats.Begin(&c.stopwatch, cmd.id, cmd.Flags) && (len(cmd.Keys) == 0 || !stats.IsBrief(c.Args)) {
		c.mayTakeLong()
	}
	if invariants.Enabled && cmd.Run != nil && !c.Source.IsFile() {
		e.stack.audit = invariants.Begin(c.Args, e.space)
	}
	if cmd.Run != nil {
		err = cmd.Run(&c.Call)
	} else {
		err = cmd.Serve(c)
	}
	if c.changed && !c.logged && !c.Source.IsFile() {
		c.logVerbatim()
	}
	if invariants.Enabled {
		e.stack.audit.End(e.Config(), e.replayElsewhere)
		e.stack.audit = nil
	}
	if err != nil {
		e.Stats.Commands[cmd.id].Failed++
		e.replyError(c.Out, err)
	}
	if !c.waits {
		client.Commands++
		e.Stats.CountCall(cmd.id)
	}
	if c.stopwatch.Runs() {
		c.endTiming()
	}
	if client.Tracker.On && cmd.Is(spec.ReadOnly) {
		c.trackReads()
	}
	if e.PubSub.IsMonitored() && !cmd.Is(spec.SkipMonitor|spec.Admin) && !c.retried {
		c.tellMonitors()
	}
	e.popCall(c)
	return err
}

func (e *Engine) replyError(w *resp.Writer, err error) {
	if relayed, ok := errors.AsType[spec.Relayed](err); ok {
		w.Error(string(relayed))
		return
	}
	text := spec.ErrorText(err)
	e.Stats.CountError(text)
	w.Error(text)
}

// mayTakeLong starts the call's stopwatch, unless it runs. It must come before any work whose size the request does not bound.
func (c *Call) mayTakeLong() {
	if !c.stopwatch.Runs() && !c.Source.IsFile() {
		c.engine.Stats.Start(&c.stopwatch, c.engine.stack.script != nil)
	}
}

func (c *Call) endTiming() {
	e := c.engine
	took := e.Stats.End(&c.stopwatch, c.Command.id, !c.waits)
	hasLaterWork := c.work != nil
	c.noteTraffic(took)
	if !hasLaterWork && !e.Stats.MayBeSlow(took) {
		return
	}
	// Closing the record of a long command is long too.
	e.Stats.Interrupt()
	switch isLong := stats.IsLong(took); {
	case isLong && !c.nested && e.stack.script == nil:
		// The rest of the round must see the time that has passed.
		e.Clock.Refresh()
	case !isLong && c.waits:
		// It is logged when it runs again.
		return
	}
	e.Stats.AddWork(c.describe(), took)
}

// describe returns what SLOWLOG and COMMANDLOG know of the call.
func (c *Call) describe() *stats.Work {
	if c.work == nil {
		c.work = stats.NewWork(c.Command.Flags, stats.LoggedCommand{
			Time: c.Now / 1000, Args: c.Args, Address: c.client.Address, ClientName: c.client.Name,
		})
	}
	return c.work
}

func (c *Call) trackReads() {
	e := c.engine
	// A script's own commands say what it has read.
	if !c.client.Tracker.WantsReads() || c.Command.Group == spec.ScriptingGroup {
		return
	}
	var room [8]spec.KeyArg
	keys, _ := c.Command.AppendKeys(room[:0], c.Args)
	for _, key := range keys {
		e.Tracking.Remember(&c.client.Tracker, c.Args[key.Index])
	}
	if e.Tracking.IsOverfull() {
		e.Tracking.Shrink(max(len(keys), 1))
	}
}

func (c *Call) tellMonitors() {
	e := c.engine
	if !e.PubSub.IsMonitored() || c.Source.IsFile() {
		return
	}
	from := c.client.Address
	switch {
	case c.script != nil:
		from = "lua"
	case c.client.Unix:
		from = "unix:" + e.Config().UnixSocket
	}
	e.PubSub.TellMonitors(e.Clock.Now(), c.DB(), from, c.Args)
}
