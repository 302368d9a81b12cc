package foreign

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/rdb"
)

// errNoCommand means that the unread bytes cannot be the start of a command.
var errNoCommand = errors.New("no command starts here")

const readSize = 256 << 10

// commandLog replays the commands of an AOF: requests as a client sends them, and lines of annotations.
type commandLog struct {
	engine *engine.Engine
	in     io.Reader
	parser resp.Parser
	space  []byte // backs unread
	unread []byte
	offset int64 // of unread

	clock    time.Time
	stamped  bool // the clock is an annotation's
	db       int
	commands uint64

	inTransaction bool
	queued        []aof.Command // not applied yet
	args          [][]byte      // backs their arguments
	queuedAt      int64
	keys          []spec.KeyArg
	lastKey       []byte

	// failed, unless nil, is told of each command that fails, and the replay goes on.
	failed func(error)
}

// IsAOF reports whether a file that starts with head is meant as an AOF without a preamble.
func IsAOF(head []byte) bool {
	return bytes.HasPrefix(head, []byte("#TS:")) || len(head) > 1 && head[0] == '*' && head[1]-'0' < 10
}

func (l *commandLog) replay() error {
	l.parser.MaxBulk = math.MaxUint32
	for {
		if !l.inTransaction {
			l.queuedAt = l.offset
			l.args = l.args[:0]
		}
		size, err := l.next()
		if size == 0 && err == nil {
			err = l.fill()
		}
		switch {
		case errors.Is(err, io.EOF) && len(l.unread) == 0 && !l.inTransaction:
			return nil
		case errors.Is(err, io.EOF) && (len(l.unread) == 0 || isAnnotation(l.unread) || isFramed(l.unread)):
			return l.locate(new(TailError))
		case errors.Is(err, io.EOF), errors.Is(err, errNoCommand):
			return l.corruptTail()
		case err != nil:
			return l.locate(err)
		}
		l.unread = l.unread[size:]
		l.offset = l.offset + int64(size)
	}
}

func (l *commandLog) noteTime(facts *rdb.Facts, modified time.Time) {
	if l.stamped || l.commands > 0 && !modified.IsZero() {
		facts.Time = l.clock.UTC()
	}
}

func (l *commandLog) locate(err error) error {
	return &rdb.Error{Err: err, Offset: l.queuedAt, LastKey: l.lastKey}
}

// corruptTail measures the rest of the file.
func (l *commandLog) corruptTail() error {
	rest, err := io.Copy(io.Discard, l.in)
	if err != nil {
		return l.locate(err)
	}
	return &rdb.Error{Err: &TailError{Corrupt: int64(len(l.unread)) + rest}, Offset: l.offset, LastKey: l.lastKey}
}

// fill reads more. It leaves the old space to the queued commands, which point into it.
func (l *commandLog) fill() error {
	if cap(l.unread)-len(l.unread) == 0 {
		if size := max(readSize, 2*len(l.unread)); l.inTransaction || len(l.space) < size {
			l.space = make([]byte, size)
		}
		l.unread = l.space[:copy(l.space, l.unread)]
	}
	n, err := io.ReadAtLeast(l.in, l.unread[len(l.unread):cap(l.unread)], 1)
	l.unread = l.unread[:len(l.unread)+n]
	return err
}

// next takes one command or annotation, and returns its size, or 0 if it is not all there.
func (l *commandLog) next() (size int, err error) {
	switch {
	case len(l.unread) == 0:
		return 0, nil
	case l.unread[0] == '#':
		return l.annotation()
	case l.unread[0] != '*':
		return 0, errNoCommand
	}
	start := len(l.args)
	l.args, size, err = l.parser.Next(l.unread, l.args)
	switch {
	case size == 0 && err == nil:
		return 0, nil
	case err != nil, len(l.args) == start, !isFramed(l.unread[:size]):
		return 0, errNoCommand
	}
	return size, l.command(l.args[start:])
}

func (l *commandLog) annotation() (size int, err error) {
	line, _, whole := bytes.Cut(l.unread, []byte("\n"))
	if !isAnnotation(line) {
		return 0, errNoCommand
	}
	if !whole {
		return 0, nil
	}
	if digits, ok := bytes.CutPrefix(bytes.TrimSpace(line), []byte("#TS:")); ok {
		if seconds, ok := number.ParseInt(digits); ok && seconds > 0 && seconds <= math.MaxUint32 {
			l.clock = time.Unix(seconds, 0)
			l.stamped = true
		}
	}
	return len(line) + 1, nil
}

func (l *commandLog) command(args [][]byte) error {
	switch name := args[0]; {
	case bytes.EqualFold(name, []byte("SELECT")) && len(args) == 2:
		db, ok := number.ParseInt(args[1])
		if have := l.engine.Config().Databases; !ok || db < 0 || db >= int64(have) {
			return fmt.Errorf("it selects database %.20q, but there are only %d: raise `databases`", args[1], have)
		}
		l.db = int(db)
	case bytes.EqualFold(name, []byte("MULTI")):
		l.inTransaction = true
	case bytes.EqualFold(name, []byte("EXEC")):
		l.inTransaction = false
	default:
		l.commands++
		// A timestamp is rounded down, and a command may name a time up to a second after it.
		clock := l.clock.UnixMilli() + 999
		l.queued = append(l.queued, aof.Command{Seq: l.commands, DB: l.db, Clock: clock, Args: args})
	}
	if l.inTransaction || len(l.queued) == 0 {
		return nil
	}
	if err := l.apply(); err != nil {
		return err
	}
	l.noteKey(l.queued[len(l.queued)-1].Args)
	l.queued = l.queued[:0]
	return nil
}

func (l *commandLog) apply() error {
	if l.failed == nil {
		return l.engine.Replay(spec.FromRedisAOF, l.queued)
	}
	for i := range l.queued {
		if err := l.engine.Replay(spec.FromRedisAOF, l.queued[i:i+1]); err != nil {
			l.failed(err)
		}
	}
	return nil
}

// noteKey keeps the first key, if there is any, of a command that has been applied.
func (l *commandLog) noteKey(args [][]byte) {
	cmd, err := l.engine.Commands().Resolve(args)
	if err != nil {
		return
	}
	l.keys, _ = cmd.AppendKeys(l.keys[:0], args)
	if len(l.keys) > 0 {
		key := args[l.keys[0].Index]
		l.lastKey = append(l.lastKey[:0], key[:min(len(key), 256)]...)
	}
}
