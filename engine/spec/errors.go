package spec

import (
	"errors"
	"fmt"

	"github.com/cairn/cairn/engine/resp"
)

// Error is an error reply, whose first word is its code. Any other error that
// a handler returns is sent with the code ERR.
type Error string

func (e Error) Error() string { return string(e) }

// Relayed is an error reply that has been counted already, as when a script passes on a command's.
type Relayed string //nolint:errname // it reads as spec.Relayed(text), beside spec.Error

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
	ErrReadOnly    Error = "READONLY You can't write against a read only replica."
	ErrMasterDown  Error = "MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'."
	ErrNoReplicas  Error = "NOREPLICAS Not enough good replicas to write."
)

const maxQuoted = 128

// Quote returns as much of an argument as Redis shows in an error.
func Quote(arg []byte) []byte { return resp.CutAtNUL(arg, maxQuoted) }

// UnknownCommand is the reply to a name that the table does not have.
func UnknownCommand(args [][]byte) error {
	var shown []byte
	for _, arg := range args[1:] {
		if len(shown) >= maxQuoted {
			break
		}
		shown = fmt.Appendf(shown, "'%s' ", resp.CutAtNUL(arg, maxQuoted-len(shown)))
	}
	if len(args) == 1 {
		return Errorf("ERR unknown command '%s'", Quote(args[0]))
	}
	return Errorf("ERR unknown command '%s', with args beginning with: %s", Quote(args[0]), shown)
}

// ErrorText is the reply for an error.
func ErrorText(err error) string {
	if _, coded := errors.AsType[Error](err); coded {
		return err.Error()
	}
	if _, coded := errors.AsType[resp.ProtocolError](err); coded {
		return err.Error()
	}
	return "ERR " + err.Error()
}

// Misconfigured is the reply for a fault that keeps the server from writing, which may be a whole reply already.
func Misconfigured(fault error) error {
	if reply, ok := errors.AsType[Error](fault); ok {
		return reply
	}
	return Errorf("MISCONF Errors writing to the AOF file: %v", fault)
}
