package rdb

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
)

// laidOut is a file, with the place of each key in it.
type laidOut struct {
	data  []byte
	spans map[string][2]int
}

func mixedFile(rng *rand.Rand, name func(int) string) laidOut {
	e := AppendTo(nil)
	e.BeginFile(Version11)
	e.Aux("ctime", "1700000000")
	file := laidOut{spans: map[string][2]int{}}
	text := func() []byte {
		b := make([]byte, rng.IntN(40))
		binary := rng.IntN(4) == 0
		for i := range b {
			b[i] = 'a' + byte(rng.IntN(26))
			if binary {
				b[i] = byte(rng.IntN(256))
			}
		}
		return b
	}
	const keys = 300
	e.Resize(0, keys, 0)
	for i := range keys {
		start := len(e.Bytes())
		k := &Key{Name: []byte(name(i)), Deadline: int64(rng.IntN(2)) * 1_800_000_000_000}
		count := uint64(1 + rng.IntN(12))
		switch of := []Type{String, String, List, Hash}[rng.IntN(4)]; of {
		case String:
			value := text()
			e.BeginKey(k, &Shape{Type: of, Len: uint64(len(value))})
			e.Piece(value)
		default:
			e.BeginKey(k, &Shape{Type: of, Len: count})
			for range count {
				if of == Hash {
					e.Member(text())
				}
				e.Member(text())
			}
		}
		file.spans[name(i)] = [2]int{start, len(e.Bytes())}
	}
	_ = e.EndFile() // There is no writer that could fail.
	file.data = e.Bytes()
	return file
}

func surveyed(data []byte) (s *Survey, keys map[string]int) {
	s = NewSurvey(data)
	keys = map[string]int{}
	s.Visit(func(r *Reader) error {
		if r.Kind == KeyRecord {
			keys[string(r.Key.Name)] = r.Key.DB
		}
		return nil
	}, nil, func(Gap) {})
	return s, keys
}

// The next record is found by its looks, so the test bounds how often that goes wrong, over fixed seeds.
func TestASurveyKeepsTheKeysThatDamageSpares(t *testing.T) {
	names := map[string]func(int) string{
		"text":   func(i int) string { return fmt.Sprint("user:", i) },
		"binary": func(i int) string { return fmt.Sprint("\xac\xed\x00\x05t\x00\x04", i) },
	}
	harms := map[string]func(*rand.Rand, []byte) int{
		"a bit": func(rng *rand.Rand, b []byte) int { b[0] ^= 1 << rng.IntN(8); return 1 },
		"zeros": func(_ *rand.Rand, b []byte) int { return copy(b, make([]byte, 512)) },
		"ones":  func(_ *rand.Rand, b []byte) int { return copy(b, bytes.Repeat([]byte{0xFF}, 512)) },
		"noise": func(rng *rand.Rand, b []byte) int {
			n, _ := rand.NewChaCha8([32]byte{byte(rng.Uint32()), byte(rng.Uint32())}).Read(b[:512])
			return n
		},
	}
	const runs = 100
	for kind, name := range names {
		for what, harm := range harms {
			lost, invented := 0, 0
			for seed := range uint64(runs) {
				rng := rand.New(rand.NewPCG(seed, 0))
				file := mixedFile(rng, name)
				from := 40 + rng.IntN(len(file.data)-600)
				to := from + harm(rng, file.data[from:])
				s, keys := surveyed(file.data)
				if len(s.Gaps) == 0 && s.Checksum != ChecksumWrong {
					t.Fatalf("seed %d: %s went unseen", seed, what)
				}
				touched := 0
				for key, span := range file.spans {
					db, kept := keys[key]
					delete(keys, key)
					switch {
					case span[0] < to && from < span[1] && !kept:
						touched++
					case (span[0] >= to || from >= span[1]) && (!kept || db != 0):
						lost++
					}
				}
				// A damaged key may come back under a damaged name.
				invented += max(len(keys)-touched, 0)
			}
			t.Logf("%s among %s names: %d sound keys lost and %d invented in %d files", what, kind, lost, invented, runs)
			if lost > runs/25 || invented > 0 {
				t.Errorf("%s among %s names loses or invents too much", what, kind)
			}
		}
	}
}

// fileAround has a hundred strings in each of two databases, and a key with the given type and value among the first.
func fileAround(of Type, elements ...string) (data []byte, at int) {
	e := AppendTo(nil)
	e.BeginFile(Version11)
	for _, db := range []int{0, 3} {
		e.Resize(db, uint64(101-db/3), 0)
		for i := range 100 {
			if db == 0 && i == 50 {
				at = len(e.Bytes())
				writeOdd(&e, of, elements)
			}
			e.BeginKey(&Key{DB: db, Name: fmt.Append(nil, "user:", db, ":", i)}, &Shape{Type: String, Len: 1})
			e.Piece([]byte("v"))
		}
	}
	_ = e.EndFile() // There is no writer that could fail.
	return e.Bytes(), at
}

func writeOdd(e *Encoder, of Type, elements []string) {
	key := &Key{Name: []byte("user:odd")}
	if of == String {
		e.BeginKey(key, &Shape{Type: of, Len: uint64(len(elements[0]))})
		e.Piece([]byte(elements[0]))
		return
	}
	e.BeginKey(key, &Shape{Type: of, Len: uint64(len(elements) / 2)})
	for _, element := range elements {
		e.Member([]byte(element))
	}
}

// expectOnlyUsers checks that a survey finds so many of fileAround's strings, in their databases, and nothing that was never a key.
func expectOnlyUsers(t *testing.T, what string, data []byte, want int) {
	t.Helper()
	_, keys := surveyed(data)
	delete(keys, "user:odd")
	for name, db := range keys {
		if !strings.HasPrefix(name, fmt.Sprint("user:", db, ":")) {
			t.Fatalf("%s: %q is found in database %d", what, name, db)
		}
	}
	if len(keys) != want {
		t.Fatalf("%s: %d keys are found, want %d", what, len(keys), want)
	}
}

func TestTheLastFieldOfADamagedHashIsNoKey(t *testing.T) {
	var elements []string
	for i := range 600 {
		elements = append(elements, fmt.Sprint("item:", i), []string{"", "text", ""}[i%3])
	}
	elements = append(elements, "the last field", "its value")
	for offset := 100; offset < 4000; offset += 97 {
		data, at := fileAround(Hash, elements...)
		clear(data[at+offset:][:512])
		expectOnlyUsers(t, fmt.Sprint("zeros at ", offset), data, 200)
	}
}

func TestADamagedBitmapHoldsNoKeys(t *testing.T) {
	for seed := range uint64(10) {
		rng := rand.New(rand.NewPCG(seed, 0))
		bitmap := make([]byte, 100_000)
		for i := range bitmap {
			bitmap[i] = 1 << rng.IntN(14)
		}
		data, at := fileAround(String, string(bitmap))
		data[at] = 0x60
		expectOnlyUsers(t, fmt.Sprint("seed ", seed), data, 200)
	}
}

func TestNoiseBeforeAnyNameIsKnownHoldsNoKeys(t *testing.T) {
	for seed := range byte(2) {
		noise := make([]byte, 1<<20)
		_, _ = rand.NewChaCha8([32]byte{seed}).Read(noise) // It never fails.
		data, at := fileAround(String, string(noise))
		clear(data[HeaderSize : at+100])
		expectOnlyUsers(t, fmt.Sprint("seed ", seed), data, 150)
	}
}

func TestAFileInAValueHoldsNoKeys(t *testing.T) {
	inner := mixedFile(rand.New(rand.NewPCG(1, 0)), func(i int) string { return fmt.Sprint("inner:", i) }).data
	data, at := fileAround(String, string(inner))
	expectOnlyUsers(t, "cut short", data[:at+len(inner)/2], 50)
	data[at] = 0x60
	expectOnlyUsers(t, "a damaged type", data, 200)
}

func TestASurveyNoticesAHiddenChangeOfDatabase(t *testing.T) {
	e := AppendTo(nil)
	e.BeginFile(Version11)
	var change int
	for db := range 2 {
		change = len(e.Bytes())
		e.Resize(db, 50, 0)
		for i := range 50 {
			e.BeginKey(&Key{DB: db, Name: fmt.Append(nil, "key:", db, ":", i)}, &Shape{Type: String, Len: 1})
			e.Piece([]byte("v"))
		}
	}
	_ = e.EndFile() // There is no writer that could fail.
	clear(e.Bytes()[change-20 : change+20])
	if _, keys := surveyed(e.Bytes()); keys["key:0:40"] != 0 || keys["key:1:3"] != 1 || keys["key:1:49"] != 1 {
		t.Errorf("got %v", keys)
	}
}

func TestFalseLengthsDoNotMakeASurveyCopyTheFile(t *testing.T) {
	const size = 16 << 20
	e := AppendTo(nil)
	e.BeginFile(Version11)
	e.Piece(bytes.Repeat([]byte("\x00\x80\x7f\xff\xff\xff"), 20)) // Each reads as a key with a name of 2 GiB.
	for i, length := range []int{1, 1, size} {
		e.BeginKey(&Key{Name: fmt.Append(nil, "sound:", i)}, &Shape{Type: String, Len: uint64(length)})
		e.Piece(make([]byte, length))
	}
	_ = e.EndFile() // There is no writer that could fail.
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	keys := NewSurvey(e.Bytes()).Keys
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; keys != 3 || allocated > size/4 {
		t.Errorf("it has found %d keys, and allocated %d bytes", keys, allocated)
	}
}

func FuzzSurvey(f *testing.F) {
	f.Add(sampleFile(Version14))
	f.Add(sampleFile(Valkey80))
	f.Add([]byte("REDIS0015\xf2\x00\x01\x01a\x20\x01k\x00\x01v\xff\x00\x00\x00\x00\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, _ := surveyed(data)
		at := int64(0)
		for _, gap := range s.Gaps {
			if gap.From < at || gap.To < gap.From || gap.To > int64(len(data)) {
				t.Fatalf("gaps %+v in %d bytes", s.Gaps, len(data))
			}
			at = gap.To
		}
	})
}
