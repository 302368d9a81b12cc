package foreign

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/value/codec"
	"github.com/cairn/cairn/rdb"
)

// MaxExamples bounds each list in a report of losses.
const MaxExamples = 100

// Tally counts things of one kind, and keeps the first MaxExamples.
type Tally[T string | []byte] struct {
	Count    int64
	Examples []T
}

func (t *Tally[T]) add(example T) {
	t.Count++
	if t.Count <= MaxExamples {
		t.Examples = append(t.Examples, example)
	}
}

// Losses is what could not be saved of Redis's files.
type Losses struct {
	Damage Tally[string] // what is wrong, with file and offset
	// Keys of an RDB file are counted if it says how many it has, or if they can be named.
	Keys Tally[[]byte]
	// Doubtful keys are saved, but lie next to damage that may have reached them.
	Doubtful Tally[[]byte]
	// Skipped commands were readable, but failed, or were part of a damaged transaction.
	Skipped Tally[string]
	// Unknown is set if more may be lost than is counted.
	Unknown bool
	// Unchecked names the files that were written without a checksum.
	Unchecked []string
}

// Exact reports whether nothing was lost, whatever the damage.
func (l *Losses) Exact() bool {
	return !l.Unknown && l.Keys.Count == 0 && l.Doubtful.Count == 0 && l.Skipped.Count == 0
}

// Salvager is a Loader for files that a Loader refuses. It goes on past damage, and notes what that has cost.
type Salvager struct {
	Loader
	Losses
	// StopAtGap leaves out all commands that follow a lost one.
	StopAtGap bool

	name   string // of the current file
	gapped bool   // a key or a command has been lost
	// lost are the keys of an RDB file that are lost by name.
	lost []lostKey
}

type lostKey struct {
	db   int
	name []byte
}

// Finish follows the last file. A lost key that commands have made again lacks what it had before them.
func (s *Salvager) Finish() {
	for _, key := range s.lost {
		if s.has(key.db, key.name) {
			s.Doubtful.add(key.name)
		}
	}
}

func (s *Salvager) has(db int, name []byte) (exists bool) {
	if db < s.Engine.Config().Databases {
		s.Engine.Locked(db, func(c *engine.ServerCall) { exists = c.Peek(db, name).Exists() })
	}
	return exists
}

// Unreadable notes that all or the end of a file could not be read.
func (s *Salvager) Unreadable(err error) {
	s.Damage.add(err.Error())
	s.Unknown = true
	s.gapped = true
}

func (s *Salvager) damaged(offset int64, format string, args ...any) {
	s.Damage.add(fmt.Sprintf("%s at byte %d: ", s.name, offset) + fmt.Sprintf(format, args...))
}

// IsRDB tells by more than a file's first bytes, which may be the damaged ones.
func IsRDB(data []byte) bool {
	head := data[:min(len(data), 256)]
	hasAux := bytes.Contains(head, []byte("\xfa\x0aredis-bits")) || bytes.Contains(head, []byte("\xfa\x05ctime"))
	hasEnd := len(data) > len(head) && data[len(data)-rdb.ChecksumSize-1] == 0xFF && !bytes.HasSuffix(data, []byte("\n"))
	return rdb.HasHeader(head) || (hasAux || hasEnd) && !IsAOF(head)
}

// IsCommands reports whether data has any of an AOF's commands.
func IsCommands(data []byte) bool { return IsAOF(data) || findCommand(data, 0) < len(data) }

// File takes an RDB file, an AOF, or the one followed by the other. modified is as for AOF.
func (s *Salvager) File(name string, data []byte, modified time.Time) {
	s.name = name
	start := 0
	if IsRDB(data) {
		survey := rdb.NewSurvey(data)
		endAtCommands(survey, data)
		s.records(survey)
		start = min(int(survey.End), len(data))
	}
	s.commands(data, start, modified)
}

// endAtCommands finds the commands of an AOF whose preamble has lost its end.
func endAtCommands(survey *rdb.Survey, data []byte) {
	head := data[:min(len(data), 256)]
	isPreamble := bytes.Contains(head, []byte("aof-preamble\xc0\x01")) || bytes.Contains(head, []byte("aof-base\xc0\x01"))
	if !isPreamble || survey.Checksum != rdb.ChecksumUnreached || len(survey.Gaps) == 0 {
		return
	}
	last := &survey.Gaps[len(survey.Gaps)-1]
	last.To = int64(findCommand(data, int(last.From)))
	survey.End = last.To
}

// recordSalvage is the state of one RDB file.
type recordSalvage struct {
	*Salvager
	named     int64 // the keys in gaps that are counted already
	stored    int64
	last      []byte // the name of the key that was just saved, or nil
	afterGap  bool
	uncounted bool
}

func (s *Salvager) records(survey *rdb.Survey) {
	s.Facts.Libraries = nil
	before := s.Engine.Progress().Keys
	file := &recordSalvage{Salvager: s}
	survey.Visit(file.record, file.reject, file.gap)
	missing := survey.Claimed - survey.Keys - file.named
	if missing > 0 && len(survey.Gaps) == 0 {
		s.Damage.add(fmt.Sprintf("%s: it claims %d keys, but has %d", s.name, survey.Claimed, survey.Keys))
	}
	s.Keys.Count += max(missing, 0)
	if file.uncounted {
		// The claims of the databases that a file has lost at its end are lost too.
		s.Unknown = s.Unknown || s.Keys.Count == 0 || missing < 0 || survey.Gaps[len(survey.Gaps)-1].To >= survey.End
	}
	if twice := file.stored - (s.Engine.Progress().Keys - before); twice > 0 {
		s.Damage.add(fmt.Sprintf("%s: %d of its keys come twice, and the later value of each is saved", s.name, twice))
		s.Keys.Count += twice
	}
	switch {
	case survey.Checksum == rdb.ChecksumUnused:
		s.Unchecked = append(s.Unchecked, s.name)
	case survey.Checksum == rdb.ChecksumCutOff:
		s.damaged(survey.End, "the checksum is cut off, so nothing shows whether a name or a value has been altered")
		s.Unknown = true
	case survey.Checksum == rdb.ChecksumWrong && len(survey.Gaps) == 0 && len(s.Keys.Examples) == 0:
		s.damaged(survey.End-rdb.ChecksumSize, "wrong checksum: a name or a value may have been altered, and nothing tells which")
		s.Unknown = true
	}
	s.gapped = s.gapped || s.Keys.Count > 0 || file.uncounted
	for _, source := range s.Facts.Libraries {
		if err := s.Engine.LoadLibrary(source); err != nil {
			s.Skipped.add(fmt.Sprintf("FUNCTION LOAD %.60s: %v", source, err))
		}
	}
}

func (f *recordSalvage) record(r *rdb.Reader) error {
	f.Facts.Note(r)
	if r.Kind != rdb.KeyRecord {
		f.last = nil
		f.afterGap = false
		return nil
	}
	switch err := f.build(&r.Value); {
	case errors.Is(err, codec.ErrUnsupported):
		return f.omit(&r.Value)
	case err != nil || !f.value.Exists():
		return err
	}
	if f.uncounted && f.has(r.Key.DB, r.Key.Name) {
		// What comes after a gap may be of another database, or no key at all.
		f.damaged(r.Offset(), "key %.200q comes a second time in database %d, after damage; the first value is saved", r.Key.Name, r.Key.DB)
		f.Keys.add(bytes.Clone(r.Key.Name))
		return nil
	}
	if err := f.Engine.Import(r.Key.DB, r.Key.Name, r.Key.Deadline, &f.value); err != nil {
		return err
	}
	f.stored++
	f.last = append(f.last[:0], r.Key.Name...)
	if f.afterGap {
		f.doubtLast()
		f.afterGap = false
	}
	return nil
}

func (f *recordSalvage) doubtLast() {
	if f.last != nil {
		f.Doubtful.add(f.last)
		f.last = nil
	}
}

func (f *recordSalvage) reject(r *rdb.Reader, err error) {
	if located, ok := errors.AsType[*rdb.Error](err); ok {
		err = located.Err
	}
	f.lose(r.Offset(), r.Key.DB, bytes.Clone(r.Key.Name), err)
}

func (f *recordSalvage) lose(offset int64, db int, key []byte, cause error) {
	f.damaged(offset, "key %.200q in database %d is lost: %v", key, db, cause)
	f.Keys.add(key)
	f.lost = append(f.lost, lostKey{db, key})
	f.last = nil
}

func (f *recordSalvage) gap(gap rdb.Gap) {
	if gap.Key != nil {
		f.named++
		f.lose(gap.From, gap.DB, gap.Key, gap.Cause)
	}
	if gap.Clean {
		return
	}
	f.damaged(gap.From, "%d bytes cannot be read: %v", gap.To-gap.From, gap.Cause)
	if gap.Tail != nil {
		f.damaged(gap.To, "%.200q is left out: it reads as a key, but is more likely a part of the damaged one", gap.Tail)
	}
	if gap.NextDB != gap.DB {
		f.damaged(gap.To, "the keys from here are too many for database %d, and are saved in %d, though that number is a guess", gap.DB, gap.NextDB)
		f.Unknown = true
	}
	f.doubtLast()
	f.afterGap = gap.Tail == nil
	f.uncounted = true
}
