package recovery

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/persist"
	"github.com/cairn/cairn/persist/sealed"
	"github.com/cairn/cairn/recovery/foreign"
)

// Redis's files in a data directory are either the originals of its takeover, or have come later. The originals
// are moved aside, so that no backup job goes on copying them. Later ones are somebody's wish to restore
// from them, which a start must neither grant by guessing nor pass over. The directory's record of dumps tells which.

// redisFiles lists what is in the directory under Redis's names, but for Cairn's own RDB file.
func (n *Node) redisFiles(record *persist.DumpRecord) ([]string, error) {
	c := n.options.Config
	paths, err := foreign.Present(n.options.FS, c)
	return slices.DeleteFunc(paths, func(path string) bool {
		_, err := n.Directory.OwnDump(record, filepath.Base(path))
		return err == nil
	}), err
}

// checkRedisFiles returns the directory's record of dumps, unless Redis's files have come since that was written.
func (n *Node) checkRedisFiles() (persist.DumpRecord, error) {
	record, err := n.Directory.ReadDumpRecord()
	if errors.Is(err, sealed.ErrVersion) {
		return persist.DumpRecord{}, Advise(n.Directory.Path, err)
	}
	if err != nil {
		isMissing := errors.Is(err, fs.ErrNotExist)
		if !isMissing {
			n.options.Logger.Warn("it is no longer known which RDB file is Cairn's own", "error", err)
		}
		_, err := n.options.FS.Stat(n.Directory.OriginalsPath())
		// Originals are moved once. What has come since is no original.
		record = &persist.DumpRecord{TakenOver: err == nil, Moving: isMissing && err != nil}
	}
	if record.Moving {
		return *record, nil
	}
	paths, err := n.redisFiles(record)
	if c := n.options.Config; c.DBFilename == "" {
		paths = slices.DeleteFunc(paths, func(path string) bool { return path == foreign.DumpPath(c) })
	}
	if len(paths) > 0 {
		err = n.refuseBeside(paths[0])
	}
	return *record, err
}

func (n *Node) refuseBeside(path string) error {
	return fmt.Errorf("%s is not what this server last wrote there, and only a directory's first start takes over Redis's files\n"+
		"Nothing was changed. To serve that data, move it into an empty directory and start there, or run `cairn restore %[1]s --to NEWDIR` with a NEWDIR outside this one. "+
		"To serve the data of %s, move it away", path, n.Directory.Path)
}

// checkNotEmptyBeside keeps a directory that has never been written to from starting beside Redis's data, under any name.
func (n *Node) checkNotEmptyBeside(record *persist.DumpRecord) error {
	if n.Seq > 0 || len(record.Own) > 0 {
		return nil
	}
	files, err := foreign.Find(n.options.FS, n.options.Config)
	switch {
	case err != nil:
		return fmt.Errorf("%s holds no data of Cairn's yet, and %w", n.Directory.Path, err)
	case len(files.Paths) > 0:
		return n.refuseBeside(files.Paths[0])
	}
	return nil
}

// moveOriginals finishes a takeover, whose data is by now durable in Cairn's own files. If it
// fails, as it does for a file that is mounted into a container, the next start tries again.
func (n *Node) moveOriginals(record *persist.DumpRecord) {
	logger := n.options.Logger
	originals := n.Directory.OriginalsPath()
	if !record.Moving {
		if names, _ := n.options.FS.List(originals); len(names) > 0 {
			logger.Info("Redis's original files still hold the data of the takeover: remove them when you need no way back", "path", originals)
		}
		return
	}
	paths, err := n.redisFiles(record)
	if len(paths) > 0 {
		record.TakenOver = true
		// The dump's own, or else the AOF's.
		for _, path := range append(paths, foreign.DumpPath(n.options.Config)) {
			if info, err := n.options.FS.Stat(path); err == nil {
				record.Mode = info.Mode().Perm() &^ 0o111
			}
		}
		if err = cmp.Or(n.Directory.WriteDumpRecord(record), n.moveInto(originals, paths)); err == nil {
			logger.Warn("Redis's files have been moved aside as the originals of a takeover. They are not read again: "+
				"if they hold later data, `cairn restore` makes a directory of it", "files", paths, "to", originals)
		}
	}
	if err == nil {
		record.Moving = false
		err = n.Directory.WriteDumpRecord(record)
	}
	if err != nil {
		logger.Warn("Redis's original files cannot be moved aside; saves fail while its RDB file is in the way", "files", paths, "error", err)
	}
}

// moveInto overwrites nothing: if the folder has one of the names, all go into a new folder inside it.
func (n *Node) moveInto(folder string, paths []string) error {
	fsys := n.options.FS
	target := folder
	isTaken := func(path string) bool {
		_, err := fsys.Stat(filepath.Join(target, filepath.Base(path)))
		return err == nil
	}
	for i := 2; slices.ContainsFunc(paths, isTaken); i++ {
		target = filepath.Join(folder, fmt.Sprint(i))
	}
	if err := disk.MkdirAll(fsys, target); err != nil {
		return err
	}
	var err error
	for _, path := range paths {
		err = errors.Join(err, fsys.Rename(path, filepath.Join(target, filepath.Base(path))))
	}
	return errors.Join(err, fsys.SyncDir(target), fsys.SyncDir(n.Directory.Path))
}

// Strangers lists Redis's files, under their usual names, that have come into a data directory and would stop its start.
func Strangers(d *persist.Directory) []string {
	record, err := d.ReadDumpRecord()
	if err != nil || record.Moving {
		return nil
	}
	n := newNode(In(d))
	n.Directory = d
	paths, _ := n.redisFiles(record) // A directory that cannot be listed cannot be read either.
	return paths
}
