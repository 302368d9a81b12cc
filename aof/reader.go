package aof

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cairn/cairn/aof/disk"
)

// Frame is the records of one group commit.
type Frame struct {
	First   uint64 // the sequence number of the first record
	Count   int
	Time    time.Time // when it was written; never before the frame before it
	Records []byte    // as Writer.Append takes them
}

// Last is the sequence number of the last record.
func (f Frame) Last() uint64 { return f.First + uint64(f.Count) - 1 }

// End describes how a log ends.
type End struct {
	ID   ID
	Seq  uint64    // the last record
	Time time.Time // of the last frame
	// Clean is set if the last run closed the log.
	Clean bool
	// Torn lists the bytes after the last record that no sync is known to have
	// covered. In the directory of a running server they are a write in progress.
	Torn []Torn
	// Flaws lists damage that cost none of the wanted records.
	Flaws []*Damage

	last      position // behind the last intact frame
	sealed    bool     // that frame is a seal
	unwitness position // all before it is known to be synced
}

// Torn is part of a torn tail.
type Torn struct {
	Path           string
	Offset, Length int64
	KeptAs         string // where Resume puts the bytes
	number         uint64
}

// Reader reads a log once, in order. It changes nothing, and works beside a
// running server, where it yields at least what was acknowledged before it was opened.
type Reader struct {
	dir      directory
	contents contents
	after    uint64
	base     *uint64 // see BuildOn

	at        position // of the next frame
	cursor    *cursor  // at that position, or nil
	next      uint64   // the sequence number that the next frame must start with
	witnessed uint64
	waypoints []waypoint // since the last witnessed record
	skipped   bool       // damage was passed over since the last frame
	end       End
	err       error
}

// waypoint notes a frame now and then, to find the unwitnessed tail again.
type waypoint struct {
	position
	first uint64
}

// OpenReader opens the log in dir for the records that follow after. A zero id
// stands for whichever the log has. Without any log it fails with ErrNoLog.
func OpenReader(fsys disk.FS, dir string, id ID, after uint64) (*Reader, error) {
	r := &Reader{dir: directory{fsys, dir}, after: after, next: after + 1, end: End{ID: id}}
	var err error
	if r.contents, err = r.dir.list(); err != nil {
		return nil, err
	}
	if r.contents.newest == 0 {
		return nil, fmt.Errorf("%s: %w", dir, ErrNoLog)
	}
	r.at = position{r.contents.oldest, segmentHeaderSize}
	if err := r.seek(); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// seek moves to the last segment that starts early enough, and with an intact
// frame: if that is torn, the log ends in the segment before.
func (r *Reader) seek() error {
	for candidates := r.contents; ; {
		start, err := r.dir.find(candidates, r.end.ID, r.after+1)
		if start.Number == 0 {
			return err
		}
		r.restart(waypoint{position{start.Number, segmentHeaderSize}, start.First})
		if _, frame, err := r.read(); frame != nil || err != nil && asDamage(err) == nil {
			return err
		}
		candidates.newest = start.Number - 1
	}
}

// Next returns the next frame that holds a wanted record; the first may hold
// earlier ones too. Its bytes are valid until the next call. At the end, torn or
// not, it returns io.EOF. Where synced records are lost it returns a *Damage.
func (r *Reader) Next() (Frame, error) {
	for r.err == nil {
		head, frame, err := r.read()
		switch {
		case err != nil && asDamage(err) == nil:
			r.err = err
		case frame == nil || head.first != r.next:
			r.err = r.resolve()
		default:
			r.accept(head, len(frame))
			if head.count > 0 && r.next > r.after+1 {
				wanted := Frame{head.first, int(head.count), head.time(), frame[frameHeaderSize:]}
				r.err = r.checkBreak(wanted)
				if r.err == nil {
					return wanted, nil
				}
			}
		}
	}
	return Frame{}, r.err
}

// End describes the end of the log, once Next has returned io.EOF.
func (r *Reader) End() End {
	end := r.end
	end.Clean = end.sealed && end.last.number == r.contents.stopped
	if len(r.waypoints) > 0 {
		end.unwitness = r.waypoints[0].position
	}
	return end
}

// Close releases the reader's file.
func (r *Reader) Close() { r.moveTo(r.at) }

// read returns the frame at the reader's position, or nil if there is no intact one.
func (r *Reader) read() (frameHeader, []byte, error) {
	if r.cursor == nil {
		if r.at.number > r.contents.newest {
			return frameHeader{}, nil, nil
		}
		var err error
		if r.cursor, err = r.dir.cursor(r.at, r.end.ID); err != nil {
			return frameHeader{}, nil, err
		}
		r.end.ID = r.cursor.id
	}
	return r.cursor.frame()
}

func (r *Reader) accept(head frameHeader, size int) {
	r.noteWitness(head)
	r.cursor.advance(size)
	r.at, r.next = r.cursor.position(), head.next()
	r.end.Seq, r.end.Time, r.end.last, r.end.sealed = r.next-1, head.time(), r.at, head.sealed
	if head.sealed {
		r.checkRemainder()
		r.moveTo(position{r.at.number + 1, segmentHeaderSize})
	}
}

// checkRemainder reads on behind the seal of a compressed segment, where zstd has its own checksum.
func (r *Reader) checkRemainder() {
	if !r.cursor.compressed {
		return
	}
	if flaw := asDamage(r.cursor.skip(maxFrameLength)); flaw != nil {
		r.end.Flaws = append(r.end.Flaws, flaw)
	}
}

func (r *Reader) noteWitness(head frameHeader) {
	if r.skipped { // what was skipped is covered by a snapshot or by this segment
		r.waypoints = nil
		r.skipped = false
	}
	n := len(r.waypoints)
	if n == 0 || r.waypoints[n-1].number != r.at.number || r.at.offset-r.waypoints[n-1].offset >= windowSize {
		r.waypoints = append(r.waypoints, waypoint{r.at, head.first})
	}
	// A frame that starts at or before a synced record follows only synced bytes.
	r.witnessed = max(r.witnessed, head.synced)
	for len(r.waypoints) > 1 && r.waypoints[1].first <= r.witnessed {
		r.waypoints = r.waypoints[1:]
	}
}

// moveTo drops what is buffered, so that the next read comes from the file.
func (r *Reader) moveTo(at position) {
	if r.cursor != nil {
		r.cursor.close()
	}
	r.at = at
	r.cursor = nil
}

// Skip moves past the damage that Next has reported, to the next frame that has
// an intact header. The records between are lost. It returns io.EOF if there is
// no such frame. A log that was read this way is not fit for Resume.
func (r *Reader) Skip() error {
	if asDamage(r.err) == nil {
		return errors.New("aof: Skip without damage")
	}
	found, err := r.survey()
	if err == nil && found.restart == nil {
		err = io.EOF
	}
	r.err = err
	if err == nil {
		r.restart(*found.restart)
	}
	return err
}

func (r *Reader) restart(at waypoint) {
	r.moveTo(at.position)
	r.next = at.first
}
