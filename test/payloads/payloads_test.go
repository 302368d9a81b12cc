package payloads

import (
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/test/replies"
)

// copyAll moves the keys of database 0 by DUMP and RESTORE, and returns the encodings that they arrive in.
func copyAll(t *testing.T, from, to *harness.Client) map[string]string {
	t.Helper()
	encodings := map[string]string{}
	for _, key := range replies.Strings(from.Must("KEYS", "*")) {
		deadline := strconv.FormatInt(max(0, from.Must("PEXPIRETIME", key).Int), 10)
		to.Must("RESTORE", key, deadline, string(from.Must("DUMP", key).Text), "ABSTTL", "REPLACE")
		encodings[key] = string(to.Must("OBJECT", "ENCODING", key).Text)
	}
	return encodings
}

func TestPayloadsPassBothWays(t *testing.T) {
	for _, peer := range []harness.Peer{harness.Redis72, harness.Redis74, harness.Redis88, harness.Valkey} {
		t.Run(string(peer), func(t *testing.T) {
			t.Parallel()
			origin := peer.Start(t).Client()
			cairn := harness.StartCairn(t, "--appendfsync", "no").Client()
			// Field deadlines come back in Redis's dialect, which Valkey does not read.
			home := map[bool]harness.Peer{true: harness.Redis88, false: peer}[peer == harness.Valkey]
			back := home.Start(t, "--sanitize-dump-payload", "yes").Client()
			origin.FillVariety(peer)
			origin.Must("SELECT", "5")
			origin.Must("FLUSHDB")
			want := origin.Contents()

			inCairn := copyAll(t, origin, cairn)
			inPeer := copyAll(t, cairn, back)
			diff := want.Diff(back.Contents(), 0)
			if peer != harness.Redis72 { // It cannot list its fields' deadlines.
				diff += want.Diff(cairn.Contents(), 0)
			}
			if diff != "" {
				t.Fatal(diff)
			}
			if peer != harness.Redis88 {
				return
			}
			for key, encoding := range copyAll(t, origin, back) {
				if inCairn[key] != encoding || inPeer[key] != encoding {
					t.Errorf("%q is %s in Cairn and %s when it is back, not %s", key, inCairn[key], inPeer[key], encoding)
				}
			}
		})
	}
}

func TestStreamPayloadsPassBothWays(t *testing.T) {
	for _, peer := range []harness.Peer{harness.Redis88, harness.Valkey} {
		origin := peer.Start(t).Client()
		cairn := harness.StartCairn(t, "--appendfsync", "no").Client()
		back := peer.Start(t, "--sanitize-dump-payload", "yes").Client()
		origin.FillStreams(peer)
		copyAll(t, origin, cairn)
		copyAll(t, cairn, back)
		if diff := origin.Contents().Diff(back.Contents(), 0); diff != "" {
			t.Errorf("%s: %s", peer, diff)
		}
	}
}

func TestValkeyTakesCairnsPayloads(t *testing.T) {
	cairn := harness.StartCairn(t, "--appendfsync", "no").Client()
	valkey := harness.Valkey.Start(t).Client()
	cairn.FillVariety(harness.Redis72)
	cairn.Must("SELECT", "5")
	cairn.Must("FLUSHDB")
	want := cairn.Contents()
	copyAll(t, cairn, valkey)
	if diff := want.Diff(valkey.Contents(), 0); diff != "" {
		t.Fatal(diff)
	}
}

func sealed(t *testing.T, text string) string {
	t.Helper()
	body, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	harness.Check(t, err)
	return string(binary.LittleEndian.AppendUint64(body, rdb.CRC64(0, body)))
}

func TestRestoreRefusesBadPayloads(t *testing.T) {
	c := harness.StartCairn(t).Client()
	c.Expect("+OK", "RESTORE", "k", "0", sealed(t, "02 02 0161 0162 0b00"))
	for name, text := range map[string]string{
		"duplicate in a set":            "02 02 0161 0161",
		"integer twice, spelt two ways": "02 02 0131 c001",
		"duplicate in a listpack":       "14 0d 0d0000000200 816102 816102 ff",
		"duplicate field":               "04 02 0161 0162 0161 0163",
		"duplicate field with deadline": "18 0100000000020000 02 01 0161 0162 00 0161 0163",
		"member with two scores":        "05 02 0161 000000000000f03f 0161 0000000000000040",
		"intset out of order":           "0b 0c 0200000002000000 0200 0100",
		"sorted set out of order":       "11 11 110000000400 816102 0201 816202 0101 ff",
		"count too high":                "01 03 0161 0162",
		"count too low":                 "01 01 0161 0162",
		"absurd count":                  "04 81 7fffffffffffffff 0161 0162",
		"absurd length":                 "00 81 7fffffffffffffff 61",
		"absurd inflated length":        "00 c3 02 80 ffffffff 0061",
		"listpack entry past its end":   "14 0a 0a0000000100 856102 ff",
		"field without a value":         "10 0a 0a0000000100 816102 ff",
		"NaN":                           "05 01 0161 000000000000f87f",
		"NaN as text":                   "11 0f 0f0000000200 816102 836e616e04 ff",
		"empty list":                    "01 00",
		"empty set":                     "0b 08 0200000000000000",
		"empty sorted set":              "05 00",
		"empty hash":                    "10 07 070000000000ff",
		"unknown type":                  "3f 00",
		"array":                         "1c 01 00 00 03 0178",
	} {
		if reply := c.Do("RESTORE", "k", "0", sealed(t, text+"0e00"), "REPLACE"); string(reply.Text) != "ERR Bad data format" {
			t.Errorf("%s: %v", name, reply)
		}
	}
	for _, payload := range []string{"", sealed(t, "00 0161 ffff"), "\x00\x01b" + sealed(t, "00 0161 0b00")[3:]} {
		c.Expect("-ERR DUMP payload version or checksum are wrong", "RESTORE", "k", "0", payload, "REPLACE")
	}
	c.Expect(":2", "SCARD", "k")
}
