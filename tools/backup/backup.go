// Package backup writes a data directory to one file, and unpacks it again.
//
// A backup is a tar archive, compressed with zstd, of a small data directory:
// the newest snapshot and the log after it, as a clean stop would leave them.
//
//	cairn-data/BACKUP           comes first, and says when the backup began
//	cairn-data/snapshots/G-S/*
//	cairn-data/log/*
//	cairn-data/IDENTITY         comes last, so that no part passes for the whole
package backup

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/persist"
	"github.com/cairn/cairn/persist/sealed"
	"github.com/cairn/cairn/persist/snapshot"
	"github.com/cairn/cairn/recovery"
)

const (
	root      = "cairn-data/"
	labelName = "BACKUP"
)

var labelFormat = sealed.Format[Label]{Kind: "backup", Version: 1}

// Label is the first file of a backup.
type Label struct {
	// Began is the moment by which every acknowledged write is included.
	Began time.Time `json:"began"`
}

// Result describes a backup that was written.
type Result struct {
	Label
	SnapshotSeq uint64   `json:"snapshot_seq"`
	Seq         uint64   `json:"seq"` // the last record
	Bytes       int64    `json:"bytes"`
	Warnings    []string `json:"warnings,omitempty"`

	checksum uint32 // of the archive, before compression
}

// WriteText describes the backup for people.
func (r *Result) WriteText(w io.Writer) {
	for _, warning := range r.Warnings {
		fmt.Fprintln(w, "Warning:", warning)
	}
	fmt.Fprintf(w, "Wrote %d bytes, with every write acknowledged before %s (up to record %d).\n",
		r.Bytes, r.Began.Local().Format(recovery.TimeLayout), r.Seq)
}

// Write copies the data directory at dir to out, and checks all that it reads.
// progress, unless nil, is told how many bytes of the snapshot are done.
func Write(fsys disk.FS, dir string, out io.Writer, progress func(done, total int64)) (*Result, error) {
	return WriteAsOf(time.Now(), fsys, dir, out, progress)
}

// WriteAsOf is Write for a directory that is itself a copy, which began at that time.
func WriteAsOf(began time.Time, fsys disk.FS, dir string, out io.Writer, progress func(done, total int64)) (*Result, error) {
	result := &Result{Label: Label{Began: began.UTC()}}
	d, err := persist.ReadDirectory(fsys, dir)
	if err != nil {
		return nil, recovery.Advise(dir, err)
	}
	view, err := recovery.OpenView(d, math.MaxUint64)
	if err != nil {
		return nil, recovery.Advise(dir, err)
	}
	defer view.Close()
	for _, g := range view.Skipped {
		result.Warnings = append(result.Warnings, fmt.Sprintf("older files were used, because %v", g.Err))
	}

	counted := &meter{Writer: out}
	compressor, err := zstd.NewWriter(counted, zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		return nil, err
	}
	sum := sealed.NewHash()
	a := &archive{Result: result, view: view, plain: meter{Writer: io.MultiWriter(compressor, sum)}}
	if view.Snapshot != nil && progress != nil {
		total := view.Snapshot.Size()
		a.plain.report = func(done int64) { progress(min(done, total), total) }
	}
	a.tar = tar.NewWriter(&a.plain)
	if err := a.fill(); err != nil {
		// The compressor stays unfinished, so that what went to a pipe is no sound file.
		compressor.Reset(io.Discard)
		if _, damaged := errors.AsType[*aof.Damage](err); damaged {
			err = recovery.Advise(dir, err)
		}
		return nil, err
	}
	if err := errors.Join(a.tar.Close(), compressor.Close()); err != nil {
		return nil, err
	}
	result.Bytes, result.checksum = counted.written, sum.Sum32()
	return result, nil
}

type archive struct {
	*Result
	view  *recovery.View
	plain meter
	tar   *tar.Writer
}

func (a *archive) fill() error {
	if err := a.addEncoded(labelName, func() ([]byte, error) { return labelFormat.Encode(&a.Label) }); err != nil {
		return err
	}
	if a.view.Snapshot != nil {
		if err := a.addSnapshot(a.view.Snapshot); err != nil {
			return err
		}
	}
	err := a.view.Log.Export(func(name string, contents []byte) error {
		return a.addBytes(path.Join(persist.LogName, name), contents)
	})
	if err == nil {
		err = a.view.CheckEnd()
	}
	if err != nil {
		return err
	}
	a.SnapshotSeq, a.Seq = a.view.After, a.view.Log.End().Seq
	isSure, err := a.view.Directory.AwaitCommitted(a.Seq)
	if err != nil {
		return err
	}
	if !isSure {
		a.Warnings = append(a.Warnings, persist.UnsureEnd)
	}
	return a.addEncoded(persist.IdentityName, a.view.Directory.Encode)
}

func (a *archive) addSnapshot(r *snapshot.Reader) error {
	d := *r.Descriptor
	dir := path.Join(persist.SnapshotsName, persist.GenerationName(d.Generation, d.Seq))
	// Pebble's own files are not held open. If they are pruned or damaged, the data is whole without them.
	d.Catalog = nil
	for _, f := range r.Catalog {
		contents, err := f.Read(a.view.Directory.FS, d.Path)
		if err != nil {
			continue
		}
		d.Catalog = append(d.Catalog, f)
		if err := a.addBytes(path.Join(dir, f.Name), contents); err != nil {
			return err
		}
	}
	if err := a.addBytes(path.Join(dir, snapshot.GuardName), nil); err != nil {
		return err
	}
	for _, table := range r.Tables() {
		if err := a.add(path.Join(dir, table.Name), table.Size, table); err != nil {
			return err
		}
	}
	return a.addEncoded(path.Join(dir, snapshot.DescriptorName), d.Encode)
}

func (a *archive) addEncoded(name string, encode func() ([]byte, error)) error {
	contents, err := encode()
	if err != nil {
		return err
	}
	return a.addBytes(name, contents)
}

func (a *archive) addBytes(name string, contents []byte) error {
	return a.add(name, int64(len(contents)), bytes.NewReader(contents))
}

func (a *archive) add(name string, size int64, contents io.WriterTo) error {
	err := a.tar.WriteHeader(&tar.Header{Name: root + name, Size: size, Mode: 0o600, ModTime: a.Began})
	if err == nil {
		_, err = contents.WriteTo(a.tar)
	}
	return err
}

// meter counts what is written through it.
type meter struct {
	io.Writer
	written int64
	report  func(written int64)
}

func (m *meter) Write(p []byte) (int, error) {
	n, err := m.Writer.Write(p)
	m.written += int64(n)
	if m.report != nil {
		m.report(m.written)
	}
	return n, err
}
