package source

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/recovery/foreign"
	"github.com/cairn/cairn/tools/backup"
	"github.com/cairn/cairn/tools/jsonl"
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
	if path == Stdin {
		return s.openFile(os.Stdin)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return s.openDirectory(path)
	}
	if strings.HasSuffix(path, foreign.ManifestSuffix) {
		files, err := foreign.ReadManifest(disk.OS, path)
		if err != nil {
			return err
		}
		return s.openRedisFiles(files)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, file.Close)
	return s.openFile(file)
}

func (s *Source) openFile(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	in, err := s.decompress(bufio.NewReader(&meter{Reader: file, source: s, total: info.Size()}))
	if err != nil {
		return err
	}
	switch head, err := in.Peek(headSize); {
	case len(head) == 0 && errors.Is(err, io.EOF):
		return errors.New("it is empty")
	case len(head) == 0:
		return &rdb.Error{Err: err}
	case backup.Is(head):
		return s.openBackup(in)
	case foreign.IsAOF(head) && s.options.Snapshot:
		return errors.New("this AOF starts with no snapshot: leave out --snapshot")
	case foreign.IsAOF(head) || isPreamble(head) && !s.options.Snapshot:
		s.openAOF(func(l *foreign.Loader) error { return l.AOF(in, modified(info)) })
		return nil
	case rdb.HasHeader(head):
		return s.openRDB(in)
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

func (s *Source) openRDB(in io.Reader) error {
	r, err := rdb.NewReader(in)
	if err != nil {
		return err
	}
	s.prepare(&r.Value)
	s.Format, s.Version = RDB, r.Version.String()
	s.walk = func() (err error) {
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
	}
	return nil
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
