package rdb

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// records reads a file into one line for each record.
func records(src io.Reader) ([]string, *Reader, error) {
	r, err := NewReader(src)
	if err != nil {
		return nil, nil, err
	}
	var lines []string
	for r.Next() {
		switch k := r.Key; r.Kind {
		case KeyRecord:
			lines = append(lines, fmt.Sprintf("%d %s @%d idle %d/%v freq %d/%v meta %v: %s", k.DB, k.Name, k.Deadline,
				k.IdleSeconds, k.HasIdle, k.Frequency, k.HasFrequency, k.HasMetadata, describe(&r.Value)))
		case AuxRecord:
			lines = append(lines, fmt.Sprintf("aux %s=%s", r.Name, r.Text))
		case FunctionRecord:
			lines = append(lines, fmt.Sprintf("function %s", r.Text))
		case ResizeRecord:
			lines = append(lines, fmt.Sprintf("resize %d to %d", k.DB, r.Count))
		case ModuleAuxRecord, SlotImportRecord:
			lines = append(lines, "skipped "+r.Name)
		}
	}
	return lines, r, r.Err()
}

func sampleFile(v Version) []byte {
	e := AppendTo(nil)
	e.BeginFile(v)
	e.Aux("ctime", "5")
	e.Function([]byte("code"))
	e.Resize(3, 2, 1)
	e.BeginKey(&Key{DB: 3, Name: []byte("first"), Deadline: 9, IdleSeconds: 70, HasIdle: true}, &Shape{Type: String, Len: 1})
	e.Piece([]byte("v"))
	e.Piece([]byte{opSlotInfo, 1, 2, 3})
	if v == Valkey80 {
		e.Piece([]byte{opDialect, 3, 'j', 'o', 'b', 1, 0, 9})
	} else {
		e.Piece([]byte{opDialect, 1, 'm', 'e', 't', 'a', byte(UnsignedItem), 5, moduleEnd})
	}
	e.BeginKey(&Key{DB: 3, Name: []byte("second"), Frequency: 4, HasFrequency: true}, &Shape{Type: Hash, Len: 2, Earliest: 7})
	e.Field([]byte("a"), []byte("1"), 8)
	e.Field([]byte("b"), []byte("2"), 0)
	_ = e.EndFile() // There is no writer that could fail.
	return e.Bytes()
}

func TestBothDialectsRoundTrip(t *testing.T) {
	start := []string{"aux ctime=5", "function code", "resize 3 to 2", "3 first @9 idle 70/true freq 0/false meta false: string v"}
	for v, end := range map[Version][]string{
		Version14: {"3 second @0 idle 0/false freq 4/true meta true: hash a=1@8 b=2@0"},
		Valkey80:  {"skipped job", "3 second @0 idle 0/false freq 4/true meta false: hash a=1@8 b=2@0"},
	} {
		got, r, err := records(bytes.NewReader(append(sampleFile(v), "*1\r\n"...)))
		if want := slices.Concat(start, end); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%v: got %q, %v\nwant %q", v, got, err, want)
		}
		if rest, _ := io.ReadAll(r.Rest()); r.Version != v || !r.Checksummed || string(rest) != "*1\r\n" {
			t.Errorf("%v: version %v, checksummed %v, rest %q", v, r.Version, r.Checksummed, rest)
		}
	}
}

func TestDamageIsLocated(t *testing.T) {
	file := sampleFile(Version14)
	for n := range file {
		var located *Error
		if _, _, err := records(bytes.NewReader(file[:n])); !errors.As(err, &located) || !errors.Is(err, ErrTruncated) || located.Offset != int64(n) {
			t.Fatalf("cut at %d: %v", n, err)
		}
		for bit := range 8 {
			damaged := slices.Clone(file)
			damaged[n] ^= 1 << bit
			// Versions before 5 have no checksum.
			if _, r, err := records(bytes.NewReader(damaged)); err == nil && r.Version >= 5 {
				t.Fatalf("bit %d of byte %d went unnoticed", bit, n)
			}
		}
	}
	_, _, err := records(bytes.NewReader(file[:len(file)-11]))
	if want := `in key "second"; the last good key is "first"`; !strings.HasSuffix(err.Error(), want) {
		t.Errorf("got %q, want %q", err, want)
	}
}

func TestHeaders(t *testing.T) {
	for header, want := range map[string]error{
		"REDIS0015": nil, "REDIS0016": nil, "REDIS0000": ErrVersion, "REDIS0080": ErrVersion, "VALKEY081": nil, "VALKEY082": nil,
		"VALKEY011": ErrVersion, "REDIS+011": ErrVersion, "hello, world": ErrFormat, "REDIS0001": nil,
	} {
		if _, err := NewReader(strings.NewReader(header)); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", header, err, want)
		}
	}
}

func TestAFileMayHaveNoChecksum(t *testing.T) {
	file := sampleFile(Version14)
	clear(file[len(file)-ChecksumSize:])
	if _, r, err := records(bytes.NewReader(file)); err != nil || r.Checksummed {
		t.Fatalf("error %v, checksummed %v", err, r.Checksummed)
	}
}

func TestTeeGetsEachValue(t *testing.T) {
	r, err := NewReader(iotest.OneByteReader(bytes.NewReader(sampleFile(Valkey80))))
	if err != nil {
		t.Fatal(err)
	}
	var raw bytes.Buffer
	r.Value.Tee = &raw
	for r.Next() {
		if r.Kind != KeyRecord {
			continue
		}
		var again Decoder
		want := describe(&r.Value)
		size := int64(raw.Len())
		if err := again.OpenValue(r.Value.Format, &raw); err != nil || describe(&again) != want || size != r.Value.Size() {
			t.Errorf("%s: %v, or another value or size", want, err)
		}
	}
}

func TestPublicSamplesDecode(t *testing.T) {
	paths, _ := filepath.Glob("../../shared/rdb-samples/*.rdb")
	if len(paths) == 0 {
		t.Skip("../shared/rdb-samples is missing")
	}
	for _, path := range paths {
		file, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		whole, _, err := records(bytes.NewReader(file))
		if piecemeal, _, _ := records(iotest.OneByteReader(bytes.NewReader(file))); err != nil || !slices.Equal(whole, piecemeal) {
			t.Errorf("%s: %v, or it reads otherwise byte by byte", path, err)
		}
	}
}

func FuzzFile(f *testing.F) {
	f.Add(sampleFile(Version14))
	f.Add(sampleFile(Valkey80))
	f.Fuzz(func(t *testing.T, file []byte) {
		var located *Error
		if _, _, err := records(bytes.NewReader(file)); err != nil && (!errors.As(err, &located) || located.Offset > int64(len(file))) {
			t.Fatalf("error without a true offset: %v", err)
		}
	})
}
