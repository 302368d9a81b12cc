package tools

import (
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/cairn/cairn/test/harness"
)

func compressed(t *testing.T, plain string) map[string]string {
	t.Helper()
	var gzipped, zstded bytes.Buffer
	zstdWriter, err := zstd.NewWriter(&zstded)
	harness.Check(t, err)
	for _, w := range []io.WriteCloser{gzip.NewWriter(&gzipped), zstdWriter} {
		_, err := io.WriteString(w, plain)
		harness.Check(t, err)
		harness.Check(t, w.Close())
	}
	return map[string]string{"gzip": gzipped.String(), "zstd": zstded.String()}
}

func TestFilesMayBeCompressedPipedOrDamaged(t *testing.T) {
	t.Parallel()
	node := harness.Redis88.Start(t)
	node.Client().FillVariety(harness.Redis88)
	file := save(t, node)
	plain := read(t, file)
	expectAll(t, cairn(t, "inspect", node.Dir), "RDB file, REDIS0014", "Redis 8.8.0", "verified")
	for name, contents := range compressed(t, plain) {
		cairn(t, "diff", file, write(t, "no-telling-name", contents))
		expectAll(t, runWith(t, contents, "inspect", "-").stdout, name, "verified")
		refused(t, "at byte", "inspect", write(t, "cut", contents[:len(contents)/2]))
	}
	for words, contents := range map[string]string{
		"unexpected end of data; the last good key is": plain[:len(plain)-3],
		"wrong checksum":                  strings.Replace(plain, "empty name", "empty game", 1),
		`unknown RDB version "REDIS0x15"`: "REDIS0x15" + plain[9:],
		"it is empty":                     "",
		"not an RDB file":                 "name,value\n",
	} {
		bad := write(t, "bad.rdb", contents)
		for _, args := range [][]string{
			{"inspect", bad}, {"get", bad, "int"}, {"dump", bad}, {"diff", file, bad},
			{"export", bad, "--out", newPath(t, "out")}, {"restore", bad, "--to", newPath(t, "data")},
		} {
			refused(t, words, args...)
		}
	}
}

// withAOF returns a stopped peer whose AOF has a base and commands after it, and a file of what it held.
func withAOF(t *testing.T, peer harness.Peer, preamble string) (node *harness.Node, file string) {
	t.Helper()
	node = peer.Start(t, "--appendonly", "yes", "--aof-use-rdb-preamble", preamble)
	c := node.Client()
	c.FillVariety(peer)
	c.Must("BGREWRITEAOF")
	harness.Check(t, c.AwaitInfo("persistence", "aof_rewrite_in_progress", 0))
	for _, command := range []string{
		"FLUSHDB", "MULTI", "INCR counter", "SELECT 2", "RPUSH queue a b", "EXEC", "SET lease v EX 100000", "INCRBYFLOAT f 0.1", "SELECT 0",
	} {
		c.Must(strings.Fields(command)...)
	}
	c.FillVariety(peer)
	c.Must("SPOP", "set:big", "10")
	c.Must("EVAL", "redis.call('INCR', 'counter'); redis.call('DEL', 'raw')", "0")
	file = save(t, node)
	harness.Check(t, node.Stop())
	harness.Check(t, os.Remove(filepath.Join(node.Dir, "dump.rdb")))
	return node, file
}

func TestEveryFormOfAOFIsReplayed(t *testing.T) {
	for _, peer := range harness.Peers {
		for _, preamble := range []string{"yes", "no"} {
			t.Run(string(peer)+"/preamble "+preamble, func(t *testing.T) {
				t.Parallel()
				node, file := withAOF(t, peer, preamble)
				own := filepath.Join(node.Dir, map[bool]string{true: "appendonly.aof", false: "appendonlydir"}[peer == harness.Redis62])
				// Redis 6.2 reads the clock again for the deadline that it logs.
				flags := map[bool][]string{true: {"--ignore-deadlines"}}[peer == harness.Redis62]
				for _, source := range []string{node.Dir, own, restore(t, own)} {
					cairn(t, append([]string{"diff", file, source}, flags...)...)
				}
				expectAll(t, cairn(t, "inspect", own), "Redis AOF")
				if preamble == "yes" {
					cairn(t, "get", own, "raw", "--snapshot")
					refused(t, "has no key", "get", own, "raw")
				}
			})
		}
	}
}

// Redis logs these commands otherwise than Cairn does.
func TestRedisLogsSketchesAndIdempotentMessagesItsOwnWay(t *testing.T) {
	t.Parallel()
	node := harness.Redis88.Start(t, "--appendonly", "yes", "--stream-idmp-maxsize", "1")
	c := node.Client()
	c.FillStreams(harness.Redis88)
	for _, message := range []string{"forgotten", "other", "forgotten"} {
		c.Must("XADD", "again", "IDMPAUTO", "producer", "*", "f", message)
	}
	c.Must("EVAL", "for i = 1, 3000 do redis.call('PFADD', 'dense', i) end", "0")
	c.Must("PFMERGE", "merged", "dense")
	c.Expect(":3", "XLEN", "again")
	file := save(t, node)
	harness.Check(t, node.Stop())
	cairn(t, "diff", file, filepath.Join(node.Dir, "appendonlydir"))
}

func TestTheLastGoodKeyOfAnAOFIsAKey(t *testing.T) {
	t.Parallel()
	const commands = "*4\r\n$5\r\nBITOP\r\n$3\r\nNOT\r\n$1\r\na\r\n$1\r\nb\r\n*2\r\n$8\r\nFUNCTION\r\n$5\r\nFLUSH\r\n"
	refused(t, `the last good key is "a"`, "inspect", write(t, "appendonly.aof", commands+"*3"))
}

func filesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	harness.Check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = read(t, path)
		}
		return err
	}))
	return files
}

func serve(t *testing.T, dir string, directives ...string) (*harness.Node, error) {
	t.Helper()
	node := harness.NewCairn(t, directives...)
	node.Dir = dir
	return node, node.Start()
}

func TestServeTakesOverRedisFilesOnce(t *testing.T) {
	t.Parallel()
	redis, file := withAOF(t, harness.Redis88, "yes")
	want := loaded(t, harness.Redis88, file).Contents()
	for _, dir := range []string{redis.Dir, filepath.Dir(file)} {
		originals := filesIn(t, dir)
		node, err := serve(t, dir)
		harness.Check(t, err)
		if diff := want.Diff(node.Client().Contents(), 0); diff != "" {
			t.Fatal(diff)
		}
		node.Client().Expect(":3", "INCR", "counter")
		node.Crash()
		node.Client().Expect(`"3"`, "GET", "counter")
		for path, contents := range originals {
			if read(t, filepath.Join(dir, "redis-originals", strings.TrimPrefix(path, dir))) != contents {
				t.Errorf("%s has changed", path)
			}
		}
	}
}

func TestTakeoverLeavesOutOnlyAnUnfinishedWrite(t *testing.T) {
	t.Parallel()
	set := func(key string) string { return "*3\r\n$3\r\nSET\r\n$1\r\n" + key + "\r\n$1\r\nv\r\n" }
	for _, tail := range []string{set("b")[:20], "*1\r\n$5\r\nMULTI\r\n" + set("b")} {
		file := write(t, "appendonly.aof", set("a")+tail)
		refused(t, `at byte 27: the AOF ends within a command or a transaction; the last good key is "a"`, "inspect", file)
		node, err := serve(t, filepath.Dir(file))
		harness.Check(t, err)
		node.Client().Expect(`["a"]`, "KEYS", "*")
		expectAll(t, node.Output(), "the end of the AOF is left out")
	}
	for _, bad := range []struct{ name, contents, words string }{
		{"appendonly.aof", set("a") + "junk" + set("b"), "at byte 27"},
		{"appendonly.aof", set("a") + "*1\r\n$6\r\nNOSUCH\r\n", "NOSUCH"},
		{"appendonly.aof", "*2\r\n$6\r\nSELECT\r\n$2\r\n16\r\n", "raise `databases`"},
		{"dump.rdb", "REDIS0011\x00\x01k\x01v", "unexpected end"},
		{"dump.rdb", "REDIS0004\x00\x01k\x01v\x00\x01k\x01w\xff", `key "k"`},
		{"dump.rdb", "REDIS0014\x1c\x01k\x01\x00\x00\x03\x01x\xff\x00\x00\x00\x00\x00\x00\x00\x00", "--drop-unsupported"},
		{"6379.rdb", "REDIS0004\xff", "dbfilename"},
	} {
		dir := filepath.Dir(write(t, bad.name, bad.contents))
		for range 2 {
			if _, err := serve(t, dir); err == nil || !strings.Contains(err.Error(), bad.words) {
				t.Errorf("%q: got %v, want a refusal with %q", bad.contents, err, bad.words)
			}
		}
	}
}

func TestCairnsOwnFilesAreSources(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t, "--appendfsync", "no")
	c := node.Client()
	c.Must("SET", "k", "old")
	refused(t, "no snapshot yet", "inspect", node.Dir, "--snapshot")
	c.FillVariety(harness.Redis88)
	c.Must("SAVE")
	c.Must("SET", "k", "new")
	snapshots, _ := filepath.Glob(filepath.Join(node.Dir, "snapshots", "*"))
	newest := snapshots[len(snapshots)-1]
	backup := newPath(t, "backup.tar.zst")
	cairn(t, "backup", node.Dir, "--out", backup)

	for _, source := range []string{node.Dir, backup} {
		expectAll(t, cairn(t, "get", source, "k"), `"new"`)
		expectAll(t, cairn(t, "get", source, "k", "--snapshot"), `"old"`)
		expectAll(t, cairn(t, "inspect", source), filepath.Base(newest), "log segment", "History reaches back")
		if diff := c.Contents().Diff(loaded(t, harness.Redis88, export(t, source)).Contents(), 0); diff != "" {
			t.Error(diff)
		}
	}
	expectAll(t, runWith(t, "", "diff", newest, node.Dir).stdout, `~ db0 "k" string`, "0 added, 0 removed, 1 changed")
	refused(t, "has no key", "get", newest, "missing")
	for _, key := range []string{"", "int", "embedded", "raw", "huge", "list:small", "list:big", "set:ints", "set:small", "zset:small", "timed:small", "timed:big"} {
		for _, source := range []string{newest, node.Dir} {
			expectAll(t, cairn(t, "get", source, key, "--json"), `"encoding":"`+string(c.Must("OBJECT", "ENCODING", key).Text)+`"`)
		}
	}
}
