package aof

import (
	"cmp"
	"fmt"
	"io"
)

// findings is what lies beyond a place where the reader found no frame to go on with.
type findings struct {
	restart   *waypoint // the first later frame header that does not repeat records
	witnessed bool      // a later frame says that the missing record was synced
	broken    *Damage   // the first file that is missing, unreadable, shortened or out of order
	torn      []Torn
}

// resolve decides what it means that the expected frame is not there:
//
//	what is found                                        verdict
//	the next segment starts with the expected record     go on
//	a later frame, and no wanted record lies before it   go on, and note the flaw
//	a segment is missing, shortened or has a bad header  damage
//	a later frame says that the record was synced        damage
//	the log was closed, and its seal has not been read   damage
//	the log ends before the records that are wanted      damage
//	bytes that are not zero                              torn tail
//	nothing                                              the end
//
// It returns nil to go on.
func (r *Reader) resolve() error {
	found, err := r.survey()
	if err != nil {
		return err
	}
	damage := r.judge(found)
	harmless := found.restart != nil && r.losesNothing(*found.restart)
	if damage == nil && !harmless {
		r.end.Torn = found.torn
		return io.EOF
	}
	// A running server may have written the frame since it was first read.
	if moved, err := r.movedOn(); moved || err != nil {
		return err
	}
	if harmless {
		r.passOver(found, *found.restart)
		return nil
	}
	damage.LastGood = r.next - 1
	return damage
}

func (r *Reader) losesNothing(to waypoint) bool {
	if to.first == r.next && to.offset == segmentHeaderSize {
		return true
	}
	return r.next <= r.after && to.first <= r.after+1
}

func (r *Reader) passOver(found findings, to waypoint) {
	if to.first != r.next || found.broken != nil || len(found.torn) > 0 {
		r.end.Flaws = append(r.end.Flaws, cmp.Or(found.broken, r.damage(found, "a frame that is not needed fails its checksum")))
	}
	if to.first != r.next || to.offset != segmentHeaderSize || found.broken != nil {
		r.skipped = true
	}
	r.restart(to)
}

func (r *Reader) judge(found findings) *Damage {
	end := r.End()
	unread := end.last.number == 0
	switch {
	case found.broken != nil:
		return found.broken
	case unread && found.restart != nil && found.restart.position == r.at:
		if r.at.number > 1 {
			return r.dir.missing(r.at.number - 1)
		}
		return r.damage(found, fmt.Sprintf("the log starts at record %d, but is needed from %d", found.restart.first, r.next))
	case found.witnessed || unread:
		return r.damage(found, fmt.Sprintf("the frame with record %d is unreadable, though it had been synced", r.next))
	case end.last.number <= r.contents.stopped && !end.Clean:
		return r.damage(found, "the log breaks off, though it had been closed cleanly")
	case end.Seq < r.after:
		return r.damage(found, fmt.Sprintf("the log ends at record %d, though it had been synced up to %d", end.Seq, r.after))
	}
	return nil
}

// damage blames the reader's position, or the end of the last segment if that has been passed.
func (r *Reader) damage(found findings, reason string) *Damage {
	// A crash can leave a segment unsealed. If it ends in zeros and a later one starts badly, that one is at fault.
	if len(found.torn) > 0 && found.torn[0].number > r.at.number {
		if bad := found.torn[0]; found.restart == nil || found.restart.position != (position{bad.number, bad.Offset}) {
			return &Damage{Path: bad.Path, Offset: bad.Offset, Reason: reason}
		}
	}
	at := r.at
	if at.number > r.contents.newest {
		at = r.end.last
	}
	path := r.dir.file(at.number, plainSuffix)
	if r.cursor != nil {
		path = r.cursor.path
	}
	return &Damage{Path: path, Offset: at.offset, Reason: reason}
}

// movedOn reports whether a second look finds the expected frame, or finds that a spare segment has been given up.
func (r *Reader) movedOn() (bool, error) {
	r.moveTo(r.at)
	head, frame, _ := r.read() // an error leaves the verdict as it is
	if frame != nil && head.first == r.next {
		return true, nil
	}
	now, err := r.dir.list()
	if err != nil || now.newest >= r.contents.newest || now.stopped != now.newest || now.newest == 0 {
		return false, err
	}
	r.contents.newest = now.newest
	return true, nil
}

// survey looks through the rest of the log, as far as is needed for a verdict.
func (r *Reader) survey() (findings, error) {
	var found findings
	for at := r.at; at.number <= r.contents.newest && !r.decided(&found); at = (position{at.number + 1, segmentHeaderSize}) {
		err := r.surveySegment(at, &found)
		if damage := asDamage(err); damage != nil {
			found.broken = cmp.Or(found.broken, damage)
		} else if err != nil {
			return found, err
		}
	}
	return found, nil
}

func (r *Reader) decided(found *findings) bool {
	return found.restart != nil && (found.witnessed || found.broken != nil || r.losesNothing(*found.restart))
}

func (r *Reader) surveySegment(from position, found *findings) error {
	c, err := r.dir.cursor(from, r.end.ID)
	if err != nil {
		return err
	}
	defer c.close()
	sealed := false
	used, err := c.scan(func(head frameHeader) bool {
		here := waypoint{c.position(), head.first}
		switch {
		case head.first < r.next:
			found.broken = cmp.Or(found.broken, c.damage(c.offset, fmt.Sprintf("record %d comes a second time", head.first)))
		case found.restart == nil && here != waypoint{r.at, r.next}:
			found.restart = &here
		}
		sealed = head.sealed
		found.witnessed = found.witnessed || head.synced >= r.next
		return !r.decided(found)
	})
	if used > from.offset {
		found.torn = append(found.torn, Torn{
			Path: c.path, Offset: from.offset, Length: used - from.offset, number: from.number,
			KeptAs: r.dir.file(from.number, fmt.Sprintf(".%08x-%d%s", c.salt, from.offset, tornSuffix)),
		})
	}
	// Only sealing shortens a segment.
	if err == nil && !r.decided(found) && !sealed && c.offset < c.size {
		return c.damage(from.offset, "the segment breaks off or is damaged: no intact seal ends it")
	}
	return err
}
