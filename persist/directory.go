// Package persist looks after the data directory: its identity, when to take a
// snapshot, and which snapshots and log segments to keep.
//
//	IDENTITY      the directory's id and hash seed
//	LOCK          held by the one process that may change the directory
//	log/          see package aof
//	snapshots/G-S one for each generation that is kept; see package snapshot
//	undo/G-S      the state before a flush or a full sync; see Undo
//	MEMBER        who the node is in its group, and cairn-etcd/ its part of the group's etcd; see Membership
//	COMMITTED     how much of a member's log its group has committed; see NoteCommitted
//	DUMPS         which RDB file is Cairn's own; see DumpRecord
//
// Snapshots gives the steps of a snapshot and the order of locks, and Claim the steps of a full sync.
package persist

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/persist/sealed"
	"github.com/cairn/cairn/persist/snapshot"
)

// The names in a data directory.
const (
	IdentityName  = "IDENTITY"
	LogName       = "log"
	SnapshotsName = "snapshots"
	LockName      = "LOCK"
	UndoName      = "undo"
	DumpsName     = "DUMPS"
	// OriginalsName is where the files go that were taken over from Redis.
	OriginalsName = "redis-originals"
	dumpTempName  = "RDB" + disk.TempSuffix

	// draftName is the identity of a directory that is being made. Its renaming
	// is the last step, so nothing was ever acknowledged beside a draft.
	draftName = IdentityName + ".new"
)

// The directory of a group's member differs only in its version. That keeps a release which knows nothing of groups from writing to it.
var (
	identityFormat       = sealed.Format[Identity]{Kind: "directory", Version: 1}
	memberIdentityFormat = sealed.Format[Identity]{Kind: "directory", Version: 2}
)

// ErrNoDirectory means that a path holds nothing of Cairn's.
var ErrNoDirectory = errors.New("not a Cairn data directory")

// Identity is what a reader must know of a data directory before anything else.
type Identity struct {
	ID       aof.ID    `json:"id"`
	HashSeed uint64    `json:"hash_seed"`
	Created  time.Time `json:"created"`
	// Databases is the most that a server has had here, and so enough to replay the log.
	Databases int `json:"databases"`
	// Restored marks a directory that a tool filled from a source that the server cannot find again.
	Restored bool `json:"restored,omitempty"`
}

// Encode returns the bytes of the identity's file.
func (i *Identity) Encode() ([]byte, error) { return identityFormat.Encode(i) }

// Directory is a data directory.
type Directory struct {
	FS   disk.FS
	Path string
	Identity
	// InGroup says that a member of a group has, or has had, the directory.
	InGroup bool
}

// IsDirectory reports whether path holds a data directory, sound or not.
func IsDirectory(fsys disk.FS, path string) bool {
	_, err := ReadDirectory(fsys, path)
	return !errors.Is(err, ErrNoDirectory)
}

// ReadDirectory reads the identity of the directory at path. It takes no lock and changes nothing.
func ReadDirectory(fsys disk.FS, path string) (*Directory, error) {
	if info, err := fsys.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is %w", path, ErrNoDirectory)
	}
	d := &Directory{FS: fsys, Path: path}
	identity, inGroup, err := d.readIdentity()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, d.explainNoIdentity()
	}
	if err != nil {
		return nil, err
	}
	d.Identity = *identity
	d.InGroup = inGroup
	return d, nil
}

func (d *Directory) readIdentity() (identity *Identity, inGroup bool, err error) {
	identity, err = identityFormat.Read(d.FS, d.join(IdentityName))
	if !errors.Is(err, sealed.ErrVersion) {
		return identity, false, err
	}
	identity, err = memberIdentityFormat.Read(d.FS, d.join(IdentityName))
	return identity, true, err
}

func (d *Directory) explainNoIdentity() error {
	draft, err := identityFormat.Read(d.FS, d.join(draftName))
	switch {
	case err == nil && draft.Restored:
		return fmt.Errorf("%s is %w, because the restore or repair that was making it did not finish: remove it and run that again", d.Path, ErrUnfinished)
	case err == nil:
		return fmt.Errorf("%s is %w", d.Path, ErrNoDirectory)
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	for _, name := range []string{LogName, SnapshotsName} {
		if names, err := d.FS.List(d.join(name)); len(names) > 0 {
			return fmt.Errorf("%s is missing, but %s holds files; if they are not Cairn's, move them away", d.join(IdentityName), d.join(name))
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return fmt.Errorf("%s is %w", d.Path, ErrNoDirectory)
}

// ErrUnfinished means that a tool stopped before it had filled a directory.
var ErrUnfinished = errors.New("unfinished")

// Lock makes path if need be, and keeps other processes from changing it until Close.
func Lock(fsys disk.FS, path string) (io.Closer, error) {
	if err := CheckPlace(fsys, path); err != nil {
		return nil, err
	}
	if err := disk.MkdirAll(fsys, path); err != nil {
		return nil, err
	}
	lock, err := fsys.Lock(filepath.Join(path, LockName))
	if errors.Is(err, disk.ErrLocked) {
		return nil, fmt.Errorf("another server is using %s, in this process or another", path)
	}
	return lock, err
}

// CheckPlace keeps a path that just misses the data, or lies among its files, from becoming a new directory.
func CheckPlace(fsys disk.FS, path string) error {
	if HasIdentity(fsys, path) {
		return nil
	}
	if snapshot.Is(fsys, path) {
		return fmt.Errorf("%s is one snapshot and not a data directory: `cairn restore %[1]s --to NEWDIR` makes one of it", path)
	}
	for _, near := range []string{filepath.Join(path, ".."), filepath.Join(path, filepath.Base(config.Default().Dir))} {
		if HasIdentity(fsys, near) {
			return fmt.Errorf("%s is not a data directory, but %s is: name that, or a place apart from it", path, near)
		}
	}
	return CheckApart(fsys, path)
}

// CheckApart fails if path lies in the log or among the snapshots of a data
// directory, where a server could take it for its own, or remove it as litter.
func CheckApart(fsys disk.FS, path string) error {
	above, err := filepath.Abs(path)
	for ; err == nil && above != filepath.Dir(above); above = filepath.Dir(above) {
		if name := filepath.Base(above); (name == LogName || name == SnapshotsName || name == UndoName) && HasIdentity(fsys, filepath.Dir(above)) {
			return fmt.Errorf("%s is among the files of the data directory %s: name a place apart from it", path, filepath.Dir(above))
		}
	}
	return err
}

// HasIdentity reports whether dir has a file of that name, sound or not.
func HasIdentity(fsys disk.FS, dir string) bool {
	info, err := fsys.Stat(filepath.Join(dir, IdentityName))
	return err == nil && !info.IsDir()
}

// Draft begins to make the directory, which ReadDirectory must have found to be
// none. It clears away an earlier attempt. The caller adds a log, and calls Commit.
func (d *Directory) Draft() error {
	err := d.writeIdentity(draftName)
	for _, name := range []string{LogName, SnapshotsName} {
		if err == nil {
			err = disk.RemoveAll(d.FS, d.join(name))
		}
		if err == nil {
			err = disk.MkdirAll(d.FS, d.join(name))
		}
	}
	return err
}

// Commit turns a draft into a data directory.
func (d *Directory) Commit() error {
	if err := d.FS.Rename(d.join(draftName), d.join(IdentityName)); err != nil {
		return err
	}
	return d.FS.SyncDir(d.Path)
}

// NoteDatabases must be called before a server with that many databases writes to the log.
func (d *Directory) NoteDatabases(count int) error {
	if count <= d.Databases {
		return nil
	}
	d.Databases = count
	return d.writeIdentity(IdentityName)
}

func (d *Directory) writeIdentity(name string) error {
	if d.InGroup {
		return memberIdentityFormat.Write(d.FS, d.join(name), &d.Identity)
	}
	return identityFormat.Write(d.FS, d.join(name), &d.Identity)
}

// OriginalsPath is the folder of the files that were taken over from Redis.
func (d *Directory) OriginalsPath() string { return d.join(OriginalsName) }

// LogPath is the directory of the log.
func (d *Directory) LogPath() string { return d.join(LogName) }

// SnapshotsPath is the directory of the snapshots.
func (d *Directory) SnapshotsPath() string { return d.join(SnapshotsName) }

func (d *Directory) join(names ...string) string {
	return filepath.Join(d.Path, filepath.Join(names...))
}

// Erase removes a draft that will not be finished, and its lock.
func (d *Directory) Erase() error {
	for _, name := range []string{IdentityName, LogName, SnapshotsName, DumpsName, draftName, LockName} {
		if err := disk.RemoveAll(d.FS, d.join(name)); err != nil {
			return err
		}
	}
	return nil
}
