package rdb

// Gap is a stretch of a damaged file in which no record can be read.
type Gap struct {
	From, To int64
	Cause    error
	// Key is the name of the first key in it, or nil if that cannot be told.
	Key []byte
	DB  int
	// NextDB is the database in which the file goes on. It is DB, or as a guess the one
	// after it if more keys follow than the file claims for DB: the gap then hides a change.
	NextDB int
	// Clean says that the gap is exactly that key. The keys on both sides of any other gap may be damaged too.
	Clean bool
	// Tail names what reads as a key at its end, and is more likely the last field or member of a damaged one.
	Tail []byte
}

// Checksum is how a file's checksum stands.
type Checksum uint8

// The states of a checksum. It is unreached if the end of the file is in a gap.
const (
	ChecksumUnreached Checksum = iota
	ChecksumRight
	ChecksumWrong
	ChecksumCutOff
	ChecksumUnused
)

// Survey is what can be read of a damaged file.
//
// A file has no marks between its records, and one checksum for all of them. So
// damage shows only where it breaks the format, which may be a record or two
// later, and the next record must be told by its looks. A survey therefore:
//
//  1. reads until a record fails;
//  2. goes back over the keys whose names suggest that they were read out of step;
//  3. tries each later offset, until a few records in a row are convincing (see probe.go);
//  4. goes on from there;
//  5. and in the end takes back a first key after a gap that is unlike all others.
//
// A damaged length may also lead exactly to the start of a later record, so that nothing fails. If
// keys seem to be missing, a second pass therefore looks for them inside the records that are unusually long.
type Survey struct {
	Version Version
	Gaps    []Gap
	// End is where the file ends, and an AOF's commands may start.
	End      int64
	Checksum Checksum
	// Claimed is the number of keys that the file says it has, if it does, and Keys that of those outside the gaps.
	Claimed, Keys int64

	data []byte
}

// NewSurvey surveys a whole file. One whose header is lost is taken for the newest version of its dialect.
func NewSurvey(data []byte) *Survey {
	first := survey(data, false)
	if first.Keys >= first.Claimed && (first.Claimed > 0 || first.Checksum != ChecksumWrong) {
		return first
	}
	// More keys than are claimed would show that it has taken a value's bytes for records, and fewer than before that it has given up.
	second := survey(data, true)
	if second.Keys >= first.Keys && (second.Keys <= second.Claimed || second.Claimed == 0) {
		return second
	}
	return first
}

func (s *Survey) newReader() *Reader {
	r := &Reader{Version: s.Version, salvaging: true}
	r.Value.templates = map[uint64]*template{}
	return r
}

// seek has a reader go on at an offset of a file that is in memory, whatever has happened to it.
func (r *Reader) seek(data []byte, offset int64) {
	r.Value.in.resetBytes(data)
	r.Value.in.pos = int(offset)
	r.inKey = false
	r.ended = false
}

// Visit reads the records outside the gaps. It calls gap for each of those, and record for all else, with the reader
// at that record. An error of record's is about that one alone, and is passed to rejected.
func (s *Survey) Visit(record func(*Reader) error, rejected func(*Reader, error), gap func(Gap)) {
	r := s.newReader()
	gaps := s.Gaps
	for at := int64(HeaderSize); len(gaps) > 0 || at < s.End; {
		if len(gaps) > 0 && at >= gaps[0].From {
			gap(gaps[0])
			r.Key.DB = gaps[0].NextDB
			at = gaps[0].To
			gaps = gaps[1:]
			continue
		}
		r.seek(s.data, at)
		if !r.Next() {
			return
		}
		if err := record(r); err != nil {
			r.seek(s.data, at)
			r.Next()
			rejected(r, err)
		}
		if r.Kind == KeyRecord {
			_ = r.Value.Skip() // The survey has read it before.
		}
		at = r.Offset()
	}
}
