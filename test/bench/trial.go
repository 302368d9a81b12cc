//go:build linux

package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/cairn/cairn/test/harness"
)

type contender struct {
	name       string
	command    []string
	directives []string
}

func (c contender) isCairn() bool { return c.name == "Cairn" }

// findContenders puts Cairn first.
func findContenders(o *options) (found []contender, err error) {
	for _, name := range []string{"Cairn", "Redis", "Valkey"} {
		folder := strings.ToLower(name)
		c := contender{name: name, command: []string{o.binary}}
		switch {
		case !slices.Contains(o.servers, folder):
			continue
		case c.isCairn():
			if o.binary == "" {
				c.command[0], err = harness.BuildCairn()
			}
			c.command = append(c.command, "serve")
			c.directives = o.extra
		default:
			c.command[0], err = harness.FindTool(folder, folder+"-server")
		}
		if err != nil {
			return nil, err
		}
		found = append(found, c)
	}
	if len(found) != len(o.servers) {
		return nil, errors.New("-servers takes cairn, redis and valkey")
	}
	return found, nil
}

func without(name string) func([]contender) []contender {
	return func(all []contender) []contender {
		return slices.DeleteFunc(all, func(c contender) bool { return c.name == name })
	}
}

// logging gives every server a log with the given fsync policy, and no snapshots of its own accord.
func logging(policy string) []string {
	return []string{"--appendonly", "yes", "--appendfsync", policy, "--save", "", "--auto-aof-rewrite-percentage", "0"}
}

var (
	ownDefaults = []string{}
	memoryOnly  = []string{"--appendonly", "no", "--save", ""}
)

// snapshotsOnly makes the peers restart from a snapshot. Cairn keeps a log even so.
// Its save point never comes, but without one Cairn would keep no snapshots at all.
var snapshotsOnly = []string{"--appendonly", "no", "--save", "999999 1", "--auto-aof-rewrite-percentage", "0"}

// A trial is one contender's turn at one row. It has at most one server at a time.
type trial struct {
	*options
	contender contender
	cores     cores
	rowName   string
	target    float64
	variation variation
	samples   []sample
	scripts   uint64
	payload   string

	// port, unless 0, is the one that the server must have.
	port    int
	server  *harness.Server
	control *harness.Conn
	// endpoint is zero unless generators connect elsewhere than control does.
	endpoint endpoint
	// scratch is the directories that go when the trial ends.
	scratch []string
}

func (t *trial) report(value float64, u unit, notes ...note) {
	t.samples = append(t.samples, sample{name: t.rowName, value: value, unit: u, target: t.target, notes: notes})
}

// scaled applies -scale and the variation to a number of keys or elements. It
// rounds down, so that a number of keys is never more than their elements fill.
func (t *trial) scaled(n int) int { return max(1, int(float64(n)*t.scale*math.Exp(t.variation.keys))) }

// start replaces the trial's server by a new one that holds the given data.
func (t *trial) start(directives []string, data ...fill) error {
	if err := t.cleanUp(); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(t.dir, "cairn-bench-")
	if err != nil {
		return err
	}
	t.server = &harness.Server{
		Command: t.cores.command(t.contender.command...),
		Args:    slices.Concat(directives, t.contender.directives),
		Dir:     dir,
		Port:    t.port,
	}
	if err := t.launch(); err != nil {
		return err
	}
	return t.fill(data...)
}

func (t *trial) launch() (err error) {
	if err := t.server.Start(); err != nil {
		return err
	}
	t.control, err = harness.Dial(t.server.Addr())
	return err
}

func (t *trial) cleanUp() (err error) {
	if t.server == nil {
		return nil
	}
	if t.control != nil {
		t.control.Close()
		if output := t.server.Output(); !t.server.Running() {
			err = fmt.Errorf("the server has ended:\n%s", output[max(0, len(output)-4000):])
		}
	}
	t.server.Kill()
	err = errors.Join(err, os.RemoveAll(t.server.Dir))
	t.server = nil
	t.control = nil
	return err
}

func (t *trial) end() error {
	err := t.cleanUp()
	for _, dir := range t.scratch {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return err
}

// do runs a command that has to succeed.
func (t *trial) do(args ...string) error {
	_, err := t.control.Must(args...)
	return err
}

func (t *trial) keyCount() (int64, error) {
	reply, err := t.control.Must("DBSIZE")
	return reply.Int, err
}

// keepPayload has DUMP make the payload of later scripts.
func (t *trial) keepPayload(key string) error {
	reply, err := t.control.Must("DUMP", key)
	t.payload = string(reply.Text)
	return err
}
