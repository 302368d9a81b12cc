package inspect

import (
	"path/filepath"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/persist"
)

// Directory describes the files of a data directory.
type Directory struct {
	ID        aof.ID     `json:"id"`
	Created   time.Time  `json:"created"`
	Snapshots []Snapshot `json:"snapshots"`
	Segments  []Segment  `json:"segments"`
	// History is the oldest state that restore can rewind to, or nil.
	History *Moment `json:"history_from,omitempty"`
	// Undos are kept besides, for the flushes and full syncs in them.
	Undos []persist.UndoLabel `json:"undos,omitempty"`
}

// Moment is a place in the log.
type Moment struct {
	Seq  uint64    `json:"seq"`
	Time time.Time `json:"time"`
}

// Snapshot describes one generation.
type Snapshot struct {
	Name string `json:"name"`
	Moment
	Keys    int64  `json:"keys"`
	Bytes   int64  `json:"bytes"` // includes the layers that it shares with older ones
	Layers  int    `json:"layers"`
	Problem string `json:"problem,omitempty"`
}

// Segment describes one file of the log, by its first record.
type Segment struct {
	Name string `json:"name"`
	Moment
	Bytes      int64 `json:"bytes"`
	Compressed bool  `json:"compressed"`
}

func describe(d *persist.Directory) (*Directory, error) {
	generations, err := d.Generations()
	if err != nil {
		return nil, err
	}
	segments, err := aof.List(d.FS, d.LogPath())
	if err != nil {
		return nil, err
	}
	out := &Directory{ID: d.ID, Created: d.Created, Snapshots: []Snapshot{}}
	for _, g := range generations {
		s := Snapshot{Name: filepath.Base(g.Path), Moment: Moment{Seq: g.Seq}}
		if g.Err != nil {
			s.Problem = g.Err.Error()
		} else {
			s.Time, s.Keys, s.Bytes, s.Layers = g.Descriptor.Time, g.Descriptor.KeyCount(), g.Descriptor.Size(), len(g.Descriptor.Layers)
		}
		out.Snapshots = append(out.Snapshots, s)
	}
	for _, s := range segments {
		out.Segments = append(out.Segments, Segment{filepath.Base(s.Path), Moment{s.First, s.Time}, s.Size, s.Compressed})
	}
	if points := d.Reachable(generations, segments); len(points) > 0 {
		out.History = &Moment{points[0].Seq, points[0].Time}
	}
	undos, err := d.Undos()
	for _, u := range undos {
		if u.Err == nil {
			out.Undos = append(out.Undos, u.UndoLabel)
		}
	}
	return out, err
}
