package recovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/persist"
	"github.com/cairn/cairn/persist/snapshot"
)

// ErrOutOfRange means that a moment is not in a directory's history.
var ErrOutOfRange = errors.New("outside the history")

// Until is a moment in a directory's history. The zero Until is its end.
type Until struct {
	Time   time.Time // the writes logged up to then
	Before uint64    // the records before this one
	// Copied, if the directory is a copy, is when it was made. It knows of no later moment.
	Copied time.Time
}

// IsEnd reports whether the moment is the end of the history, wherever that is.
func (u Until) IsEnd() bool { return u.Time.IsZero() && u.Before == 0 }

// Read returns a read-only node that holds, in memory, the data directory as of
// a moment. It takes no lock and changes nothing, so a server may be running.
// The node's engine is not started: walk it with Cut.
func Read(o Options, until Until) (_ *Node, err error) {
	n := newNode(o)
	if n.Directory, err = persist.ReadDirectory(n.options.FS, o.Config.Dir); err != nil {
		return nil, Advise(o.Config.Dir, err)
	}
	if err := n.readAnywhere(until); errors.Is(err, ErrOutOfRange) {
		return nil, errors.Join(err, n.Close())
	} else if err != nil {
		return nil, errors.Join(Advise(o.Config.Dir, err), n.Close())
	}
	return n, nil
}

// reread recovers a serving node's directory a second time, beside it.
func (n *Node) reread(settings *config.Config) (*engine.Engine, error) {
	if n.isInMemory() {
		return n.rereadDump(settings)
	}
	twin, err := Read(Options{Config: settings, FS: n.options.FS, Clock: n.options.Clock}, Until{})
	if err != nil {
		return nil, err
	}
	return twin.Engine, nil
}

func (n *Node) read(until Until) error {
	last, err := n.resolve(until)
	if err != nil {
		return err
	}
	view, err := OpenView(n.Directory, last)
	if err != nil {
		return err
	}
	defer view.Close()
	n.fitDatabases(0)
	if view.Snapshot != nil {
		n.fitDatabases(len(view.Snapshot.Keys))
	}
	n.newEngine(n.Directory.HashSeed)
	if _, err := n.restore(context.Background(), view, last); err != nil {
		return err
	}
	if last != math.MaxUint64 && n.Seq < last {
		return n.outOfRange(until)
	}
	if !until.Time.IsZero() {
		n.Time = until.Time
	}
	if !until.Copied.IsZero() && n.Time.After(until.Copied.Add(ClockSlack)) {
		n.Time = until.Copied // a clock has run ahead
	}
	return nil
}

// fitDatabases spares a tool from having to know the server's settings.
func (n *Node) fitDatabases(needed int) {
	c := *n.options.Config
	c.Databases = min(max(c.Databases, n.Directory.Databases, needed), config.MaxDatabases)
	n.options.Config = &c
}

// resolve returns the last record that belongs to the moment.
func (n *Node) resolve(until Until) (uint64, error) {
	if until.IsEnd() {
		return math.MaxUint64, nil
	}
	oldest, err := n.oldest()
	if err != nil {
		return 0, err
	}
	switch {
	case until.Before > oldest.Since():
		return until.Before - 1, nil
	case until.Before != 0, until.Time.Before(oldest.Time), until.Time.After(cmp.Or(until.Copied, n.options.Clock())):
		return 0, n.outOfRange(until)
	}
	last, err := n.lastLoggedBy(until.Time)
	return max(last, oldest.Since()), err // a record can be in a snapshot a little before it is in the log
}

// oldest returns the first state that can be reached.
func (n *Node) oldest() (*snapshot.Descriptor, error) {
	// In this order, a server that prunes meanwhile cannot leave the two without a match.
	d := n.Directory
	segments, err := aof.List(d.FS, d.LogPath())
	if err != nil {
		return nil, err
	}
	generations, err := d.Generations()
	if err != nil {
		return nil, err
	}
	points := d.Reachable(generations, segments)
	if len(points) == 0 {
		return nil, fmt.Errorf("the log in %s continues no snapshot in %s", d.LogPath(), d.SnapshotsPath())
	}
	return points[0], nil
}

func (n *Node) lastLoggedBy(moment time.Time) (uint64, error) {
	view, err := OpenLog(n.Directory, moment)
	if err != nil {
		return 0, err
	}
	defer view.Close()
	return lastLoggedIn(view.Log, view.After, moment, n.options.Clock())
}

func (n *Node) outOfRange(until Until) error {
	oldest, err := n.oldest()
	if err != nil {
		return err
	}
	last, err := n.lastLoggedBy(time.UnixMilli(math.MaxInt64))
	if err != nil {
		return err
	}
	wanted := until.Time.Local().Format(TimeLayout)
	if until.Before != 0 {
		wanted = fmt.Sprintf("the moment before record %d", until.Before)
	}
	reach := DescribeReach(persist.State{Seq: oldest.Since(), Time: oldest.Time}, persist.State{Seq: last, Time: cmp.Or(until.Copied, n.options.Clock())})
	return fmt.Errorf("%s is %w, which runs %s", wanted, ErrOutOfRange, reach)
}

// TimeLayout is RFC 3339 with the log's precision.
const TimeLayout = "2006-01-02T15:04:05.000Z07:00"

// GenerousDatabases is for a tool that cannot know how many databases its source has.
const GenerousDatabases = 1024

// At returns the options with which a tool works on the directory at path.
func At(path string) Options {
	c := config.Default()
	c.Dir = path
	return Options{Config: c}
}
