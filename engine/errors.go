package engine

import (
	"fmt"

	"github.com/cairn/cairn/engine/resp"
)

// Error is an error reply, whose first word is its code. Any other error that
// a handler returns is sent with the code ERR.
type Error string

func (e Error) Error() string { return string(e) }

// Relayed is an error reply that has been counted already, as when a script passes on a command's.
type Relayed string //nolint:errname // it reads as engine.Relayed(text), beside engine.Error

func (e Relayed) Error() string { return string(e) }

// Errorf formats an error reply.
func Errorf(format string, args ...any) error { return Error(fmt.Sprintf(format, args...)) }

// Replies that several families give.
const (
	ErrSyntax      Error = "ERR syntax error"
	ErrWrongType   Error = "WRONGTYPE Operation against a key holding the wrong kind of value"
	ErrNotInteger  Error = "ERR value is not an integer or out of range"
	ErrNotFloat    Error = "ERR value is not a valid float"
	ErrNotPositive Error = "ERR value is out of range, must be positive"
	ErrOverflow    Error = "ERR increment or decrement would overflow"
	ErrNoSuchKey   Error = "ERR no such key"
	ErrOutOfRange  Error = "ERR index out of range"
	ErrNoSuchDB    Error = "ERR DB index is out of range"
	ErrSameObject  Error = "ERR source and destination objects are the same"
	ErrOOM         Error = "OOM command not allowed when used memory > 'maxmemory'."
	ErrMaxClients  Error = "ERR max number of clients reached"
	ErrLoading     Error = "LOADING Redis is loading the dataset in memory"
	ErrNoAuth      Error = "NOAUTH Authentication required."
)

const maxQuoted = 128

// Quote returns as much of an argument as Redis shows in an error.
func Quote(arg []byte) []byte { return resp.CutAtNUL(arg, maxQuoted) }

// ArityError is the reply to a number of arguments that the row's Arity lets through but is wrong.
func (c *Call) ArityError() error { return c.Command.arityError() }

// ExpireTimeError is the reply to a deadline that is out of range.
func (c *Call) ExpireTimeError() error {
	return Errorf("ERR invalid expire time in '%s' command", c.Command.fullName)
}

// SubcommandError is the reply to a subcommand whose arguments make no sense.
func (c *Call) SubcommandError() error {
	return Errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try %s HELP.", Quote(c.Args[1]), c.Command.top().Name)
}
