package foreign

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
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
	// usesSeveral is set once a SELECT has changed the database, and strayed while the last SELECT may be a lost one.
	usesSeveral, strayed bool
}

const (
	// longestOpenTransaction is how many commands after a gap are still taken for the rest of a transaction if no EXEC ends them.
	longestOpenTransaction = 64
	// longestInnerRun is how many bytes of commands are still taken for a part of a value if they end as one.
	longestInnerRun = 1 << 20
)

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
	if size == 0 || isGarbled(c.log.args[start:]) {
		return 0
	}
	if !c.converted && !isFramed(rest[:size]) {
		c.converted = true
		c.damaged(int64(at), "lines end in LF alone; each command is still taken if its lengths are right")
	}
	args := c.log.args[start:]
	if isCalled(args, "SELECT") {
		c.strayed = false
	}
	switch db := c.log.db; {
	case c.strayed && isCalled(args, "FLUSHDB"):
		c.Skipped.add("FLUSHDB, which may have been meant for another database")
	case c.log.inTransaction && !c.isKnown(args):
		c.damaged(int64(at), "a transaction has a command that cannot be run, %.60q", args[0])
		c.abandon()
		c.leaveOut(args)
		c.broken = true
		c.gapped = true
	case c.broken && isCalled(args, "EXEC"):
		c.broken = false
	case c.broken && !isCalled(args, "SELECT"):
		c.leaveOut(args)
	default:
		if err := c.log.command(args); err != nil {
			c.damaged(int64(at), "%v", err)
			c.Unknown = true
		}
		c.usesSeveral = c.usesSeveral || c.log.db != db && c.log.commands > 0
		if c.strayed && c.log.lastKey != nil && !c.log.inTransaction {
			c.Doubtful.add(c.log.lastKey)
		}
		c.log.lastKey = nil
	}
	return size
}

func isCalled(args [][]byte, name string) bool { return bytes.EqualFold(args[0], []byte(name)) }

func (c *commandSalvage) isKnown(args [][]byte) bool {
	_, err := c.Engine.Commands().Resolve(args)
	return err == nil
}

// isGarbled reports whether a command is one word that no AOF has, and so perhaps a damaged MULTI or EXEC.
func isGarbled(args [][]byte) bool {
	isWord := func(word string) bool { return isCalled(args, word) }
	return len(args) == 1 && !slices.ContainsFunc([]string{"MULTI", "EXEC", "FLUSHALL", "FLUSHDB", "PING"}, isWord)
}

// skip notes the damage at an offset, and returns where the commands go on.
func (c *commandSalvage) skip(at int) int {
	next := len(c.data)
	isCutShort := isCutShort(c.data[at:])
	if !isCutShort {
		next = findCommand(c.data, at+1)
	}
	lost := c.data[at:next]
	switch {
	case isCutShort:
		c.damaged(int64(at), "it ends within a command")
		c.Skipped.add(fmt.Sprintf("%.60s, cut short", lost))
		c.Unknown = c.Unknown || bytes.Contains(lost, []byte("\n*"))
	case len(bytes.TrimLeft(lost, "\x00")) == 0:
		c.damaged(int64(at), "%d bytes are zeros, in place of any number of commands", len(lost))
		c.Unknown = true
	default:
		c.damaged(int64(at), "%d bytes hold no whole command: %.60q", len(lost), lost)
		c.Unknown = true
	}
	if next < len(c.data) && (c.usesSeveral || bytes.Contains(lost, []byte("SELECT"))) {
		c.damaged(int64(next), "a SELECT may be lost; up to the next one, commands run in database %d, and their keys are listed as doubtful", c.log.db)
		c.strayed = true
	}
	c.gapped = true
	wasOpen := c.broken || c.log.inTransaction
	hadEnd := bytes.Contains(lost, []byte("EXEC")) || bytes.Contains(lost, []byte("*1\r\n$4\r\n"))
	c.abandon()
	c.broken = isInTransaction(c.data[next:], wasOpen && !hadEnd)
	return next
}

// isCutShort reports whether the rest of a file is the start of one command. A damaged length that runs past
// the end looks the same, but only then do whole commands follow it up to the very end, after its true length.
func isCutShort(rest []byte) bool {
	if _, size := cutCommand(rest, nil); size > 0 || !isFramed(rest) {
		return false
	}
	first := findCommand(rest, 1)
	return first == len(rest) || first+runSize(rest[first:]) < len(rest)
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

// isInTransaction reports whether the commands after a gap are the rest of a transaction. They are if an EXEC comes before
// any MULTI. If one was open at the gap, they also are if they soon end, or meet more damage.
func isInTransaction(data []byte, wasOpen bool) bool {
	var args [][]byte
	for count := 0; ; count++ {
		var size int
		args, size = cutCommand(data, args[:0])
		data = data[size:]
		switch {
		case size == 0 || isGarbled(args):
			return wasOpen && count <= longestOpenTransaction
		case isCalled(args, "MULTI"):
			return false
		case isCalled(args, "EXEC"):
			return true
		}
	}
}

// runSize is the length of the whole commands and annotations at the start of data.
func runSize(data []byte) int {
	var args [][]byte
	for at := 0; ; {
		var size int
		args, size = cutCommand(data[at:], args[:0])
		if bytes.HasPrefix(data[at:], []byte("#TS:")) {
			size = bytes.IndexByte(data[at:], '\n') + 1
		}
		if size == 0 {
			return at
		}
		at += size
	}
}

// mayFollow reports whether rest could come after an argument or a command, in a file that may be cut short or end in zeros.
func mayFollow(rest []byte, starts string) bool {
	return len(rest) == 0 || strings.IndexByte(starts, rest[0]) >= 0
}

// findCommand returns the offset of the next command, or the length of data.
//
// A value may itself hold commands, which must not be run. So an argument whose length is borne out is passed
// over. So is a run of commands that stops between two of them, as one does that ends with a value, and damage seldom does.
func findCommand(data []byte, at int) int {
	var args [][]byte
	// A header may promise arguments that reach far, and many such would take quadratic time.
	effort := 4*len(data) + 1<<16
	for ; at < len(data) && effort > 0; at++ {
		switch data[at] {
		case '$':
			length, rest, ok := cutLength(data[at:], '$')
			if !ok {
				continue
			}
			after, isEnded := cutAnyLineEnd(rest[min(length, len(rest)):])
			if isEnded && mayFollow(after, "$*#") || bytes.HasPrefix(rest, []byte("*")) {
				at = len(data) - len(rest) + min(length, len(rest)) - 1
			}
		case '*':
			var size int
			args, size = cutCommand(data[at:], args[:0])
			effort -= len(args)
			if size == 0 {
				continue
			}
			window := data[at:min(at+size+longestInnerRun, len(data))]
			size = runSize(window)
			if mayFollow(window[size:], "*#\x00") {
				return at
			}
			at += size - 1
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
