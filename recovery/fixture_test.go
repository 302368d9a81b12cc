package recovery

import (
	"bytes"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/conn"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/stats"
	"github.com/cairn/cairn/persist"
)

const (
	dataDir       = "/data"
	testDatabases = 3
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// machine is a simulated disk and a clock that moves only when it is told to.
type machine struct {
	t          *testing.T
	fs         *sim.FS
	elapsed    *atomic.Int64
	directives []string
	output     *lockedBuffer
}

type lockedBuffer struct {
	sync.Mutex
	bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.Buffer.Write(p)
}

func newMachine(t *testing.T, directives ...string) machine {
	return machine{t, sim.New(1), new(atomic.Int64), directives, new(lockedBuffer)}
}

func (m machine) with(fs *sim.FS) machine {
	m.fs = fs
	m.output = new(lockedBuffer)
	return m
}

func (m machine) now() time.Time {
	return time.Unix(1_800_000_000, 0).Add(time.Duration(m.elapsed.Load()))
}

func (m machine) wait(d time.Duration) { m.elapsed.Add(int64(d)) }

func (m machine) setup() Options {
	c, err := config.Load(append([]string{"--dir", dataDir, "--databases", strconv.Itoa(testDatabases)}, m.directives...))
	must(m.t, err)
	return Options{
		Config: c, FS: m.fs, Clock: m.now, RandomSeed: 1, Manual: true, SegmentSize: 16 << 10,
		Logger: slog.New(slog.NewTextHandler(m.output, nil)),
	}
}

func (m machine) logged(phrase string) {
	m.t.Helper()
	m.output.Lock()
	defer m.output.Unlock()
	mentions(m.t, m.output.String(), phrase)
}

func mentions(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Fatalf("%q is not in:\n%s", phrase, text)
		}
	}
}

func (m machine) refuses(phrases ...string) {
	m.t.Helper()
	m.fs.Intercept(func(op sim.Op) error {
		if op.Mutates() && op.Kind != sim.SyncDir && op.Path != dataDir && !strings.HasSuffix(op.Path, persist.LockName) {
			m.t.Errorf("a refusal changed the disk: %v", op)
		}
		return nil
	})
	defer m.fs.Intercept(nil)
	_, err := Open(m.setup())
	mentions(m.t, fmt.Sprint(err), phrases...)
}

func (m machine) list(dir string) []string {
	names, err := m.fs.List(dataDir + "/" + dir)
	must(m.t, err)
	return names
}

// testNode is a node with one client.
type testNode struct {
	*Node
	machine
	client *conn.Local
}

func (m machine) start() *testNode { return m.startWith(m.setup()) }

func (m machine) startWith(o Options) *testNode {
	m.t.Helper()
	n, err := Open(o)
	must(m.t, err)
	m.t.Cleanup(func() { _ = n.Close() }) // it may have been closed, or have crashed
	return &testNode{n, m, n.Engine.Local()}
}

// asOf returns the contents of the directory as of a moment.
func (m machine) asOf(until Until) contents {
	m.t.Helper()
	n, err := Read(m.setup(), until)
	must(m.t, err)
	defer n.Close()
	n.Log, err = aof.Create(aof.Options{FS: sim.New(1), Dir: "/scratch", Manual: true, SegmentSize: 4096}, n.Seq)
	must(m.t, err)
	n.Engine.Start(n.Log, nil, n.Seq)
	return (&testNode{n, m, n.Engine.Local()}).contents()
}

func (n *testNode) do(args ...string) resp.Reply {
	n.t.Helper()
	reply := n.client.Do(args...)
	if reply.Type == '-' {
		n.t.Fatalf("%.100q: %s", args, reply.Text)
	}
	return reply
}

func (n *testNode) save() { n.t.Helper(); must(n.t, n.Snapshots.Take()) }

func (n *testNode) info(name string) string {
	fields := n.Snapshots.Info()
	return fields[slices.IndexFunc(fields, func(f stats.Field) bool { return f.Name == name })].Value
}

func (n *testNode) generations() []persist.Generation {
	generations, err := n.Directory.Generations()
	must(n.t, err)
	return generations
}

func (n *testNode) newest() persist.Generation {
	generations := n.generations()
	return generations[len(generations)-1]
}

// contents is every key with its deadline and value, as ordinary commands show them.
type contents map[string]string

var readers = map[string][]string{
	"string": {"GET"}, "list": {"LRANGE", "0", "-1"}, "set": {"SMEMBERS"}, "hash": {"HGETALL"}, "zset": {"ZRANGE", "0", "-1", "WITHSCORES"},
}

func (n *testNode) contents() contents {
	found := contents{}
	for db := testDatabases - 1; db >= 0; db-- {
		n.do("SELECT", strconv.Itoa(db))
		for _, key := range n.do("KEYS", "*").Items {
			name := string(key.Text)
			found[fmt.Sprint(db, " ", name)] = fmt.Sprint(n.do("PEXPIRETIME", name).Int, " ", n.describe(name))
		}
	}
	return found
}

func (n *testNode) describe(key string) string {
	kind := string(n.do("TYPE", key).Text)
	reply := n.do(slices.Insert(slices.Clone(readers[kind]), 1, key)...)
	parts := []string{kind + string(reply.Text)}
	for i, item := range reply.Items {
		parts = append(parts, string(item.Text))
		if kind == "hash" && i%2 == 1 {
			parts = append(parts[:len(parts)-2], parts[len(parts)-2]+"="+string(item.Text))
		}
	}
	if kind == "set" || kind == "hash" {
		slices.Sort(parts[1:])
	}
	return strings.Join(parts, " ")
}

func (want contents) expect(t *testing.T, got contents) {
	t.Helper()
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got))) {
		if want[key] != got[key] {
			t.Fatalf("key %s\n got %.200q (%d bytes)\nwant %.200q (%d bytes)", key, got[key], len(got[key]), want[key], len(want[key]))
		}
	}
}

// edit changes a file behind the server's back.
func (m machine) edit(path string, change func([]byte) []byte) {
	data, err := disk.ReadFile(m.fs, path)
	must(m.t, err)
	data = change(data)
	f, err := m.fs.Edit(path)
	must(m.t, err)
	must(m.t, f.Truncate(int64(len(data))))
	_, err = f.Write(data)
	must(m.t, err)
	must(m.t, f.Close())
}

func flipping(text string) func([]byte) []byte {
	return func(data []byte) []byte {
		data[bytes.Index(data, []byte(text))] ^= 1
		return data
	}
}
