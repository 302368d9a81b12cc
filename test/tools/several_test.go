package tools

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/test/harness"
)

func TestRestoreJoinsSources(t *testing.T) {
	library := func(result string) string {
		return `{"type":"function","value":"#!lua name=lib\nredis.register_function('f', function() return ` + result + ` end)"}` + "\n"
	}
	a, b, c := stringLine(0, "a", 1, ""), stringLine(0, "b", 1, ""), stringLine(1, "a", 2, "")
	first := export(t, write(t, "a.jsonl", a+library("1")))
	second := restore(t, write(t, "b.jsonl", b+library("1")))
	// Its FLUSHALL must not reach the keys of the others.
	third := write(t, "c.aof", commands("SET b old", "FLUSHALL", "SELECT 1", "SET a vv"))
	dir := newPath(t, "data")
	expectAll(t, cairn(t, "restore", first, second, third, write(t, "empty.jsonl", ""), "--to", dir), "Restored 3 keys")
	cairn(t, "diff", dir, write(t, "all.jsonl", a+b+c+library("1")))

	for words, contents := range map[string]string{
		`other: key "a" in database 0: it comes twice`: b + a,
		"other: the function library":                  library("2"),
		"not a type that Cairn serves":                 "REDIS0014\xfa\x0caof-preamble\x011\x1c\x01k\x01\x00\x00\x03\x01x" + noChecksum,
	} {
		dir := newPath(t, "data")
		refused(t, words, "restore", first, write(t, "other", contents), "--to", dir)
		if _, err := os.Stat(dir); err == nil {
			t.Errorf("%s, and yet a directory is left", words)
		}
	}
	refused(t, "--before takes only one", "restore", second, second, "--before", "2", "--to", newPath(t, "data"))
}

func TestLogOfABackup(t *testing.T) {
	node := harness.StartCairn(t)
	node.Client().Must("SET", "first", "1")
	node.Client().Must("SET", "second", "2")
	file := newPath(t, "backup.tar.zst")
	cairn(t, "backup", node.Dir, "--out", file)
	want := cairn(t, "log", node.Dir, "--key", "second")
	if got, piped := cairn(t, "log", file, "--key", "second"), runWith(t, read(t, file), "log", "-", "--key", "second").stdout; got != want || piped != want || !strings.Contains(got, "SET") {
		t.Errorf("got %q and %q, want %q", got, piped, want)
	}
	refused(t, "has no log", "log", export(t, file))
}

func TestAnEmptyDumpIsASource(t *testing.T) {
	none := write(t, "none.rdb", "REDIS0011"+noChecksum)
	for _, lines := range []string{cairn(t, "dump", none), "\n"} {
		file := write(t, "none.jsonl", lines)
		expectAll(t, cairn(t, "inspect", file), "JSON Lines")
		expectAll(t, runWith(t, lines, "analyze", "-").stdout, "0 keys")
		cairn(t, "verify", file)
		cairn(t, "diff", export(t, file), restore(t, file))
	}
	refused(t, "its writer may have failed", "restore", "-", "--to", newPath(t, "data"))
	for _, name := range []string{"dump.rdb", "monday.tar.zst", "keys.jsonl.gz"} {
		refused(t, "it is empty", "inspect", write(t, name, ""))
	}
}

func TestEachSourceIsShiftedByItsOwnAge(t *testing.T) {
	written := func(name string, age time.Duration) string {
		then := time.Now().Add(-age)
		deadline := binary.LittleEndian.AppendUint64(nil, uint64(then.Add(time.Hour).UnixMilli()))
		return write(t, name, fmt.Sprintf("REDIS0011\xfa\x05ctime\x0a%d\xfc%s\x00\x01%s\x01v", then.Unix(), deadline, name)+noChecksum)
	}
	dir := newPath(t, "data")
	expectAll(t, cairn(t, "restore", written("a", 24*time.Hour), written("b", 0), "--deadlines", "shift", "--to", dir), "Restored 2 keys", "1 of them")
	for _, name := range []string{"a", "b"} {
		var key struct {
			Deadline int64 `json:"deadline"`
		}
		harness.Check(t, json.Unmarshal([]byte(cairn(t, "dump", dir, "--match", name)), &key))
		if left := time.Until(time.UnixMilli(key.Deadline)); left < 50*time.Minute || left > 61*time.Minute {
			t.Errorf("%s has %v left, want an hour", name, left)
		}
	}
}
