package source

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/recovery/foreign"
	"github.com/cairn/cairn/tools/backup"
	"github.com/cairn/cairn/tools/jsonl"
	"github.com/cairn/cairn/tools/live"
)

const (
	// headSize is enough of a file to tell its format.
	headSize = 512
	// maxZstdWindow is the limit that the zstd program has by default.
	maxZstdWindow = 128 << 20
)

var (
	gzipMagic = []byte{0x1F, 0x8B}
	zstdMagic = []byte{0x28, 0xB5, 0x2F, 0xFD}
)

func (s *Source) open(path string) error {
	if live.IsURL(path) {
		return s.openServer(path)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return s.openDirectory(path)
	}
	if foreign.IsManifest(path) {
		files, err := foreign.ReadManifest(disk.OS, path)
		if err != nil {
			return err
		}
		return s.openRedisFiles(files)
	}
	in, err := s.openBytes(path)
	if err != nil {
		return err
	}
	return s.openFile(path, in)
}

// input is the bytes of a file, decompressed.
type input struct {
	*bufio.Reader
	// Both are zero for a pipe, whose time says nothing of its content.
	size     int64
	modified time.Time
}

func (s *Source) openBytes(path string) (in input, err error) {
	file := os.Stdin
	if path != Stdin {
		if file, err = os.Open(path); err != nil {
			return in, err
		}
		s.closers = append(s.closers, file.Close)
	}
	info, err := file.Stat()
	if err != nil {
		return in, err
	}
	if info.Mode().IsRegular() {
		in.size = info.Size()
		in.modified = info.ModTime()
	}
	in.Reader, err = s.decompress(bufio.NewReader(&meter{Reader: file, source: s, total: in.size}))
	return in, err
}

// openEmpty takes a file without content for JSON Lines without keys, unless it must have had some.
func (s *Source) openEmpty(path string, in input) error {
	name := filepath.Base(path)
	isCompressed := strings.HasSuffix(name, ".gz") || strings.HasSuffix(name, ".zst")
	switch {
	case strings.Contains(name, ".rdb") || strings.Contains(name, ".tar") || isCompressed && s.Compression == "":
		return errors.New("it is empty, which a file of its kind never is")
	case s.options.DistrustEmptyPipe && in.modified.IsZero() && s.Compression == "":
		return errors.New("it is empty, so its writer may have failed: give an empty file if no keys are meant")
	}
	s.Format = JSONLines
	if strings.Contains(name, ".aof") {
		s.Format = AOF
	}
	s.Checksum = Absent
	s.empty = true
	s.walk = func() error { return nil }
	return nil
}

func (s *Source) openFile(path string, in input) error {
	switch head, err := in.Peek(headSize); {
	case errors.Is(err, io.EOF) && len(bytes.Trim(head, " \t\r\n\ufeff")) == 0:
		return s.openEmpty(path, in)
	case len(head) == 0:
		return &rdb.Error{Err: err}
	case backup.Is(head):
		return s.openBackup(in)
	case foreign.IsAOF(head) && s.options.Snapshot:
		return errors.New("this AOF starts with no snapshot: leave out --snapshot")
	case foreign.IsAOF(head) || isPreamble(head) && !s.options.Snapshot:
		s.openAOF(func(l *foreign.Loader) error { return l.AOF(in, in.modified) })
		return nil
	case rdb.HasHeader(head):
		s.Format = RDB
		s.walk, err = s.readRDB(in)
		return err
	case jsonl.Is(head):
		s.Format = JSONLines
		s.Checksum = Absent
		s.walk = func() error {
			return jsonl.Read(in, &s.Facts, func(k *rdb.Key, payload []byte) error { return s.visitPayload(k, "", payload, nil) })
		}
		return nil
	}
	return errors.New("it is not an RDB file, an AOF, a Cairn backup or JSON Lines with an object on each line")
}

func (s *Source) decompress(in *bufio.Reader) (*bufio.Reader, error) {
	switch head, _ := in.Peek(len(zstdMagic)); { // The next read meets the error again.
	case bytes.HasPrefix(head, gzipMagic):
		s.Compression = "gzip"
		plain, err := gzip.NewReader(in)
		return bufio.NewReader(plain), err
	case bytes.HasPrefix(head, zstdMagic):
		s.Compression = "zstd"
		plain, err := zstd.NewReader(in, zstd.WithDecoderMaxWindow(maxZstdWindow), zstd.WithDecoderConcurrency(1))
		if err == nil {
			s.closers = append(s.closers, plain.IOReadCloser().Close)
		}
		return bufio.NewReader(plain), err
	}
	return in, nil
}

// meter reports how much of a file has been read.
type meter struct {
	io.Reader
	source      *Source
	done, total int64
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.done += int64(n)
	m.source.progress(m.done, m.total)
	return n, err
}

// readRDB reads the header, and returns what walks the rest.
func (s *Source) readRDB(in io.Reader) (walk func() error, err error) {
	r, err := rdb.NewReader(in)
	if err != nil {
		return nil, err
	}
	s.prepare(&r.Value)
	s.again.ShareTemplates(&r.Value)
	s.Version = r.Version.String()
	return func() (err error) {
		for err == nil && r.NextKey(&s.Facts) {
			s.key.Key, s.key.Value, s.key.encoding = r.Key, &r.Value, r.Value.Encoding(len(r.Key.Name))
			err = s.visitKey()
		}
		s.Checksum = Absent
		if r.Checksummed {
			s.Checksum = Verified
		}
		if err = cmp.Or(r.Err(), err); err != nil {
			return err
		}
		return s.checkRest(r)
	}, nil
}

// checkRest reads on past the end of an RDB file, for the checksum of its
// compression. Servers ignore what they find there, unless it is an AOF's commands.
func (s *Source) checkRest(r *rdb.Reader) error {
	if s.options.Snapshot {
		return nil
	}
	rest := bufio.NewReader(r.Rest())
	if head, _ := rest.Peek(len("#TS:")); foreign.IsAOF(head) { // The next read meets an error again.
		return fmt.Errorf("commands follow at byte %d, though it is not marked as an AOF: --snapshot leaves them out", r.Offset())
	}
	if _, err := io.Copy(io.Discard, rest); err != nil {
		return fmt.Errorf("after byte %d: %w", r.Offset(), err)
	}
	return nil
}
