package aof

import (
	"encoding/binary"
	"fmt"
	"math"
)

// decoder takes the commands out of one frame.
type decoder struct {
	rest    []byte
	first   uint64
	seq     uint64 // of the command last decoded
	last    uint64
	setting setting
	failed  bool
}

func (f Frame) decoder() decoder {
	return decoder{rest: f.Records, first: f.First, seq: f.First - 1, last: f.Last()}
}

// Commands decodes the frame. The arguments point into its bytes.
func (f Frame) Commands() ([]Command, error) {
	var list commandList
	for d := f.decoder(); len(d.rest) > 0; {
		if err := d.decode(&list, math.MaxInt); err != nil {
			return nil, err
		}
	}
	return list.commands, nil
}

// commandList keeps the arguments of many commands in one slice.
type commandList struct {
	commands []Command
	args     [][]byte
}

// decode adds commands to the list until it holds limit of them, or the frame ends.
func (d *decoder) decode(list *commandList, limit int) error {
	for len(d.rest) > 0 && len(list.commands) < limit && !d.failed {
		argc := d.head()
		from := len(list.args)
		list.args = d.arguments(list.args, argc)
		list.commands = append(list.commands, Command{
			Seq: d.seq, DB: d.setting.db, Clock: d.setting.clock, Cause: d.setting.cause,
			Args: list.args[from:len(list.args):len(list.args)],
		})
	}
	if d.failed || d.seq > d.last || len(d.rest) == 0 && d.seq != d.last {
		return fmt.Errorf("the frame with log records %d to %d passes its checksum but is malformed", d.first, d.last)
	}
	return nil
}

// head reads what precedes a command's arguments, and returns their number.
func (d *decoder) head() uint64 {
	head := d.uvarint()
	if d.seq < d.first && head&(startsRecord|hasSetting) != startsRecord|hasSetting || head>>argcShift == 0 {
		d.failed = true
	}
	d.seq += head & startsRecord
	if head&hasSetting != 0 {
		db := d.uvarint()
		zigzag := d.uvarint()
		cause := d.uvarint()
		d.setting = setting{db: int(db), clock: int64(zigzag>>1) ^ -int64(zigzag&1), cause: Cause(cause)}
		d.failed = d.failed || db > math.MaxInt32 || cause > uint64(Mark)
	}
	return head >> argcShift
}

func (d *decoder) arguments(args [][]byte, argc uint64) [][]byte {
	rest := d.rest
	for range argc {
		length, n := binary.Uvarint(rest)
		if n <= 0 || length > uint64(len(rest)-n) {
			d.failed = true
			break
		}
		end := n + int(length)
		args = append(args, rest[n:end:end])
		rest = rest[end:]
	}
	d.rest = rest
	return args
}

func (d *decoder) uvarint() uint64 {
	value, n := binary.Uvarint(d.rest)
	if n <= 0 {
		d.failed = true
		return 0
	}
	d.rest = d.rest[n:]
	return value
}
