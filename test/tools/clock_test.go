package tools

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/recovery"
	"github.com/cairn/cairn/test/harness"
)

const day = 24 * time.Hour

// openWithClock runs a server in this process. It expires only the keys that are asked for.
func openWithClock(t *testing.T, clock func() time.Time) (node *recovery.Node, do func(args ...string)) {
	settings, err := config.Load([]string{"--dir", newPath(t, "data"), "--enable-debug-command", "yes"})
	harness.Check(t, err)
	node, err = recovery.Open(recovery.Options{Config: settings, Manual: true, Clock: clock})
	harness.Check(t, err)
	client := node.Engine.Local()
	do = func(args ...string) {
		if reply := client.Do(args...); reply.IsError() {
			t.Fatalf("%q: %s", args, reply.Text)
		}
	}
	do("DEBUG", "SET-ACTIVE-EXPIRE", "0")
	return node, do
}

// misdatedSources returns a source of each kind that was written with the clock a day ahead.
// All have a string and a hash's field that are due at deadline.
func misdatedSources(t *testing.T, deadline int64) map[string]string {
	due := fmt.Sprint(deadline)
	tomorrow := time.Now().Add(day)
	writes := [][]string{{"SET", "string", "v"}, {"PEXPIREAT", "string", due}, {"HSET", "hash", "f", "v"}, {"HPEXPIREAT", "hash", due, "FIELDS", "1", "f"}}
	sources := map[string]string{}

	for _, setBack := range []bool{false, true} {
		var ahead atomic.Int64
		node, do := openWithClock(t, func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) })
		for _, args := range writes {
			do(args...)
		}
		ahead.Store(int64(day))
		do("SET", "ahead", "v")
		harness.Check(t, node.Snapshots.Take())
		if setBack {
			ahead.Store(0)
		}
		do("DEL", "ahead")
		harness.Check(t, node.Close())

		dir := node.Directory.Path
		backup := newPath(t, "backup.tar.zst")
		cairn(t, "backup", dir, "--out", backup)
		snapshots, err := filepath.Glob(filepath.Join(dir, "snapshots", "*"))
		harness.Check(t, err)
		sources[fmt.Sprint("directory, set back ", setBack)] = dir
		sources[fmt.Sprint("backup, set back ", setBack)] = backup
		sources["snapshot"] = snapshots[0]
	}

	var commands []byte
	for _, args := range writes {
		commands = resp.AppendRequest(commands, args...)
	}
	sources["AOF with timestamps"] = write(t, "stamped.aof", fmt.Sprintf("#TS:%d\r\n%s", tomorrow.Unix(), commands))
	sources["AOF"] = write(t, "plain.aof", string(commands))
	harness.Check(t, os.Chtimes(sources["AOF"], tomorrow, tomorrow))

	file := rdb.AppendTo(nil)
	file.BeginFile(rdb.Version12)
	file.Aux("ctime", fmt.Sprint(tomorrow.Unix()))
	file.BeginKey(&rdb.Key{Name: []byte("string"), Deadline: deadline}, &rdb.Shape{Type: rdb.String, Len: 1})
	file.Piece([]byte("v"))
	file.BeginKey(&rdb.Key{Name: []byte("hash")}, &rdb.Shape{Type: rdb.Hash, Len: 1, Earliest: deadline})
	file.Field([]byte("f"), []byte("v"), deadline)
	harness.Check(t, file.EndFile())
	sources["RDB file"] = write(t, "dump.rdb", string(file.Bytes()))
	return sources
}

func TestAClockThatRanAheadHidesNoKey(t *testing.T) {
	t.Parallel()
	deadline := time.Now().Add(time.Hour).UnixMilli()
	both := []string{fmt.Sprintf(`"deadline":%d,"value":"v"`, deadline), fmt.Sprintf(`[["f","v",%d]]`, deadline)}
	for kind, source := range misdatedSources(t, deadline) {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			expectAll(t, cairn(t, "dump", source), both...)
			expectAll(t, cairn(t, "dump", export(t, source)), both...)
			expectAll(t, cairn(t, "dump", restore(t, source)), both...)
			expectAll(t, cairn(t, "get", source, "string"), "left)")
			expectAll(t, cairn(t, "inspect", source, "--json"), `"expired": 0`)
			expectAll(t, cairn(t, "analyze", source, "--json"), `"string"`, `"hash"`)
			expectAll(t, runWith(t, "", "diff", source, write(t, "other", `{"key":"k","type":"string","value":""}`)).stdout, `- db0 "string"`)
			if strings.HasPrefix(kind, "directory") {
				repaired := newPath(t, "repaired")
				cairn(t, "repair", source, "--to", repaired)
				expectAll(t, cairn(t, "dump", repaired), both...)
			}
			if !strings.Contains(kind, "backup") && !strings.HasSuffix(kind, "true") {
				expectAll(t, runWith(t, "", "dump", source).stderr, "in the future")
			}

			dropped := newPath(t, "dropped")
			cairn(t, "restore", source, "--to", dropped, "--deadlines", "drop")
			expectAll(t, cairn(t, "dump", dropped, "--persistent"), `"key":"string"`, `[["f","v"]]`)
		})
	}
}

func TestTheLogListsWritesByTheirOwnTimeAfterAClockRanAhead(t *testing.T) {
	t.Parallel()
	var ahead atomic.Int64
	node, do := openWithClock(t, func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) })
	ahead.Store(int64(day))
	do("SET", "ahead", "v")
	ahead.Store(0)
	do("SET", "later", "v")
	harness.Check(t, node.Close())
	soon := time.Now().Add(time.Second).Format(time.RFC3339Nano)
	expectAll(t, cairn(t, "log", node.Directory.Path, "--until", soon), "SET later")
	if listed := cairn(t, "log", node.Directory.Path, "--since", soon); strings.Contains(listed, "later") {
		t.Errorf("a write is listed as one that is yet to come:\n%s", listed)
	}
}
