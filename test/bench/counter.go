//go:build linux

package main

import (
	"bytes"
	"fmt"
	"io"

	"github.com/cairn/cairn/test/harness"
)

// A counter counts RESP2 replies in a stream without keeping them, and notices errors at any depth.
type counter struct {
	replies, nulls int

	missing int    // values that the current reply still needs, beyond the next one
	skip    int    // bytes of a bulk string that are still to come
	partial []byte // an unfinished line
}

// readFrom reads once, into a buffer that counters may share.
func (c *counter) readFrom(r io.Reader, buffer []byte) error {
	kept := copy(buffer, c.partial)
	n, err := r.Read(buffer[kept:])
	if err != nil {
		return err
	}
	return c.count(buffer[:kept+n])
}

func (c *counter) count(b []byte) error {
	at := 0
	if c.skip > 0 {
		at = c.skip
		if at > len(b) {
			c.skip -= len(b)
			return nil
		}
		c.skip = 0
		c.endValue()
	}
	for at < len(b) {
		// Lines are short, so one loop both finds the end and reads the number.
		end, size := at+1, 0
		for ; end < len(b) && b[end] != '\r'; end++ {
			size = size*10 + int(b[end]-'0')
		}
		if end+2 > len(b) {
			break
		}
		switch kind := b[at]; {
		case kind == '+' || kind == ':':
		case kind != '$' && kind != '*':
			return fmt.Errorf("the server replied %s", bytes.Clone(b[at:end]))
		case b[at+1] == '-':
			c.nulls++
		case kind == '*':
			c.missing += size
		default:
			end += size + 2
		}
		at = end + 2
		if at > len(b) {
			c.skip = at - len(b)
			at = len(b)
			break
		}
		c.endValue()
	}
	c.partial = append(c.partial[:0], b[at:]...)
	return nil
}

func (c *counter) endValue() {
	if c.missing == 0 {
		c.replies++
	} else {
		c.missing--
	}
}

// fillCounting runs a fill on a connection of its own, with two batches in flight.
func (t *trial) fillCounting(f fill) (seen counter, err error) {
	const batchBytes = 16 << 10
	conn, err := harness.Dial(t.server.Addr())
	if err != nil {
		return seen, err
	}
	defer conn.Close()
	count := t.scaled(f.count)
	s := t.newScript(f.script, count)
	batch := []byte(nil)
	buffer := make([]byte, 256<<10)
	for key := 0; seen.replies < count*len(s.commands); {
		due := key * len(s.commands)
		for batch = batch[:0]; key < count && len(batch) < batchBytes; key++ {
			batch = s.render(batch, key)
		}
		_, err = conn.Write(batch)
		for err == nil && seen.replies < due {
			err = seen.readFrom(conn, buffer)
		}
		if err != nil {
			return seen, err
		}
	}
	return seen, nil
}
