package persist

import (
	"testing"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/persist/snapshot"
)

const (
	mb = 1 << 20
	gb = 1 << 30
)

func TestWhenASnapshotIsDue(t *testing.T) {
	for _, c := range []struct {
		story    string
		settings []string
		outlook
		want string
	}{
		{"idle for a day", nil, outlook{sinceSaved: 24 * time.Hour}, ""},
		{"one change in an hour", nil, outlook{changes: 1, sinceSaved: time.Hour}, "save point"},
		{"many changes, but too soon", nil, outlook{changes: 1e6, sinceSaved: 59 * time.Second}, ""},
		{"no save points", []string{"--save", ""}, outlook{changes: 1e6, sinceSaved: time.Hour}, ""},
		{"the log is at the least size", nil, outlook{logGrowth: 64 * mb}, "log growth"},
		{"the log is smaller than the snapshot", nil, outlook{logGrowth: 900 * mb, baseSize: gb}, ""},
		{"a lower percentage", []string{"--auto-aof-rewrite-percentage", "50"}, outlook{logGrowth: 900 * mb, baseSize: gb}, "log growth"},
		{"no percentage", []string{"--auto-aof-rewrite-percentage", "0"}, outlook{logGrowth: 9 * gb}, ""},
		{"the server has not rested", nil, outlook{logGrowth: 64 * mb, lastTook: time.Second, sinceTried: time.Second}, ""},
		{"the log cannot wait for that", nil, outlook{logGrowth: 256 * mb, lastTook: time.Second, sinceTried: time.Second}, "log growth"},
		{"the log is eating a small disk", nil, outlook{logGrowth: 9 * mb, freeSpace: 8 * mb}, "short disk"},
		{"rot", nil, outlook{rotten: true}, "damaged snapshot"},
		{"just after a failure", nil, outlook{rotten: true, lastFailed: true, sinceTried: time.Second}, ""},
		{"a while after a failure", nil, outlook{rotten: true, lastFailed: true, sinceTried: retryDelay}, "damaged snapshot"},
	} {
		settings, err := config.Load(c.settings)
		if err != nil {
			t.Fatal(err)
		}
		if c.freeSpace == 0 {
			c.freeSpace = 100 * gb
		}
		if got, _ := c.due(settings); got != c.want {
			t.Errorf("%s: got %q, want %q", c.story, got, c.want)
		}
	}
}

func layer(generation uint64, size, values int64) snapshot.Layer {
	return snapshot.Layer{File: snapshot.File{Size: size}, Generation: generation, Values: values}
}

func TestWhenASnapshotIsFull(t *testing.T) {
	base := layer(1, 100*mb, 1e6)
	steady := engine.Progress{Keys: 1e6, ChangedKeys: 1e4, Bytes: 100 * mb}
	for _, c := range []struct {
		story  string
		layers []snapshot.Layer
		now    engine.Progress
		full   bool
	}{
		{"one key in a hundred changed", []snapshot.Layer{base}, steady, false},
		{"most keys changed", []snapshot.Layer{base}, engine.Progress{Keys: 1e6, ChangedKeys: 6e5, Bytes: 100 * mb}, true},
		{"as many keys were added", []snapshot.Layer{base}, engine.Progress{Keys: 2e6, ChangedKeys: 1e6, Bytes: 200 * mb}, false},
		{"layers piled up", make([]snapshot.Layer, maxLayers), steady, true},
		{"one big key is in every layer", []snapshot.Layer{base, layer(2, 60*mb, 1), layer(3, 60*mb, 1)}, steady, true},
		{"a big key is gone", []snapshot.Layer{base}, engine.Progress{Keys: 1e6, ChangedKeys: 1, Bytes: 30 * mb}, true},
	} {
		if full := !worthExtending(&snapshot.Descriptor{Layers: c.layers}, c.now); full != c.full {
			t.Errorf("%s: full is %v", c.story, full)
		}
	}
}
