package rdb

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/iotest"
)

// sealed gives hexadecimal bytes, which end with a version, their checksum.
func sealed(t testing.TB, text string) []byte {
	t.Helper()
	b, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return seal(b)
}

func seal(b []byte) []byte { return binary.LittleEndian.AppendUint64(b[:len(b):len(b)], CRC64(0, b)) }

// describe reads the open value into one line.
func describe(d *Decoder) string {
	var out strings.Builder
	out.WriteString(d.Type().String())
	if d.Type() == String {
		out.WriteByte(' ')
	}
	for d.Next() {
		switch d.Type() {
		case String:
			out.Write(d.Member)
		case ZSet:
			fmt.Fprintf(&out, " %s=%v", d.Member, d.Score)
		case Hash:
			fmt.Fprintf(&out, " %s=%s@%d", d.Member, d.Value, d.Deadline)
		case Stream:
			fmt.Fprintf(&out, " %v%s", d.ID, d.Fields)
		default:
			fmt.Fprintf(&out, " %s", d.Member)
		}
	}
	switch d.Type() {
	case Stream:
		fmt.Fprintf(&out, " %v", d.Stream())
	case Array, PathHash:
		fmt.Fprintf(&out, " of %d", d.Len())
	case Module:
		fmt.Fprintf(&out, " %s", d.Module)
	}
	return out.String()
}

// decodeBothWays checks that a payload gives the same whole as it does byte by byte.
func decodeBothWays(t testing.TB, payload []byte) (string, error) {
	t.Helper()
	decode := func(open func(*Decoder) error) (string, error) {
		var d Decoder
		if err := open(&d); err != nil {
			return "", err
		}
		return describe(&d), d.ClosePayload()
	}
	whole, err := decode(func(d *Decoder) error { return d.OpenPayload(payload) })
	piecewise, piecewiseErr := decode(func(d *Decoder) error { return d.OpenPayloadFrom(iotest.OneByteReader(bytes.NewReader(payload))) })
	preGA := len(payload) > 0 && (payload[0] == byte(formatHashDeadlinesPreGA) || payload[0] == byte(formatHashListpackExPreGA)) && piecewiseErr != nil
	if !preGA && ((err == nil) != (piecewiseErr == nil) || err == nil && whole != piecewise) {
		t.Fatalf("%x\nwhole:    %.300q, %v\nstreamed: %.300q, %v", payload, whole, err, piecewise, piecewiseErr)
	}
	return whole, err
}

const (
	oneEntry = "01 10 00000000000000010000000000000001 1c 1c0000000a00 0101 0001 0101 816102 0001 0201 0001 0001 0101 0401 ff"
	rawID    = "00000000000000010000000000000001"
	noTime   = "0000000000000000"
)

// Those with version 14 or 80 are as Redis 8.8 and Valkey 9.1 dumped them. Those with 15 or 81 are made by hand.
var goodPayloads = map[string]string{
	"00 c2 90eefeff 0b00": "string -70000",
	"00 00 0b00":          "string ",
	"00c317405a0a6162636465666768696a61e02809007ae01200017a7a0e00":                                                          "string " + strings.Repeat("abcdefghij", 6) + strings.Repeat("z", 30),
	"120102262600000007008161020501d06002f270110104f3c0ab76ff05f4005ed0b200000000098001ff0e00":                              "list a 5 -4000 70000 -9000000 3000000000 ",
	"12 02 01 0161 02 0a 0a0000000100 816202 ff 0b00":                                                                       "list a b",
	"0a 13 130000000f000000 0300 000161 03f3 02fe80 ff 0600":                                                                "list a 2 -128",
	"0b14040000000300000090eefeff01000000030000000e00":                                                                      "set -70000 1 3",
	"111c1c0000000600816302842d696e660581610283312e350407010201ff0e00":                                                      "zset c=-Inf a=1.5 7=2",
	"03 02 0161 03312e35 0162 fe 0600":                                                                                      "zset a=1.5 b=+Inf",
	"09 09 01 0161 0102 62 0000 ff 0200":                                                                                    "hash a=b@0",
	"19 0500000000020000 2c 2c00000009008163020301f401000000000200000981610201 01f405000000000200000981620202010001ff 0e00": "hash c=3@2199023255553 a=1@2199023255557 b=2@0",
	"18 0100000000020000 02 00 0162 c002 05 0161 c001 0e00":                                                                 "hash b=2@0 a=1@2199023255557",
	"16 02 0161 c001 0500000000020000 0162 c002 ffffffffffffffff 5000":                                                      "hash a=1@2199023255557 b=2@0",
	"16 01 07 0161 0162 0c00":                                                                                               "hash a=b@7",
	"1b" + oneEntry + "01 0101 0101 0000 01 00 4064 4064 00 00 00 0e00":                                                     "stream 1-1[a 1] &{1 1-1 1-1 0-0 1 [] {100 100 [] 0 0}}",
	"0f" + oneEntry + "01 0101 01 0167 0101 00 00 0900":                                                                     "stream 1-1[a 1] &{1 1-1 1-1 0-0 1 [{[103] 1-1 1 [] [] []}] {0 0 [] 0 0}}",
	"1d 00 0c 0c0000000200 0701 816202 ff 0e 0e0000000300 0901 817802 0201 ff 0f00":                                         "hash 7=x@0 b=2@0",
	"1d 01 01 0161 0c 0c0000000200 0001 817802 ff 0f00":                                                                     "hash a=x@0",
	"1f 00 0c 0c0000000200 0701 816202 ff 0178 c002 0f00":                                                                   "hash 7=x@0 b=2@0",
	"1f 01 02 0161 0162 0178 00 0f00":                                                                                       "hash a=x@0 b=@0",
	"17 02 0170 01 0166 0176 00 02 0166 00 0167 c001 5100":                                                                  "path-hash of 2",
	"00 0161 1000":                               "string a",
	"16 01 0161 0162 ffffffffffffffff 5200":      "hash a=b@0",
	"1c 02 01 01 00 03 0178 01 03 0179 0e00":     "array of 2",
	"07 81 45e25238df912c00 0205 050161 00 0900": "module ReJSON-RL",
}

func TestPayloadsDecode(t *testing.T) {
	for text, want := range goodPayloads {
		payload := sealed(t, text)
		if got, err := decodeBothWays(t, payload); err != nil || got != want {
			t.Errorf("%s\n got %q, %v\nwant %q", text, got, err, want)
		}
		for n := range len(payload) - trailerSize {
			cut := seal(append(payload[:n:n], payload[len(payload)-trailerSize:][:2]...))
			if got, err := decodeBothWays(t, cut); err == nil {
				t.Errorf("%s cut at %d decodes as %q", text, n, got)
			}
		}
	}
}

func TestBadPayloadsAreNamed(t *testing.T) {
	group := "15" + oneEntry + "01 0101 0101 0000 01 01 0167 0101 01"
	for _, c := range []struct{ text, want string }{
		{"08 00", "unknown type 8"},
		{"21 00", "unknown type 33"},
		{"20 00 0161", "unknown hash template 0"},
		{"1f 02 00", "unknown form"},
		{"1f 01 00", "empty hash"},
		{"1d 01 01 0161 09 090000000100 0001 ff", "ends within an element"},
		{"1d 01 01 0161 0d 0d0000000300 0001 0101 0201 ff", "more values"},
		{"56 00", "unknown type 86"},
		{"00 0161 00", "bytes after the value"},
		{"00 82", "unknown encoding"},
		{"00 81 7fffffffffffffff 61", "unexpected end"},
		{"01 81 7fffffffffffffff 0161", "unexpected end"},
		{"00 c3 02 81 0000000100000000 0061", "impossible length"},
		{"00 c3 02 80 ffffffff 0061", "damaged LZF"},
		{"00 c3 04 04 0061 2001", "damaged LZF"},
		{"00 c3 04 02 0061 2000", "damaged LZF"},
		{"01 00", "empty list"},
		{"14 07 070000000000ff", "empty set"},
		{"12 01 02 07 070000000000ff", "empty list"},
		{"12 01 03 00", "unknown kind of list node"},
		{"05 01 0161 000000000000f87f", "not a number"},
		{"03 01 0161 fd", "not a number"},
		{"11 0f 0f0000000200 816102 836e616e04 ff", "not a number"},
		{"11 11 110000000400 816102 0201 816202 0101 ff", "out of order"},
		{"11 0f 0f0000000400 0901 0101 0a01 0101 ff", "out of order"},
		{"0b 0c 0200000002000000 0200 0100", "damaged intset"},
		{"0b 0c 0200000002000000 0100 0100", "damaged intset"},
		{"0b 0b 0300000001000000 010000", "damaged intset"},
		{"14 0a 0a0000000200 816102 ff", "damaged listpack"},
		{"14 0a 0b0000000100 816102 ff", "damaged listpack"},
		{"14 0a 0a0000000100 816103 ff", "damaged listpack"},
		{"14 0a 0a0000000100 856102 ff", "damaged listpack"},
		{"10 0a 0a0000000100 816102 ff", "ends within an element"},
		{"0a 10 100000000d0000000200 000161 02f3 ff", "damaged ziplist"},
		{"0a 10 100000000a0000000200 000161 03f3 ff", "damaged ziplist"},
		{"09 07 01 0161 0109 62 ff", "damaged zipmap"},
		{"18 0100000000000000 01 81ffffffffffffffff 0161 0162", "deadline out of range"},
		{"19" + noTime + "10 100000000300 816102 816202 816302 ff", "text in place of a number"},
		{"06 81 45e25238df912c00", "ReJSON-RL"},
		{"15" + oneEntry + "02 0101 0101 0000 02 00", "wrong length"},
		{"15" + oneEntry + "01 0100 0101 0000 01 00", "after its last id"},
		{"15 02" + oneEntry[2:] + oneEntry[2:], "nodes out of order"},
		{"15" + strings.Replace(oneEntry, "0401", "0501", 1), "damaged stream entry"},
		{"15" + strings.Replace(oneEntry, "0201", "0301", 1), "wrong counts"},
		{group + "01" + rawID + noTime + "01 00", "without a consumer"},
		{group + "02" + rawID + noTime + "01" + rawID + noTime + "01", "pending entries out of order"},
		{group + "00 01 0163" + noTime + noTime + "01" + rawID, "not pending"},
		{group + "00 02 0163" + noTime + noTime + "00 0163", "duplicate name"},
	} {
		_, err := decodeBothWays(t, sealed(t, c.text+"0e00"))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestTrailerIsChecked(t *testing.T) {
	flipped := sealed(t, "00 0161 0b00")
	flipped[2] ^= 1
	for _, c := range []struct {
		payload []byte
		want    error
	}{{flipped, ErrChecksum}, {sealed(t, "00 0161 0000"), ErrVersion}, {sealed(t, "00 0161 e803"), ErrVersion}} {
		var d Decoder
		piecewiseErr := errors.Join(d.OpenPayloadFrom(bytes.NewReader(c.payload)), d.ClosePayload())
		if err := d.OpenPayload(c.payload); !errors.Is(err, c.want) || !errors.Is(piecewiseErr, c.want) {
			t.Errorf("%x: got %v and %v, want %v", c.payload, err, piecewiseErr, c.want)
		}
	}
}

func TestAChecksumOfZeroIsNone(t *testing.T) {
	if got, err := decodeBothWays(t, []byte("\x00\x01a\x0f\x00\x00\x00\x00\x00\x00\x00\x00\x00")); got != "string a" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDecodingDoesNotAllocate(t *testing.T) {
	var d Decoder
	for text, want := range goodPayloads {
		if strings.HasPrefix(want, "stream") || strings.HasPrefix(want, "module") {
			continue
		}
		payload := sealed(t, text)
		if n := testing.AllocsPerRun(10, func() {
			if d.OpenPayload(payload) != nil || d.ClosePayload() != nil {
				t.Fatal(d.Err())
			}
		}); n > 0 {
			t.Errorf("%s: %v allocations", want, n)
		}
	}
}

func FuzzPayload(f *testing.F) {
	for text := range goodPayloads {
		payload := sealed(f, text)
		f.Add(payload[:len(payload)-ChecksumSize])
	}
	stream := encodeStream(fullState())
	f.Add(stream[:len(stream)-ChecksumSize])
	f.Fuzz(func(t *testing.T, body []byte) { _, _ = decodeBothWays(t, seal(body)) })
}
