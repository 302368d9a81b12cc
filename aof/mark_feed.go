package aof

import (
	"bytes"
	"strconv"
)

// A primary that has a stream marks how far that has come:
//
//	STREAM id offset flags [sum]
//
// It says what POSITION does, and also how the stream got there from the mark before: by the writes
// between the two, and then by what the flags name. A release that does not know the mark passes over it.
//
// A member of a group marks the stream that it relays so too. It logs its own effects of the
// writes, and not the bytes that it got, so it adds a sum by which to tell that the two are the same.
const feedMark = "STREAM"

const (
	pingFlag     = 'p'
	getAckFlag   = 'a'
	reselectFlag = 's'
)

// FeedMark is a place in a primary's own stream.
type FeedMark struct {
	Position
	// Ping and GetAck say that the stream ends with these messages, in this order.
	Ping, GetAck bool
	// Reselect says that the next write will name its database, even if that is DB.
	Reselect bool
	// Sum, unless 0, is a checksum of the stream since the mark before.
	Sum uint32
}

// AddFeedMark adds the mark that the records so far lead to m.
func (b *Batch) AddFeedMark(clockMs int64, m FeedMark) {
	var room [96]byte
	text := append(append(room[:0], feedMark...), m.ID...)
	name := text[:len(feedMark)]
	id := text[len(feedMark):]
	offset := strconv.AppendInt(text[len(text):], m.Offset, 10)
	flags := offset[len(offset):]
	if m.Ping {
		flags = append(flags, pingFlag)
	}
	if m.GetAck {
		flags = append(flags, getAckFlag)
	}
	if m.Reselect {
		flags = append(flags, reselectFlag)
	}
	if m.Sum == 0 {
		b.addMark(m.DB, clockMs, name, id, offset, flags)
	} else {
		b.addMark(m.DB, clockMs, name, id, offset, flags, strconv.AppendUint(flags[len(flags):], uint64(m.Sum), 10))
	}
}

// FeedMark reports whether the command is a primary's mark, and which.
func (c *Command) FeedMark() (FeedMark, bool) {
	hasSum := c.isMark(feedMark, 5)
	if !hasSum && !c.isMark(feedMark, 4) {
		return FeedMark{}, false
	}
	var sum uint64
	offset, err := strconv.ParseInt(string(c.Args[2]), 10, 64)
	if hasSum && err == nil {
		sum, err = strconv.ParseUint(string(c.Args[4]), 10, 32)
	}
	has := func(flag byte) bool { return bytes.IndexByte(c.Args[3], flag) >= 0 }
	return FeedMark{
		Position: Position{ID: string(c.Args[1]), Offset: offset, DB: c.DB},
		Ping:     has(pingFlag), GetAck: has(getAckFlag), Reselect: has(reselectFlag), Sum: uint32(sum),
	}, err == nil
}
