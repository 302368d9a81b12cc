package tools

import (
	"testing"

	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/test/harness"
)

func TestDuplicatesInJSONLinesReachNoOutput(t *testing.T) {
	t.Parallel()
	const key = `{"key":"k","type":"string","value":"v"}` + "\n"
	for lines, complaint := range map[string]string{
		key + `{"db":1,` + key[1:] + key:                          "line 3: its key comes twice, first in line 1",
		`{"key":"k","type":"set","value":["a","b","a"]}`:          `"a" comes twice`,
		`{"key":"k","type":"zset","value":[["a",1],["a",2]]}`:     `"a" comes twice`,
		`{"key":"k","type":"hash","value":[["a","1"],["a","2"]]}`: `"a" comes twice`,
	} {
		source := write(t, "keys.jsonl", lines)
		refused(t, complaint, "export", source, "--out", newPath(t, "out.rdb"))
		refused(t, complaint, "diff", source, source)
	}

	const library = `{"type":"function","value":"#!lua name=lib\nredis.register_function('f', function() return 1 end)"}` + "\n"
	loaded(t, harness.Redis88, export(t, write(t, "shards.jsonl", library+key+library))).Expect(":1", "FCALL", "f", "0")
}

func TestVerifyWithReplayFindsWhatOnlyLoadingShows(t *testing.T) {
	t.Parallel()
	fileOf := func(names ...string) string {
		file := rdb.AppendTo(nil)
		file.BeginFile(rdb.Version11)
		for _, name := range names {
			file.BeginKey(&rdb.Key{Name: []byte(name)}, &rdb.Shape{Type: rdb.String})
		}
		harness.Check(t, file.EndFile())
		return write(t, "dump.rdb", string(file.Bytes()))
	}
	expectAll(t, cairn(t, "verify", fileOf("a", "b"), "--replay"), "is sound", "2 keys")
	expectAll(t, runWith(t, "", "verify", fileOf("a", "a"), "--replay").stdout, "comes twice", "cannot be read")
}
