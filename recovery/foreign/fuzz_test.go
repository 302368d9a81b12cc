package foreign

import (
	"bytes"
	"fmt"
	"path/filepath"
	"testing"
	"testing/iotest"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/rdb"
)

func FuzzAOF(f *testing.F) {
	seed := []byte("#TS:1700000000\r\n")
	for _, args := range [][]string{{"SELECT", "1"}, {"MULTI"}, {"SET", "k", "v"}, {"RPUSH", "l", "a", "b"}, {"EXEC"}, {"DEL", "k"}} {
		seed = resp.AppendRequest(seed, args...)
	}
	f.Add(seed)
	f.Add(seed[:len(seed)/2])
	f.Fuzz(func(t *testing.T, file []byte) {
		var outcomes [2]string
		for i := range outcomes {
			e := engine.New(engine.Options{Config: config.Default(), Commands: command.Table(), RandomSeed: 1})
			loader := Loader{Engine: e, Facts: new(rdb.Facts)}
			in := iotest.DataErrReader(bytes.NewReader(file))
			if i == 1 {
				in = iotest.OneByteReader(in)
			}
			err := loader.AOF(in, time.Unix(1700000000, 0))
			outcomes[i] = "refused"
			if err == nil {
				outcomes[i] = fmt.Sprint(e.Progress().Keys, " keys")
			}
			e.Close()
		}
		if outcomes[0] != outcomes[1] {
			t.Fatalf("read at once: %s; a byte at a time: %s", outcomes[0], outcomes[1])
		}
	})
}

func FuzzManifestLine(f *testing.F) {
	f.Add([]byte(`file "append only.aof.1.base.rdb" seq 1 type b`))
	f.Add([]byte(`file ../other seq 1 type i`))
	f.Fuzz(func(t *testing.T, line []byte) {
		if name, kind, ok := parseManifestLine(line); ok && (!filepath.IsLocal(name) || len(kind) != 1) {
			t.Fatalf("accepted file %q of type %q", name, kind)
		}
	})
}

// FuzzSalvage checks that a salvage which reports no damage gives what a load does.
func FuzzSalvage(f *testing.F) {
	var seed []byte
	for _, args := range [][]string{{"MULTI"}, {"SET", "k", "v"}, {"RPUSH", "l", "a", "b"}, {"EXEC"}, {"SET", "j", "*1\r\n$8\r\nFLUSHALL\r\n"}} {
		seed = resp.AppendRequest(seed, args...)
	}
	f.Add(seed)
	f.Add(append([]byte("REDIS0011\xfb\x01\x00\x00\x01a\x01v\xff\x00\x00\x00\x00\x00\x00\x00\x00"), seed...))
	f.Fuzz(func(t *testing.T, file []byte) {
		newLoader := func() Loader {
			e := engine.New(engine.Options{Config: config.Default(), Commands: command.Table(), RandomSeed: 1})
			t.Cleanup(func() { e.Close() })
			return Loader{Engine: e, Facts: new(rdb.Facts), Drop: true}
		}
		loader := newLoader()
		err := loader.AOF(bytes.NewReader(file), time.Unix(1700000000, 0))
		s := Salvager{Loader: newLoader()}
		s.File("file", file, time.Unix(1700000000, 0))
		if loaded, saved := loader.Engine.Progress().Keys, s.Engine.Progress().Keys; err == nil && s.Damage.Count == 0 && loaded != saved {
			t.Fatalf("%d keys load, but %d are saved", loaded, saved)
		}
	})
}
