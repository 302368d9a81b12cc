package foreign

import (
	"bytes"
	"cmp"
	"fmt"
	"time"
)

// commandSalvage replays what is readable of an AOF that is in memory.
//
// It takes a command whose lengths are borne out by its line ends, even if those have lost their CR. After damage
// it goes on at the next such command. A transaction that the damage touches is left out whole.
type commandSalvage struct {
	*Salvager
	log  commandLog
	data []byte
	// broken is set while the commands are the rest of a transaction whose start is lost.
	broken bool
	// converted is set once a command has lacked its CRs.
	converted bool
}

func (s *Salvager) commands(data []byte, at int, modified time.Time) {
	c := &commandSalvage{Salvager: s, data: data, log: commandLog{engine: s.Engine, clock: cmp.Or(modified, time.Now())}}
	c.log.failed = func(err error) { s.Skipped.add(err.Error()) }
	for at < len(data) && (!s.gapped || !s.StopAtGap) {
		if size := c.take(at); size > 0 {
			at += size
		} else {
			at = c.skip(at)
		}
	}
	if c.log.inTransaction {
		c.damaged(int64(len(data)), "it ends within a transaction, which is left out")
		c.abandon()
	}
	c.log.noteTime(s.Facts, modified)
}

// take applies the command or the annotation at an offset. It returns its size, or 0 if there is none.
func (c *commandSalvage) take(at int) int {
	rest := c.data[at:]
	if rest[0] == '#' {
		c.log.unread = rest
		size, _ := c.log.annotation() // An error comes with no size.
		return size
	}
	if !c.log.inTransaction {
		c.log.args = c.log.args[:0]
	}
	start := len(c.log.args)
	var size int
	c.log.args, size = cutCommand(rest, c.log.args)
	if size == 0 {
		return 0
	}
	if !c.converted && !isFramed(rest[:size]) {
		c.converted = true
		c.damaged(int64(at), "lines end in LF alone; each command is still taken if its lengths are right")
	}
	args := c.log.args[start:]
	switch {
	case c.broken && isCalled(args, "EXEC"):
		c.broken = false
	case c.broken && !isCalled(args, "SELECT"):
		c.leaveOut(args)
	default:
		if err := c.log.command(args); err != nil {
			c.damaged(int64(at), "%v", err)
			c.Unknown = true
		}
	}
	return size
}

func isCalled(args [][]byte, name string) bool { return bytes.EqualFold(args[0], []byte(name)) }

// skip notes the damage at an offset, and returns where the commands go on.
func (c *commandSalvage) skip(at int) int {
	next := findCommand(c.data, at+1)
	switch lost := c.data[at:next]; {
	case next == len(c.data) && isFramed(lost) && !bytes.Contains(lost, []byte("\n*")):
		c.damaged(int64(at), "it ends within a command")
		c.Skipped.add(fmt.Sprintf("%.60s, cut short", lost))
	case len(bytes.TrimLeft(lost, "\x00")) == 0:
		c.damaged(int64(at), "%d bytes are zeros, in place of any number of commands", len(lost))
		c.Unknown = true
	default:
		c.damaged(int64(at), "%d bytes hold no whole command: %.60q", len(lost), lost)
		c.Unknown = true
	}
	c.gapped = true
	c.abandon()
	c.broken = endsTransaction(c.data[next:])
	return next
}

func (c *commandSalvage) abandon() {
	for _, queued := range c.log.queued {
		c.leaveOut(queued.Args)
	}
	c.log.queued = nil
	c.log.inTransaction = false
}

func (c *commandSalvage) leaveOut(args [][]byte) {
	c.Skipped.add(fmt.Sprintf("%.60s, of a damaged transaction", bytes.Join(args[:min(len(args), 2)], []byte(" "))))
}

// endsTransaction reports whether an EXEC comes before any MULTI, and before more damage.
func endsTransaction(data []byte) bool {
	var args [][]byte
	for {
		var size int
		args, size = cutCommand(data, args[:0])
		data = data[size:]
		if size == 0 || isCalled(args, "MULTI") {
			return false
		}
		if isCalled(args, "EXEC") {
			return true
		}
	}
}

// findCommand returns the offset of the next command, or the length of data.
//
// A value may itself hold commands, which must not be run. So a value that starts
// like one is passed over, and a command counts only if what follows it could start another.
func findCommand(data []byte, at int) int {
	var args [][]byte
	// A header may promise arguments that reach far, and many such would take quadratic time.
	effort := 4*len(data) + 1<<16
	for ; at < len(data) && effort > 0; at++ {
		switch data[at] {
		case '$':
			length, rest, ok := cutLength(data[at:], '$')
			if ok && len(rest) > 0 && rest[0] == '*' {
				at = len(data) - len(rest) + min(length, len(rest)) - 1
			}
		case '*':
			var size int
			args, size = cutCommand(data[at:], args[:0])
			effort -= len(args)
			if size > 0 && (at+size == len(data) || bytes.IndexByte([]byte("*#\x00"), data[at+size]) >= 0) {
				return at
			}
		}
	}
	return len(data)
}

// cutCommand appends the arguments of the command at the start of data. The size is 0 if there is none.
func cutCommand(data []byte, args [][]byte) (_ [][]byte, size int) {
	count, rest, ok := cutLength(data, '*')
	if !ok || count == 0 {
		return args, 0
	}
	for range count {
		var length int
		length, rest, ok = cutLength(rest, '$')
		if !ok || length > len(rest) {
			return args, 0
		}
		args = append(args, rest[:length:length])
		rest, ok = cutAnyLineEnd(rest[length:])
		if !ok {
			return args, 0
		}
	}
	return args, len(data) - len(rest)
}

func cutLength(data []byte, kind byte) (length int, rest []byte, ok bool) {
	if len(data) == 0 || data[0] != kind {
		return 0, nil, false
	}
	number, digits := leadingNumber(data[1:])
	rest, ok = cutAnyLineEnd(data[1+digits:])
	return int(number), rest, ok && digits > 0
}

func cutAnyLineEnd(data []byte) (rest []byte, ok bool) {
	return bytes.CutPrefix(bytes.TrimPrefix(data, []byte("\r")), []byte("\n"))
}
