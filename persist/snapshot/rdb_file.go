package snapshot

import (
	"bufio"
	"cmp"
	"errors"
	"strconv"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/rdb"
)

// RDBOptions says how to write an RDB file.
type RDBOptions struct {
	CairnVersion string
	// Guess is the version that the file will probably need, or 0. A wrong one costs a second pass.
	Guess rdb.Version
	// Proceed is called after about every megabyte, and stops the work if it fails.
	Proceed func() error
}

// WriteRDB fills an empty file with the snapshot as Redis would save it, and
// returns its version: the oldest that holds the data. The caller syncs the file.
func (r *Reader) WriteRDB(file disk.File, o RDBOptions) (rdb.Version, error) {
	output := &tableFile{handle: file, buffer: bufio.NewWriterSize(file, writeBufferSize), proceed: o.Proceed}
	out := rdb.WriteTo(outputWriter{output})
	written := cmp.Or(o.Guess, rdb.Version9)
	out.BeginFile(written)
	out.Aux("cairn-ver", o.CairnVersion)
	out.Aux("ctime", strconv.FormatInt(r.Time.Unix(), 10))
	// With these, no file from another moment has the same checksum as this one.
	out.Aux("cairn-directory", r.Directory)
	out.Aux("cairn-seq", strconv.FormatUint(r.Seq, 10))
	needed, err := r.writeRecords(&out)
	if err == nil {
		err = cmp.Or(out.EndFile(), output.buffer.Flush())
	}
	if err = errors.Join(err, output.syncing.Wait()); err != nil || needed == written {
		return needed, err
	}
	return needed, rdb.Relabel(file, output.written.Size, needed)
}

func (r *Reader) writeRecords(out *rdb.Encoder) (needed rdb.Version, err error) {
	needed = rdb.Version9
	for _, library := range r.Libraries {
		out.Function(library)
		needed = rdb.Version11
	}
	db := -1
	var key rdb.Key
	err = r.ScanAll(func(e *Entry) (err error) {
		if e.DB != db && e.DB < len(r.Keys) {
			db = e.DB
			out.Resize(db, uint64(r.Keys[db]), 0)
		}
		key = rdb.Key{DB: e.DB, Name: e.Key, Deadline: e.Deadline}
		var format rdb.Format
		if e.Pieces != nil {
			format, err = out.PayloadKeyFrom(&key, e.Pieces)
		} else {
			format, err = out.PayloadKey(&key, e.Payload)
		}
		needed = max(needed, format.Since())
		return err
	})
	return needed, err
}

// outputWriter is a tableFile as an io.Writer.
type outputWriter struct{ *tableFile }

func (w outputWriter) Write(data []byte) (int, error) { return len(data), w.tableFile.Write(data) }
