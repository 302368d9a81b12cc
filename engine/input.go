package engine

import (
	"bytes"
	"math"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/replication"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/value"
)

const (
	// A round is the requests that are parsed together and run in one hold of the lock.
	maxRound = 64
	// maxRounds is how many a client gets before others have their turn.
	maxRounds = 32
	// maxRefills is how many chunks of the input that was put aside it gets in that turn.
	maxRefills = 4
)

// driven is the part of a Client that only its driver touches.
type driven struct {
	parser resp.Parser
	// input holds, from consumed on, the bytes that have not run yet.
	input    *chunk
	consumed int
	// later is the input after that, which came while requests could not run.
	later   aside
	queue   chunks
	streams streams
	pile    pile
	// upload is nil unless a long request waits for its turn to be read.
	upload *uploadWait
	// sent is how much of the queue's first chunk has gone out.
	sent int
	// tail is where a replica's output comes from once the queue is empty.
	tail *replication.Reader
	// unreportedIn and unreportedOut are traffic that the counters lack so far.
	unreportedIn, unreportedOut int64
	// turn tells the calls of Feed and Resume apart.
	turn uint32
	// yielded says that requests are left because the client's turn was over.
	yielded, inputEnded bool
	// deaf says that replies are dropped, and that the client ends once its input has run. The tick may set it too.
	deaf atomic.Bool
	// These are copies, as of the last hold of the lock.
	waiting, throttled, ended bool
	appended                  uint64
}

// request is a parsed command.
type request struct {
	cmd   *Command
	args  [][]byte
	hints []keyspace.Hint
	// err says why the command cannot run.
	err error
	// end is where the request ends in the input.
	end int
}

// round is the space in which requests are parsed. It is pooled, so an idle client has none.
type round struct {
	requests []request
	args     [][]byte
	hints    []keyspace.Hint
	run      [][][]byte
	object   value.Value
	// warmed is the first request that warmObject has not looked at.
	warmed int
	// end is past the last request and any blank ones; failure is a protocol error there.
	end     int
	failure error
	full    bool
}

var rounds = sync.Pool{New: func() any {
	return &round{requests: make([]request, 0, maxRound), hints: make([]keyspace.Hint, 0, keyspace.MaxHints)}
}}

func getRound() *round {
	return rounds.Get().(*round) //nolint:forcetypeassert // the pool holds nothing else
}

func (r *round) release() {
	if cap(r.args) <= 1<<14 {
		rounds.Put(r)
	}
}

// Feed runs the requests that data completes, and copies what it cannot run yet.
func (client *Client) Feed(data []byte) {
	client.unreportedIn += int64(len(data))
	for len(data) > 0 && !client.ended {
		data = client.accept(data)
	}
	client.endTurn()
	client.checkInputLimit()
}

// accept deals with some of data, and returns the rest.
func (client *Client) accept(data []byte) []byte {
	switch {
	case client.stopped() || !client.later.isEmpty():
		client.putAside(data)
		if !client.waiting {
			client.runInput()
		}
	case client.input == nil:
		done := client.process(data)
		client.keepInput(data[done:])
	default:
		n := client.completing(data)
		client.keepInput(data[:n])
		client.runBuffer()
		return data[n:]
	}
	return nil
}

// stopped reports whether the last requests were left for another reason than that they are incomplete.
func (client *Client) stopped() bool {
	return client.waiting || client.pile.held || client.yielded || client.ended
}

func (client *Client) endTurn() {
	client.tendPile()
	client.publishInput()
}

// Resume collects new output and goes on with the requests that were held up.
func (client *Client) Resume() {
	if client.inputEnded || client.deaf.Load() {
		client.EndInput()
		return
	}
	client.runInput()
	if client.upload != nil {
		client.tendUpload()
	}
	client.endTurn()
}

// Saturated reports whether the driver should read no more until after the
// next Resume: the client sends faster than its requests run or reach the disk, or than it reads,
// or its long request waits for its turn.
// That ends without the client's help, so one that does not read cannot deadlock.
func (client *Client) Saturated() bool {
	return client.yielded || client.throttled || client.pile.paused || client.upload != nil
}

// EndInput says that the other end will send no more. What it has sent still
// runs and is answered, up to a command that waits for another client or a pause.
func (client *Client) EndInput() {
	e := client.engine
	client.inputEnded = true
	if client.throttled {
		e.lockEvenIfBusy()
		if w := client.wait; w != nil && w.throttles {
			w.end()
		}
		e.unlock()
	}
	client.runInput()
	for client.yielded {
		client.runInput()
	}
	client.endTurn()
	if client.pile.held && client.waitingInput() > 0 {
		// Resume will follow once the client has read its replies.
		return
	}
	e.lockEvenIfBusy()
	defer e.unlock()
	switch w := client.wait; {
	case w == nil && client.waiting:
		// The wait has just ended, so Resume will follow.
	case w != nil && w.cmd != nil && w.onTimeout == nil:
		// SAVE would have answered before Redis saw the end of the input.
	default:
		client.leave()
		e.endHold()
		client.collect()
	}
}

func (client *Client) runInput() {
	client.runBuffer()
	for refills := 0; !client.later.isEmpty() && !client.stopped(); refills++ {
		if refills == maxRefills {
			client.yield()
			return
		}
		if err := client.refill(); err != nil {
			client.loseInput(err)
			return
		}
		client.runBuffer()
	}
}

func (client *Client) runBuffer() {
	client.consumed += client.process(client.unrun())
	client.trimInput()
}

func (client *Client) yield() {
	client.yielded = true
	client.peer.Wake()
}

func (client *Client) overrun(counter *int64, limit string) {
	*counter++
	client.engine.logger.Warn("closing a client that went over a limit", "limit", limit, "id", client.ID, "address", client.Address)
	client.leave()
	client.forgetPile()
	client.killed = true
}

// process runs requests from buf, and returns the bytes that it is done with.
func (client *Client) process(buf []byte) (consumed int) {
	r := getRound()
	client.turn = client.turn + 1
	client.yielded = false
	for count := 1; ; count++ {
		rest := buf[consumed:]
		client.pile.held = client.mustWait(int64(len(rest)) + client.later.memory.bytes)
		if client.pile.held {
			// An empty round still collects the output.
			rest = nil
		}
		r.parse(client, rest)
		done := client.engine.runRound(client, r)
		client.pile.endRound(len(r.requests), int64(done), client.queue.bytes)
		consumed += done
		if done < r.end {
			// The parser may have begun a later request than the one that is next now.
			client.parser.Restart()
		}
		if client.waiting || client.ended || !r.full && done == r.end {
			break
		}
		if count == maxRounds {
			client.yield()
			break
		}
	}
	r.release()
	return consumed
}

// parse needs no lock, and allocates nothing.
func (r *round) parse(client *Client, buf []byte) {
	e := client.engine
	r.requests = r.requests[:0]
	r.args = r.args[:0]
	r.hints = r.hints[:0]
	r.end = 0
	r.failure = nil
	r.full = false
	names := e.names
	client.parser.MaxBulk = e.Config().MaxBulkLen
	if client.follows {
		names = &e.commands.byName
		client.parser.MaxBulk = math.MaxUint32
	}
	var (
		name []byte
		cmd  *Command
	)
	for !r.full {
		first := len(r.args)
		var size int
		r.args, size, r.failure = client.parser.Next(buf[r.end:], r.args)
		if size == 0 {
			// A request that breaks a limit is judged only after those before it, which may change the limit.
			if r.failure != nil && len(r.requests) > 0 {
				r.failure = nil
				r.full = true
			}
			return
		}
		r.end += size
		args := r.args[first:len(r.args):len(r.args)]
		if len(args) == 0 {
			continue
		}
		if name == nil || !bytes.Equal(args[0], name) {
			name, cmd = args[0], names.find(args[0])
		}
		r.requests = r.requests[:len(r.requests)+1]
		req := &r.requests[len(r.requests)-1]
		req.args = args
		req.end = r.end
		req.hints = nil
		req.cmd = cmd
		req.err = nil
		if cmd == nil || cmd.Sub != nil || !cmd.Accepts(len(args)) {
			req.cmd, req.err = resolve(cmd, args)
		}
		if req.err == nil {
			req.hints = r.hint(e.space, req.cmd, args)
		}
		r.full = len(r.requests) == maxRound || len(r.hints) == keyspace.MaxHints || len(r.args) > 1<<12
	}
}

// hint hashes the request's keys.
func (r *round) hint(space *keyspace.Space, cmd *Command, args [][]byte) []keyspace.Hint {
	start := len(r.hints)
	if cmd.soleKey > 0 && start < keyspace.MaxHints {
		r.addHint(space, args[cmd.soleKey])
		return r.hints[start:]
	}
	for i := range cmd.Keys {
		keys := &cmd.Keys[i]
		first, last, _ := keys.Span(args)
		for at := first; at <= last && len(r.hints) < keyspace.MaxHints; at += keys.Step {
			r.addHint(space, args[at])
		}
	}
	return r.hints[start:]
}

func (r *round) addHint(space *keyspace.Space, name []byte) {
	r.hints = r.hints[:len(r.hints)+1]
	r.hints[len(r.hints)-1].Reset(name, space.Hash(name))
}

func (r *round) warm(table *keyspace.Table) {
	r.warmed = 0
	if len(r.hints) > 1 {
		table.Warm(r.hints)
	}
}

// warmObject serves Command.Warm, if a run of requests starts at first.
func (r *round) warmObject(table *keyspace.Table, first int) {
	if head := &r.requests[first]; len(head.hints) > 0 && head.cmd.Warm != nil && first >= r.warmed {
		r.warmRun(table, head, first)
	}
}

func (r *round) warmRun(table *keyspace.Table, head *request, first int) {
	r.run = r.run[:0]
	for r.warmed = first; r.warmed < len(r.requests); r.warmed++ {
		req := &r.requests[r.warmed]
		if len(req.hints) == 0 || req.cmd.Warm == nil || req.cmd.Group != head.cmd.Group || req.hints[0].Hash != head.hints[0].Hash {
			break
		}
		r.run = append(r.run, req.args)
	}
	if len(r.run) > 1 {
		entry := keyspace.Entry{Name: head.hints[0].Name, Hash: head.hints[0].Hash}
		table.Find(&entry, &head.hints[0])
		if entry.Value.Object != nil {
			r.object = entry.Value
			head.cmd.Warm(&r.object, r.run)
			r.object = value.Value{}
		}
	}
}
