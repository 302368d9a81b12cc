package aof

import (
	"bytes"
	"strconv"
)

// A primary that has a stream marks how far that has come:
//
//	STREAM id offset flags
//
// It says what POSITION does, and also how the stream got there from the mark before: by the writes
// between the two, and then by what the flags name. A release that does not know the mark passes over it.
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
	b.addMark(m.DB, clockMs, name, id, offset, flags)
}

// FeedMark reports whether the command is a primary's mark, and which.
func (c *Command) FeedMark() (FeedMark, bool) {
	if !c.isMark(feedMark, 4) {
		return FeedMark{}, false
	}
	offset, err := strconv.ParseInt(string(c.Args[2]), 10, 64)
	has := func(flag byte) bool { return bytes.IndexByte(c.Args[3], flag) >= 0 }
	return FeedMark{
		Position: Position{ID: string(c.Args[1]), Offset: offset, DB: c.DB},
		Ping:     has(pingFlag), GetAck: has(getAckFlag), Reselect: has(reselectFlag),
	}, err == nil
}
