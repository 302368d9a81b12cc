package crashtest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/conn"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/recovery"
	"github.com/cairn/cairn/recovery/node"
)

const (
	simulatedDir = "/data"
	// Small segments make the log change segments often.
	simulatedSegment = 8 << 10
	// hangPatience is how long a story may go without a crash point.
	hangPatience = 3 * time.Minute
)

// variations holds settings that must not change what is recovered, with the values among which each start chooses.
var variations = [][]string{
	{"hash-max-listpack-entries", "0", "4", "128"},
	{"hash-max-listpack-value", "4", "64", "4000"},
	{"list-max-listpack-size", "1", "4", "-2"},
	{"set-max-intset-entries", "0", "4", "512"},
	{"set-max-listpack-entries", "0", "4", "128"},
	{"zset-max-listpack-entries", "0", "4", "128"},
	{"stream-node-max-entries", "2", "5", "100"},
	{"history-retention", "0", "2s", "24h"},
}

// restrictions would refuse every write of the log, if they applied to its replay.
var restrictions = []string{"--maxmemory", "1", "--user", "default", "on", "nopass", "~*", "&*", "+@all", "-@write"}

// directives returns the command line of one start.
func directives(random *rand.Rand, policy aof.Policy) []string {
	args := []string{"--appendfsync", policy.String()}
	for _, v := range variations {
		args = append(args, "--"+v[0], pick(random, v[1:]))
	}
	return args
}

func simulatedConfig(args ...string) *config.Config {
	c, err := config.Load(append([]string{"--dir", simulatedDir, "--port", "0"}, args...))
	if err != nil {
		panic(err) // the directives are our own
	}
	return c
}

// nodeOptions runs a node on a simulated disk, with nothing in the background.
func nodeOptions(fsys *sim.FS, c *config.Config, random *rand.Rand) recovery.Options {
	return recovery.Options{
		FS: fsys, Config: c, RandomSeed: random.Uint64() | 1, Manual: true, SegmentSize: simulatedSegment,
		Fatal: func(error) {}, // the commit that meets the failure reports it too
	}
}

// openNode starts a node that is reached only from within the process.
func openNode(options recovery.Options) (*node.Assembly, error) {
	return node.Start(context.Background(), node.Plan{Options: options})
}

// localClient is a client within the process.
type localClient struct{ *conn.Local }

// connect gives a client that runs on its caller's goroutine, so that a seed decides the order of all steps.
func connect(n *node.Assembly) localClient { return localClient{n.Parts.Engine.Local()} }

func (c localClient) exchange(commands ...[]string) ([]resp.Reply, error) {
	replies := make([]resp.Reply, len(commands))
	for i, command := range commands {
		replies[i] = c.Do(command...)
	}
	return replies, nil
}

func (c localClient) close() { c.Close() }

// guarded turns a panic or a hang of the server, which runs in this process, into a failure that can be replayed.
func (t *tale) guarded(run func(*tale) error) error {
	done := make(chan error, 1)
	own := *t
	go func() {
		defer func() {
			if p := recover(); p != nil {
				done <- failf("The server panics: %v\n%s", p, debug.Stack())
			}
		}()
		done <- run(&own)
	}()
	for {
		select {
		case err := <-done:
			*t = own
			return err
		case <-t.alive:
		case <-time.After(hangPatience):
			return failf("The server hangs.")
		case <-t.ctx.Done():
			return nil
		}
	}
}

// countPoint also tells guarded that the story goes on.
func (t *tale) countPoint(powerCut bool) {
	t.counts.Points++
	if powerCut {
		t.counts.PowerCuts++
	}
	t.alive.Ring()
}

// withEvidence copies a simulated data directory to the real disk if err is a failure.
func (t *tale) withEvidence(err error, fsys *sim.FS) error {
	if failure, ok := errors.AsType[*Failure](err); ok && failure.Evidence == "" {
		if copyErr := copyTree(fsys, simulatedDir, t.dir); copyErr != nil {
			failure.Problem += fmt.Sprintf("\n  Its data could not be kept: %v", copyErr)
		} else {
			failure.Evidence = t.dir
		}
	}
	return err
}

func copyTree(fsys disk.FS, from, to string) error {
	paths, err := filesUnder(fsys, from)
	for _, path := range paths {
		target := filepath.Join(to, path[len(from):])
		data, readErr := disk.ReadFile(fsys, path)
		err = errors.Join(err, readErr, disk.MkdirAll(disk.OS, filepath.Dir(target)), disk.WriteFile(disk.OS, target, data))
	}
	return err
}

func filesUnder(fsys disk.FS, path string) ([]string, error) {
	if info, err := fsys.Stat(path); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return []string{path}, nil
	}
	names, err := fsys.List(path)
	var paths []string
	for _, name := range names {
		below, belowErr := filesUnder(fsys, filepath.Join(path, name))
		paths, err = append(paths, below...), errors.Join(err, belowErr)
	}
	return paths, err
}
