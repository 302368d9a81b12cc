package engine

import (
	"errors"
	"fmt"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
)

// briefLoad is how many keys or logged elements load in less time than a client would mind waiting.
const briefLoad = 20_000

// Opened is closed at Start, or once it is clear that loading will take a
// while. Until then it is kinder to let clients wait than to tell them LOADING.
func (e *Engine) Opened() <-chan struct{} { return e.opened }

func (e *Engine) open() { e.opening.Do(func() { close(e.opened) }) }

func (e *Engine) countLoaded(items int64) {
	e.loaded += items
	if e.loaded > briefLoad {
		e.open()
	}
}

// Reread replaces the keys with those that a restart would recover from the disk.
func (c *Call) Reread() error {
	e := c.engine
	if e.reread == nil || e.batch.Open() {
		return errors.New("the data cannot be read again here")
	}
	other, err := e.recoverTwin()
	if err != nil {
		return err
	}
	e.space.TakeOver(other.space)
	other.Close()
	return nil
}

// recoverTwin returns an engine with all that has been logged. It waits for the disk under the lock.
func (e *Engine) recoverTwin() (*Engine, error) {
	e.endHold()
	if !e.Commit(e.appended) {
		return nil, errors.New("the log is lost")
	}
	return e.reread(e.settings)
}

// Loader prepares to load a snapshot with about so many keys in each database,
// of which there may not be more than the engine has. The engine must be empty.
func (e *Engine) Loader(keysPerDB []int64) *keyspace.Loader {
	e.lock()
	defer e.unlock()
	for _, keys := range keysPerDB {
		e.countLoaded(keys)
	}
	return e.space.Loader(keysPerDB, e.firstAccess(), func(publish func()) {
		e.lock()
		defer e.unlock()
		publish()
	})
}

// Import stores a key, before Start. It takes over an Object and copies everything else.
func (e *Engine) Import(db int, key []byte, deadline int64, v *value.Value) error {
	if err := e.checkDB(db); err != nil {
		return err
	}
	e.Locked(db, func(c *Call) {
		c.Replace(c.lookUp(db, key), *v, deadline, "")
		e.countLoaded(1)
	})
	return nil
}

func (e *Engine) checkDB(db int) error {
	if db < 0 || db >= len(e.databases) {
		return fmt.Errorf("the data uses database %d, but databases is set to %d", db, len(e.databases))
	}
	return nil
}

// LoadLibrary defines a function library, before Start.
func (e *Engine) LoadLibrary(source []byte) (err error) {
	if e.commands.LoadLibrary == nil {
		return errors.New("the command table cannot load function libraries")
	}
	e.Locked(0, func(c *Call) {
		c.Client.replays = true
		err = e.commands.LoadLibrary(c, source)
		c.Client.replays = false
		e.savedChanges = e.changes
	})
	return err
}

// Replay runs logged commands, before Start, with expiry, ACLs and limits off.
func (e *Engine) Replay(commands []aof.Command) error {
	r := getRound()
	defer r.release()
	for len(commands) > 0 {
		if commands[0].Cause == aof.Mark {
			if at, ok := commands[0].Position(); ok {
				e.LoadPosition(at, commands[0].Seq)
			} else if mark, ok := commands[0].StreamMark(); ok {
				e.LoadPosition(mark.Position, commands[0].Seq)
			}
			commands = commands[1:]
			continue
		}
		r.requests = r.requests[:0]
		r.hints = r.hints[:0]
		for _, logged := range commands[:min(len(commands), maxRound)] {
			if logged.DB != commands[0].DB || logged.Cause == aof.Mark {
				break
			}
			cmd, err := e.commands.Resolve(logged.Args)
			if err = errors.Join(err, e.checkDB(logged.DB)); err != nil {
				return replayError(logged, err)
			}
			if e.internal.replaysAOF && !belongsInStream(cmd) {
				return replayError(logged, errors.New("it has no place in an AOF"))
			}
			r.requests = append(r.requests, request{cmd: cmd, hints: r.hint(e.space, cmd, logged.Args), args: logged.Args})
		}
		if err := e.replayRound(r, commands); err != nil {
			return err
		}
		commands = commands[len(r.requests):]
	}
	return nil
}

// ReplayRedisAOF is Replay for commands that Redis logged, which differ from Cairn's in a few cases.
func (e *Engine) ReplayRedisAOF(commands []aof.Command) error {
	e.internal.replaysAOF = true
	defer func() { e.internal.replaysAOF = false }()
	return e.Replay(commands)
}

func (e *Engine) replayRound(r *round, commands []aof.Command) error {
	e.lock()
	defer e.unlock()
	client := e.internal
	client.replays = true
	defer func() { client.replays = false }()
	r.warm(e.space.Table(commands[0].DB))
	for i := range r.requests {
		req := &r.requests[i]
		e.countLoaded(int64(len(req.args) / 2))
		client.DB = commands[i].DB
		client.out.Buf = client.out.Buf[:0]
		r.warmObject(e.space.Table(client.DB), i)
		call := e.pushCall(client, req.cmd, req.args)
		call.Now = commands[i].Clock
		call.hints = req.hints
		if err := e.runReplayed(call); err != nil {
			return replayError(commands[i], err)
		}
	}
	return nil
}

func replayError(logged aof.Command, err error) error {
	return fmt.Errorf("record %d, command %q: %w", logged.Seq, spec.Quote(logged.Args[0]), err)
}
