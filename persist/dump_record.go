package persist

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"syscall"
	"time"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/persist/sealed"
	"github.com/cairn/cairn/rdb"
)

var dumpRecordFormat = sealed.Format[DumpRecord]{Kind: "dumps", Version: 1}

// ErrForeignDump means that an RDB file in the directory is not the one that the server last wrote.
var ErrForeignDump = errors.New("not the RDB file that Cairn last wrote here")

// DumpRecord is what a directory knows of the RDB files in it, which are called
// dumps. It tells Cairn's own from one that somebody has put there to restore from.
type DumpRecord struct {
	// TakenOver says that the directory was Redis's, so that a backup job may be copying its dump.
	TakenOver bool `json:"taken_over"`
	// Moving says that Redis's files may not all have been moved aside yet.
	Moving bool `json:"moving,omitempty"`
	// Mode is the permissions that Redis's dump had, or 0.
	Mode fs.FileMode `json:"mode,omitempty"`
	// Own lists the last dump, and during its replacement the next one too.
	Own []Dump `json:"own,omitempty"`
	// Inode is that of the record's own file. If it has another, the whole directory has been copied, and the stamps say nothing.
	Inode uint64 `json:"inode"`
}

// Dump is an RDB file that the server wrote.
type Dump struct {
	Name string `json:"name"`
	fingerprint
	Stamp   Stamp       `json:"stamp"`
	Version rdb.Version `json:"version"`
	// Seq and Time are those of the snapshot that it was made from.
	Seq  uint64    `json:"seq"`
	Time time.Time `json:"time"`
}

// fingerprint is the size of an RDB file and the CRC-64 with which it ends. Unlike its inode or its time, they survive a copy of the directory.
type fingerprint struct {
	Size     int64  `json:"size"`
	Checksum uint64 `json:"crc64"`
}

// Stamp tells a file from a copy of it that has been put in its place. The zero Stamp matches any.
type Stamp struct {
	Inode      uint64 `json:"inode"`
	ModifiedNs int64  `json:"modified_ns"`
}

func stampOf(info fs.FileInfo) Stamp {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return Stamp{stat.Ino, info.ModTime().UnixNano()}
	}
	return Stamp{}
}

// describeDump gives what the file of that name in the directory shows of itself.
func (d *Directory) describeDump(name string) (Dump, error) {
	file, err := d.FS.Open(d.join(name))
	if err != nil {
		return Dump{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.IsDir() || info.Size() < rdb.ChecksumSize {
		return Dump{Name: name}, err
	}
	var end [rdb.ChecksumSize]byte
	_, err = file.ReadAt(end[:], info.Size()-rdb.ChecksumSize)
	return Dump{Name: name, fingerprint: fingerprint{info.Size(), binary.LittleEndian.Uint64(end[:])}, Stamp: stampOf(info)}, err
}

// ReadDumpRecord fails with fs.ErrNotExist in a directory that comes from a backup or an earlier release.
func (d *Directory) ReadDumpRecord() (*DumpRecord, error) {
	r, err := dumpRecordFormat.Read(d.FS, d.join(DumpsName))
	if err != nil {
		return nil, err
	}
	if info, err := d.FS.Stat(d.join(DumpsName)); err != nil || stampOf(info).Inode != r.Inode {
		for i := range r.Own {
			r.Own[i].Stamp = Stamp{}
		}
	}
	return r, nil
}

// WriteDumpRecord replaces the record, durably.
func (d *Directory) WriteDumpRecord(r *DumpRecord) error {
	return disk.Publish(d.FS, d.join(DumpsName), func(file disk.File) error {
		info, err := file.Stat()
		if err != nil {
			return err
		}
		r.Inode = stampOf(info).Inode
		data, err := dumpRecordFormat.Encode(r)
		if err == nil {
			_, err = file.Write(data)
		}
		return err
	})
}

// OwnDump returns the entry of the record for the file of that name in the directory.
// It fails with fs.ErrNotExist if there is no such file, and with ErrForeignDump if there is no such entry.
func (d *Directory) OwnDump(r *DumpRecord, name string) (*Dump, error) {
	found, err := d.describeDump(name)
	if err != nil {
		return nil, err
	}
	for _, own := range r.Own {
		if own.fingerprint == found.fingerprint && cmp.Or(own.Stamp, found.Stamp) == found.Stamp {
			own.Name = name
			own.Stamp = found.Stamp
			return &own, nil
		}
	}
	return nil, fmt.Errorf("%s is %w", d.join(name), ErrForeignDump)
}
