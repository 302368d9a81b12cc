package verify

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/persist"
	"github.com/cairn/cairn/persist/snapshot"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/recovery"
)

func (r *Result) checkDirectory(fsys disk.FS, path string, o Options) {
	d, err := persist.ReadDirectory(fsys, path)
	if err != nil {
		r.problem(err)
		return
	}
	checker := &fileChecker{fsys: d.FS, progress: o.Progress}
	r.problem(r.checkSnapshots(d, checker))
	r.problem(r.checkWholeLog(d))
	r.problem(r.checkUndos(d, checker))
	r.problem(checkOwnDump(d))
	r.Strangers = recovery.Strangers(d)
	err = r.checkStart(d)
	if err == nil && o.Replay {
		var node *recovery.Node
		if node, err = recovery.Read(recovery.In(d), recovery.Until{}); err == nil {
			err = node.Close()
		}
	}
	r.problem(err)
	r.Recoverable = err == nil
}

// checkOwnDump checks the RDB file that a backup job would copy.
func checkOwnDump(d *persist.Directory) error {
	record, err := d.ReadDumpRecord()
	if err != nil || len(record.Own) == 0 {
		return nil //nolint:nilerr // a start needs no record
	}
	own, err := d.OwnDump(record, record.Own[0].Name)
	if err != nil {
		return nil //nolint:nilerr // it is missing, a stranger, or has just been replaced
	}
	var file Result
	return file.checkSource(filepath.Join(d.Path, own.Name), Options{})
}

// checkUndos checks the states that are kept from before flushes and full syncs.
func (r *Result) checkUndos(d *persist.Directory, checker *fileChecker) error {
	undos, err := d.Undos()
	for _, u := range undos {
		var part Result
		part.problem(u.Err)
		part.problem(part.checkSnapshots(u.Directory, checker))
		part.problem(part.checkWholeLog(u.Directory))
		if u.Err == nil && (part.Seq < u.To.Seq || part.Snapshots == 0 && u.From.Seq > 0) {
			part.problem(fmt.Errorf("%s no longer leads from record %d to record %d", u.Path, u.From.Seq, u.To.Seq))
		}
		if !u.Exists() {
			continue
		}
		r.forbidden = r.forbidden || part.forbidden
		r.Problems = append(r.Problems, part.Problems...)
	}
	return err
}

func (r *Result) checkSnapshots(d *persist.Directory, checker *fileChecker) error {
	generations, err := d.Generations()
	for _, g := range generations {
		problems := []error{g.Err}
		if g.Err == nil {
			problems = checker.check(g.Descriptor)
		}
		// A running server may have pruned it, which begins with taking its name away.
		if _, err := d.FS.Stat(g.Path); !errors.Is(err, fs.ErrNotExist) {
			r.Snapshots++
			for _, err := range problems {
				r.problem(err)
			}
		}
	}
	return err
}

// checkWholeLog reads and decodes the history too.
func (r *Result) checkWholeLog(d *persist.Directory) error {
	view, err := recovery.OpenLog(d, time.Time{})
	if err != nil {
		return err
	}
	defer view.Close()
	r.problem(r.checkReach(view))
	for r.FirstSeq = view.After + 1; err == nil; err = view.Log.Skip() {
		err = view.Log.Replay(func([]aof.Command) error { return nil })
		if _, damaged := errors.AsType[*aof.Damage](err); !damaged {
			break
		}
		r.problem(err)
	}
	end := view.Log.End()
	for _, flaw := range end.Flaws {
		r.problem(flaw)
	}
	for _, torn := range end.Torn {
		r.Notes = append(r.Notes, fmt.Sprintf("%s has an unfinished write of %d bytes at byte %d, which a start would cut",
			torn.Path, torn.Length, torn.Offset))
	}
	r.Seq = end.Seq
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// checkReach makes sure that the log continues every snapshot. A server removes
// snapshots before their log, so one that is listed after the log was opened must have it.
func (r *Result) checkReach(view *recovery.View) error {
	for _, damage := range view.Unread {
		r.problem(damage)
	}
	generations, err := view.Directory.Generations()
	for _, g := range generations {
		if g.Seq < view.After {
			r.problem(fmt.Errorf("%s ends at record %d, but the log is readable only from record %d", g.Path, g.Seq, view.After+1))
		}
	}
	return err
}

// checkStart reads all that a server would, but builds no keys.
func (r *Result) checkStart(d *persist.Directory) error {
	view, err := recovery.OpenView(d, math.MaxUint64)
	if err != nil {
		return err
	}
	defer view.Close()
	if view.Snapshot != nil {
		if err := r.checkPayloads(view.Snapshot); err != nil {
			return err
		}
	}
	for err == nil {
		_, err = view.Log.Next()
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	return view.CheckEnd()
}

func (r *Result) checkPayloads(s *snapshot.Reader) error {
	decoder := rdb.Decoder{Clip: 1}
	err := s.ScanAll(func(e *snapshot.Entry) (err error) {
		r.Keys++
		if e.Pieces != nil {
			err = decoder.OpenPayloadFrom(e.Pieces)
		} else {
			err = decoder.OpenPayload(e.Payload)
		}
		if err == nil {
			err = decoder.Skip()
		}
		if err == nil {
			err = decoder.ClosePayload()
		}
		if err != nil {
			return fmt.Errorf("%s, key %.100q: %w", s.Path, e.Key, err)
		}
		return nil
	})
	if err == nil && r.Keys != s.KeyCount() {
		err = fmt.Errorf("%s holds %d keys instead of %d", s.Path, r.Keys, s.KeyCount())
	}
	return err
}

// fileChecker reads each file once, however many snapshots link to it.
type fileChecker struct {
	fsys     disk.FS
	progress func(done, total int64)
	done     int64
	sound    []soundFile
}

type soundFile struct {
	info      fs.FileInfo
	checksums []uint32
}

func (c *fileChecker) check(d *snapshot.Descriptor) (problems []error) {
	for _, f := range d.Files() {
		info, err := c.fsys.Stat(filepath.Join(d.Path, f.Name))
		if err == nil && !slices.ContainsFunc(c.sound, func(s soundFile) bool {
			return os.SameFile(s.info, info) && slices.Equal(s.checksums, f.Checksums)
		}) {
			if err = f.Check(c.fsys, d.Path, snapshot.FromDevice, c.advance); err == nil {
				c.sound = append(c.sound, soundFile{info, f.Checksums})
			}
		}
		if err != nil {
			problems = append(problems, err)
		}
	}
	return problems
}

func (c *fileChecker) advance() error {
	c.done += snapshot.ChunkSize
	if c.progress != nil {
		c.progress(c.done, 0)
	}
	return nil
}
