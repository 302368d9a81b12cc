package aof

import (
	"errors"
	"io"
)

// Export copies the rest of the log, checking every frame, into the files of a
// cleanly closed log, and hands each to emit. The contents are valid during the
// call. It is how a backup takes the log of a running server.
func (r *Reader) Export(emit func(name string, contents []byte) error) error {
	var out exported
	for {
		frame, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		if len(out.buf) >= smallestSegment {
			if err := out.finish(frame.First-1, emit); err != nil {
				return err
			}
		}
		out.add(r, frame)
	}
	if len(out.buf) == 0 {
		out.add(r, Frame{First: r.next, Time: r.end.Time})
	}
	if err := out.finish(r.next-1, emit); err != nil {
		return err
	}
	return emit(fileName(out.number, stoppedSuffix), nil)
}

// exported is a segment being put together in memory.
type exported struct {
	segmentHeader
	buf    []byte
	timeMs int64
}

func (e *exported) add(r *Reader, frame Frame) {
	if len(e.buf) == 0 {
		// The copy is sealed, so no verdict on it rests on a secret salt.
		e.segmentHeader = segmentHeader{id: r.end.ID, number: e.number + 1, salt: uint32(frame.First)}
		e.buf = append(e.buf, make([]byte, segmentHeaderSize)...)
	}
	offset := len(e.buf)
	e.buf = append(append(e.buf, blankHeader[:]...), frame.Records...)
	e.timeMs = frame.Time.UnixMilli()
	head := witness(frame.First-1, e.timeMs)
	head.count = uint32(frame.Count)
	head.put(e.buf[offset:], e.seed(int64(offset)))
}

func (e *exported) finish(last uint64, emit func(string, []byte) error) error {
	file := append(e.buf, e.seal(int64(len(e.buf)), last, e.timeMs)...)
	e.size = int64(len(file))
	e.put(file)
	e.buf = file[:0]
	return emit(fileName(e.number, plainSuffix), file)
}
