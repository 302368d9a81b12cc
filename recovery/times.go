package recovery

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cairn/cairn/aof"
)

// ClockSlack is how far two clocks may differ before one of them counts as wrong.
const ClockSlack = time.Minute

// The times of frames never fall. So once a clock that ran ahead has been set back, they stand
// still at what it had reached, until the true time catches up. A record also has the engine's
// clock, which is a little earlier than its frame's time but does fall. Such a log has three parts:
//
//	before   frames and records agree, and are right
//	ahead    they agree, and are wrong. All that is known is that they lie between the other two parts
//	after    the records are right, and the frames are far ahead of them

// LoggedAt is when a command of a frame was logged, as far as can be told.
func LoggedAt(frame aof.Frame, c *aof.Command) time.Time {
	if own := time.UnixMilli(c.Clock); frame.Time.After(own.Add(ClockSlack)) {
		return own
	}
	return frame.Time
}

// EndsAt reports whether a frame shows that all writes up to a moment have been passed.
// One that is dated much later does not: the server may have been idle, but its clock may have jumped.
func EndsAt(frame aof.Frame, moment time.Time) bool {
	return frame.Time.After(moment) && !frame.Time.After(moment.Add(ClockSlack))
}

// timeSearch looks for the last record that was logged by a moment.
type timeSearch struct {
	moment time.Time
	last   uint64
	next   *aof.Frame // the one after last, without its records, once it has been read
}

// lastLoggedIn reads the log on from record after.
func lastLoggedIn(log *aof.Reader, after uint64, moment, now time.Time) (uint64, error) {
	s := timeSearch{moment: moment, last: after}
	for {
		frame, err := log.Next()
		if err != nil && (s.next != nil || errors.Is(err, io.EOF)) { // damage after the moment does not concern it
			break
		}
		if err != nil {
			return 0, err
		}
		if done, err := s.take(frame); done || err != nil {
			return s.last, err
		}
	}
	if s.next != nil && s.next.Time.After(now.Add(ClockSlack)) {
		return 0, s.wrongClock()
	}
	return s.last, nil
}

func (s *timeSearch) take(frame aof.Frame) (done bool, err error) {
	if !frame.Time.After(s.moment) {
		s.last = frame.Last()
		return false, nil
	}
	commands, err := frame.Commands()
	if err != nil {
		return false, err
	}
	at := LoggedAt(frame, &commands[0])
	switch {
	case !at.After(s.moment):
		s.last = frame.Last()
		s.next = nil
	case s.next == nil && (EndsAt(frame, s.moment) || at.Before(frame.Time)):
		return true, nil
	case s.next == nil:
		s.next = &aof.Frame{First: frame.First, Time: frame.Time}
	case s.next.Time.After(at.Add(ClockSlack)):
		return false, s.wrongClock()
	}
	return false, nil
}

func (s *timeSearch) wrongClock() error {
	return fmt.Errorf("%s is %w that times can tell, because a clock was wrong: record %d is dated %s. Use --before and a record's number",
		s.moment.Local().Format(TimeLayout), ErrOutOfRange, s.next.First, s.next.Time.Local().Format(TimeLayout))
}
