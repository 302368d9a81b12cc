package hashes

import (
	"math"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
)

// latestDeadline is the latest that Redis lets a command set.
const latestDeadline = 1<<46 - 1

const (
	errCountNotPositive spec.Error = "ERR Number of fields must be a positive integer"
	errCountTooLow      spec.Error = "ERR Parameter `numFields` should be greater than 0"
	errCountInvalid     spec.Error = "ERR invalid number of fields"
)

// parseDeadline returns a deadline of at least 1, since 0 means none.
func parseDeadline(c *engine.Call, arg []byte, unit spec.TimeUnit) (int64, error) {
	n, err := spec.Int(arg)
	if err != nil {
		return 0, err
	}
	if n < 0 {
		return 0, spec.Error("ERR invalid expire time, must be >= 0")
	}
	deadline, ok := unit.Deadline(n, c.Now)
	if !ok || deadline > latestDeadline {
		return 0, c.ExpireTimeError()
	}
	return max(deadline, 1), nil
}

// openWithFields opens the hash of a command whose only arguments are "key FIELDS count field ...".
func openWithFields(c *engine.Call) (target, [][]byte, error) {
	t, err := open(c)
	if err != nil {
		return t, nil, err
	}
	if !spec.Is(c.Args[2], "FIELDS") {
		return t, nil, spec.Error("ERR Mandatory argument FIELDS is missing or not at the right position")
	}
	count, err := spec.IntBetween(c.Args[3], 1, math.MaxInt64, errCountNotPositive)
	if err == nil && count != int64(len(c.Args)-4) {
		err = spec.Error("ERR The `numfields` parameter must match the number of arguments")
	}
	return t, c.Args[4:], err
}

// fieldList is a "FIELDS count ..." block that may stand anywhere among a command's options.
type fieldList struct {
	names
	// badCount and tooShort are how the command words those faults. Without
	// tooShort, only a missing count is one, and it is an arity error.
	badCount, tooShort spec.Error
}

// parse goes through args. It takes the block itself and gives the rest to
// option, which returns how many arguments it has used.
func (l *fieldList) parse(c *engine.Call, args [][]byte, option func(args [][]byte) (int, error)) error {
	for len(args) > 0 {
		var used int
		var err error
		if spec.Is(args[0], "FIELDS") {
			used, err = l.take(c, args)
		} else {
			used, err = option(args)
		}
		if err != nil {
			return err
		}
		args = args[used:]
	}
	if l.args == nil {
		return spec.Error("ERR missing FIELDS argument")
	}
	return nil
}

func (l *fieldList) take(c *engine.Call, args [][]byte) (used int, err error) {
	switch {
	case l.args != nil:
		return 0, spec.Error("ERR FIELDS keyword specified multiple times")
	case len(args) < 3 && l.tooShort != "":
		return 0, l.tooShort
	case len(args) < 2:
		return 0, c.ArityError()
	}
	count, err := spec.IntBetween(args[1], 1, math.MaxInt32, l.badCount)
	if err != nil {
		return 0, err
	}
	used = 2 + int(count)*l.step
	if used > len(args) {
		return 0, spec.Error("ERR wrong number of arguments")
	}
	l.args = args[2:used]
	return used, nil
}

func unknownArgument(arg []byte) error {
	return spec.Errorf("ERR unknown argument: %s", resp.CutAtNUL(arg, len(arg)))
}

// lifetime is the choice among EX, PX, EXAT, PXAT and one word of the command's own.
type lifetime struct {
	word     string
	hasWord  bool
	deadline int64 // zero if none was given
}

func (l *lifetime) option(c *engine.Call, args [][]byte) (used int, err error) {
	unit, isTime := spec.TimeOption(args[0])
	switch {
	case !isTime && !spec.Is(args[0], l.word):
		return 0, unknownArgument(args[0])
	case l.hasWord || l.deadline != 0:
		return 0, spec.Error("ERR Only one of EX, PX, EXAT, PXAT or " + l.word + " arguments can be specified")
	case !isTime:
		l.hasWord = true
		return 1, nil
	case len(args) < 2:
		return 0, spec.Error("ERR missing expire time")
	}
	l.deadline, err = parseDeadline(c, args[1], unit)
	return 2, err
}
