package source

import (
	"errors"
	"io"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/persist"
	"github.com/cairn/cairn/persist/snapshot"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/recovery"
	"github.com/cairn/cairn/recovery/foreign"
	"github.com/cairn/cairn/tools/backup"
)

const (
	cairnWriter   = "Cairn"
	keysPerReport = 4096
)

func (s *Source) openDirectory(path string) error {
	if snapshot.Is(disk.OS, path) {
		s.Format = Snapshot
		r, err := snapshot.Open(disk.OS, path)
		if err == nil {
			s.useSnapshot(r)
		}
		return err
	}
	if persist.IsDirectory(disk.OS, path) {
		s.Format = Directory
		return s.openDataDirectory(disk.OS, path)
	}
	files, err := foreign.Find(disk.OS, recovery.At(path).Config)
	if err != nil {
		return err
	}
	if len(files.Paths) == 0 {
		return errors.New("this directory holds no data of Cairn's or Redis's")
	}
	return s.openRedisFiles(files)
}

func (s *Source) openBackup(in io.Reader) error {
	files, err := backup.Unpack(in, s.Path)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, files.Close)
	s.Format = Backup
	s.options.Until.Copied = files.Label.Began
	return s.openDataDirectory(files, s.Path)
}

func (s *Source) openDataDirectory(fsys disk.FS, path string) (err error) {
	if s.Directory, err = persist.ReadDirectory(fsys, path); err != nil {
		return recovery.Advise(path, err)
	}
	s.strangers = recovery.Strangers(s.Directory)
	if s.options.Snapshot {
		return s.openNewestSnapshot()
	}
	s.walk = func() error { return s.replay(nil) }
	s.get = func(_ int, name []byte) error { return s.replay(name) }
	return nil
}

func (s *Source) replay(only []byte) error {
	node, err := s.readDirectory()
	if err != nil {
		return err
	}
	return s.walkEngine(node.Engine, only)
}

// readDirectory reads a data directory or a backup into a node, which is closed with the source.
func (s *Source) readDirectory() (*recovery.Node, error) {
	node, err := recovery.Read(recovery.In(s.Directory), s.options.Until)
	if err != nil {
		return nil, err
	}
	s.closers = append(s.closers, node.Close)
	if s.options.Until.IsEnd() {
		isSure, err := s.Directory.AwaitCommitted(node.Seq)
		if err != nil {
			return nil, err
		}
		s.unsureEnd = !isSure
	}
	s.Writer, s.Time, s.Seq, s.Checksum = cairnWriter, node.Time.UTC(), node.Seq, Verified
	s.settleTime()
	return node, nil
}

// openNewestSnapshot tries again if a running server has pruned the one that it chose.
func (s *Source) openNewestSnapshot() error {
	for {
		generations, err := s.Directory.Generations()
		if err != nil {
			return err
		}
		newest, found := s.Directory.Newest(generations)
		if !found {
			return errors.New("it has no snapshot yet: leave out --snapshot")
		}
		var r *snapshot.Reader
		if err = newest.Err; err == nil {
			r, err = snapshot.OpenDescribed(s.Directory.FS, newest.Descriptor)
		}
		if err == nil {
			s.useSnapshot(r)
			return nil
		}
		if !recovery.Pruned(s.Directory, generations) {
			return err
		}
	}
}

func (s *Source) useSnapshot(r *snapshot.Reader) {
	s.closers = append(s.closers, r.Close)
	s.Writer, s.Time, s.Seq, s.Libraries = cairnWriter, r.Time.UTC(), r.Seq, r.Libraries
	var done int64
	visit := func(e *snapshot.Entry) error {
		done++
		if done%keysPerReport == 0 {
			s.progress(done, r.KeyCount())
		}
		return s.visitPayload(&rdb.Key{DB: e.DB, Name: e.Key, Deadline: e.Deadline}, "", e.Payload, e.Pieces)
	}
	s.walk = func() error {
		if err := r.Verify(); err != nil {
			return err
		}
		s.Checksum = Verified
		return r.ScanAll(visit)
	}
	s.get = func(db int, name []byte) error {
		_, err := r.Get(db, name, visit)
		return err
	}
}
