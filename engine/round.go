package engine

import (
	"bytes"
	"sync"

	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
)

const (
	// maxRound is the most requests of a pipeline that are parsed together and run in one section.
	maxRound = 64
	// maxPooledArgs bounds the space for arguments that is kept between rounds.
	maxPooledArgs = 1 << 14
)

// request is a parsed command.
type request struct {
	cmd   *Command
	args  [][]byte
	hints []keyspace.Hint
	// err says why the command cannot run.
	err error
	// end is where the request ends in the input.
	end int
	// awaitsRoom says that admission has asked the log for room, and must ask again.
	awaitsRoom bool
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
	if cap(r.args) <= maxPooledArgs {
		rounds.Put(r)
	}
}

// parse needs no lock, and allocates nothing.
func (r *round) parse(space *keyspace.Space, names *spec.Names[Command], parser *resp.Parser, input []byte) {
	r.reset()
	var (
		name []byte
		cmd  *Command
	)
	for !r.full {
		first := len(r.args)
		var size int
		r.args, size, r.failure = parser.Next(input[r.end:], r.args)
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
			name = args[0]
			cmd = names.Find(name)
		}
		r.requests = r.requests[:len(r.requests)+1]
		req := &r.requests[len(r.requests)-1]
		req.cmd = cmd
		req.args = args
		req.hints = nil
		req.err = nil
		req.end = r.end
		req.awaitsRoom = false
		if cmd == nil || cmd.Sub != nil || !cmd.Accepts(len(args)) {
			req.cmd, req.err = resolve(cmd, args)
		}
		if req.err == nil {
			req.hints = r.hint(space, req.cmd, args)
		}
		r.full = len(r.requests) == maxRound || len(r.hints) == keyspace.MaxHints || len(r.args) > 1<<12
	}
}

func (r *round) reset() {
	r.requests = r.requests[:0]
	r.args = r.args[:0]
	r.hints = r.hints[:0]
	r.end = 0
	r.failure = nil
	r.full = false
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

// Arrival is input that a driver has read and not fed yet.
type Arrival struct {
	Client *Client
	Data   []byte
}

// Anticipate does for clients that send one request at a time what a round does
// for a pipeline: it warms the cache for all their keys together. It changes
// nothing, so it may guess that a request's first argument is its key.
func (e *Engine) Anticipate(arrivals []Arrival) {
	r := getRound()
	defer r.release()
	r.hints = r.hints[:0]
	for _, arrival := range arrivals[:min(len(arrivals), keyspace.MaxHints)] {
		if arrival.Data[0] != '*' {
			continue
		}
		parser := resp.Parser{MaxBulk: int64(len(arrival.Data))}
		var size int
		r.args, size, _ = parser.Next(arrival.Data, r.args[:0])
		if size < len(arrival.Data) {
			break // where one client sends pipelines, the others probably do too
		}
		if len(r.args) > 1 {
			r.addHint(e.space, r.args[1])
		}
	}
	if len(r.hints) > 1 {
		e.mu.Lock()
		e.space.Table(arrivals[0].Client.DB).Warm(r.hints)
		e.mu.Unlock()
	}
}
