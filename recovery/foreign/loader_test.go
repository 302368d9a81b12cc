package foreign

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/value/codec"
	"github.com/cairn/cairn/engine/value/str"
	"github.com/cairn/cairn/rdb"
)

func emptyLoader(t testing.TB) *Loader {
	e := engine.New(engine.Options{Config: config.Default(), Commands: command.Table(), RandomSeed: 1})
	t.Cleanup(e.Close)
	return &Loader{Engine: e, Facts: new(rdb.Facts)}
}

// fileThatClaims has so many keys, whatever it says of them.
func fileThatClaims(claimed uint64, keys int) []byte {
	file := rdb.AppendTo(nil)
	file.BeginFile(rdb.Version11)
	file.Resize(0, claimed, 0)
	for i := range keys {
		name := fmt.Append(nil, "key:", i)
		v := str.MakeText(name)
		shape := codec.ShapeOf(&v)
		file.BeginKey(&rdb.Key{Name: name}, &shape)
		codec.Encode(&file, &v)
	}
	_ = file.EndFile() // there is no writer that could fail
	return file.Bytes()
}

func TestMemoryFollowsTheKeysThatArrive(t *testing.T) {
	const keys = 40_000
	memoryAfter := func(in io.Reader, whole bool) int64 {
		l := emptyLoader(t)
		if _, err := l.RDB(in); (err == nil) != whole || whole && l.Engine.Space().Usage().Keys != keys {
			t.Fatalf("loaded %d keys: %v", l.Engine.Space().Usage().Keys, err)
		}
		return l.Engine.Space().Usage().Bytes
	}
	honest := memoryAfter(bytes.NewReader(fileThatClaims(keys, keys)), true)
	for _, claimed := range []uint64{0, 10, 3 * keys, 1 << 25, math.MaxUint64} {
		file := fileThatClaims(claimed, keys)
		if used := memoryAfter(bytes.NewReader(file), true); used > honest*5/4 {
			t.Errorf("a claim of %d keys leaves %d bytes in use, and the truth %d", claimed, used, honest)
		}
		cut := io.MultiReader(bytes.NewReader(file[:len(file)-20]), iotest.ErrReader(io.ErrClosedPipe))
		if used := memoryAfter(cut, false); used > 4*honest {
			t.Errorf("a claim of %d keys takes %d bytes on the way, and the truth %d", claimed, used, honest)
		}
	}
}

func TestAnAOFDoesNothingOutsideTheData(t *testing.T) {
	// Port 0 can reach nobody.
	const migrate = "('MIGRATE','127.0.0.1',0,'k',0,1)"
	for line, phrase := range map[string]string{
		"MIGRATE 127.0.0.1 0 k 0 1":            "no place in an AOF",
		"CONFIG SET maxmemory 1":               "no place in an AOF",
		"SHUTDOWN":                             "no place in an AOF",
		"EVAL redis.call" + migrate + " 0":     "its script calls migrate",
		"EVAL redis.pcall" + migrate + " 0":    "its script calls migrate",
		"EVAL redis.call('SLOWLOG','RESET') 0": "its script calls slowlog|reset",
	} {
		file := resp.AppendRequest(resp.AppendRequest(nil, "SET", "k", "v"), strings.Fields(line)...)
		if err := emptyLoader(t).AOF(bytes.NewReader(file), time.Time{}); !strings.Contains(fmt.Sprint(err), phrase) {
			t.Errorf("%s: %v", line, err)
		}
	}
}
