package snapshot

import (
	"bufio"
	"errors"
	"io"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/pipeline"
)

// The formats are named, so that a newer Pebble does not change what is written.
// This is the last with row blocks, which for small keys are both smaller and
// cheaper to write than columnar ones.
const (
	databaseFormat = pebble.FormatDeleteSizedAndObsolete
	tableFormat    = sstable.TableFormatPebblev4
)

const (
	blockSize       = 32 << 10
	writeBufferSize = 128 << 10

	// syncEvery keeps the file's dirty pages few, because the log's next sync
	// may have to wait until the disk has taken them.
	syncEvery = 8 << 20
)

// table writes one layer. Keys must come in order.
type table struct {
	writer    sstable.RawWriter
	output    *tableFile
	values    int64
	deletions int64
	pieces    pieceWriter
	hurries   bool
	parcels   pipeline.Queue[entryParcel]
}

func createTable(fsys disk.FS, path string, proceed func() error, hurry bool) (*table, error) {
	handle, err := fsys.Create(path)
	if err != nil {
		return nil, err
	}
	output := &tableFile{handle: handle, buffer: bufio.NewWriterSize(handle, writeBufferSize), proceed: proceed}
	if hurry {
		output.buffer = &writeBehind{to: handle}
	}
	writer := sstable.NewRawWriter(output, sstable.WriterOptions{
		TableFormat:        tableFormat,
		BlockSize:          blockSize,
		Compression:        sstable.SnappyCompression,
		DisableValueBlocks: true,
	})
	return &table{writer: writer, output: output, hurries: hurry}, nil
}

func (t *table) add(key []byte, kind pebble.InternalKeyKind, value []byte) error {
	if t.hurries {
		return t.addLater(key, kind, value)
	}
	return t.addNow(key, kind, value)
}

func (t *table) addNow(key []byte, kind pebble.InternalKeyKind, value []byte) error {
	return t.writer.Add(pebble.MakeInternalKey(key, 0, kind), value, false)
}

func (t *table) set(headKey, head []byte) error {
	t.values++
	return t.add(headKey, sstable.InternalKeyKindSet, head)
}

func (t *table) delete(headKey []byte) error {
	t.deletions++
	return t.add(headKey, sstable.InternalKeyKindDelete, nil)
}

// setLarge adds a key whose payload may be of any size.
func (t *table) setLarge(headKey []byte, deadline int64, writePayload func(io.Writer) error) error {
	t.values++
	p := &t.pieces
	*p = pieceWriter{table: t, headKey: headKey, key: append(p.key[:0], headKey...), value: appendHeadPrefix(p.value[:0], deadline)}
	if err := writePayload(p); err != nil {
		return err
	}
	return p.flush(lastPiece)
}

// finish makes the table durable, and describes it.
func (t *table) finish() (Layer, error) {
	if err := t.parcels.Finish(t.addParcel); err != nil {
		t.abandon()
		return Layer{}, err
	}
	err := t.writer.Close()
	return Layer{File: t.output.written, Values: t.values, Deletions: t.deletions}, err
}

// abandon closes the table without waiting for the disk.
func (t *table) abandon() {
	_ = t.parcels.Wait() // the failure that led here is the one to report
	t.output.abandoned = true
	_ = t.writer.Close() // only to end its goroutine and close the file
}

// pieceWriter cuts one payload into pieces.
type pieceWriter struct {
	table      *table
	headKey    []byte
	key, value []byte // of the piece that is being filled
	written    uint32
}

func (p *pieceWriter) Write(data []byte) (int, error) {
	// Every piece repeats the key, which must not outweigh it.
	limit := max(pieceSize, len(p.headKey))
	for rest := data; len(rest) > 0; {
		if len(p.value) >= limit {
			if err := p.flush(morePieces); err != nil {
				return 0, err
			}
		}
		n := min(len(rest), limit-len(p.value))
		p.value = append(p.value, rest[:n]...)
		rest = rest[n:]
	}
	return len(data), nil
}

func (p *pieceWriter) flush(flags byte) error {
	p.value[0] = flags
	err := p.table.add(p.key, sstable.InternalKeyKindSet, p.value)
	p.written++
	p.key = appendPieceKey(p.key[:0], p.headKey, p.written)
	p.value = p.value[:1]
	return err
}

type bufferedWriter interface {
	io.Writer
	Flush() error
}

// tableFile is the objstorage.Writable under a table.
type tableFile struct {
	handle    disk.File
	buffer    bufferedWriter
	proceed   func() error
	written   File
	abandoned bool
	syncing   errgroup.Group // one sync at most, beside the walker, for which writers may be waiting
}

func (f *tableFile) Write(data []byte) error {
	before := f.written.Size
	f.written.extend(data)
	if _, err := f.buffer.Write(data); err != nil {
		return err
	}
	if before/syncEvery != f.written.Size/syncEvery {
		if err := f.syncing.Wait(); err != nil {
			return err
		}
		f.syncing.Go(f.handle.Sync)
	}
	if before/ChunkSize != f.written.Size/ChunkSize {
		return f.proceed()
	}
	return nil
}

func (f *tableFile) Finish() error {
	err := f.syncing.Wait()
	if err == nil && !f.abandoned {
		if err = f.buffer.Flush(); err == nil {
			err = f.handle.Sync()
		}
	}
	if behind, ok := f.buffer.(*writeBehind); ok {
		_ = behind.parcels.Wait() // only an abandoned file still has a write running
	}
	return errors.Join(err, f.handle.Close())
}

func (f *tableFile) Abort() {
	f.abandoned = true
	_ = f.Finish() // the failure that led here is the one to report
}
