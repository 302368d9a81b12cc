package differential

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/generator"
	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/test/replies"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed; odd seeds run with tiny encoding thresholds")
	seeds     = flag.Uint64("seeds", 2, "how many seeds to run for each family")
	steps     = flag.Int("steps", harness.Size(500, 3000), "how many commands to draw for each seed")
	self      = flag.Bool("self", false, "put a second Redis in Cairn's place, to check a generator")
)

var tinyThresholds = strings.Fields(`--list-max-listpack-size 4 --set-max-intset-entries 6
	--hash-max-listpack-entries 4 --hash-max-listpack-value 16
	--set-max-listpack-entries 4 --set-max-listpack-value 16
	--zset-max-listpack-entries 4 --zset-max-listpack-value 16`)

func TestDifferential(t *testing.T) {
	names := generator.SharedFamilies(t)
	for _, name := range append(names, "all") {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			included := []string{name}
			if name == "all" {
				included = names
			}
			background, own := generator.Templates(t, included...)
			for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
				t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { newTrial(t, seed).play(background, own) })
			}
		})
	}
}

// A trial is one seed's run.
type trial struct {
	pair
	*generator.Drawing
	cairnNode, redisNode *harness.Node
	directives           []string // Cairn's
	observers            pair     // stay in RESP2, and outside transactions
}

func newTrial(t *testing.T, seed uint64) *trial {
	r := &trial{pair: pair{t: t}, observers: pair{t: t}, Drawing: generator.NewDrawing(seed)}
	r.Dump = r.somePayload
	r.Libraries = func() string { return string(r.observers.redis.Must("FUNCTION", "DUMP").Text) }
	var thresholds []string
	if seed%2 == 1 {
		thresholds = tinyThresholds
		r.Threshold = 8
	}
	// A fast clock ends blocking commands on time.
	r.redisNode = harness.StartRedis(t, slices.Concat(thresholds, []string{"--hz", "500", "--appendonly", "yes", "--appendfsync", "no"})...)
	// The kernel's copy of the log is enough to survive kill -9.
	r.directives = slices.Concat(thresholds, []string{"--appendonly", "yes", "--appendfsync", "no"})
	if *self {
		r.cairnNode = harness.StartRedis(t, append(r.directives, "--hz", "500")...)
	} else {
		r.cairnNode = harness.StartCairn(t, r.directives...)
	}
	r.connect()
	return r
}

func (r *trial) connect() {
	r.cairn, r.redis = r.cairnNode.Client(), r.redisNode.Client()
	r.observers.cairn, r.observers.redis = r.cairnNode.Client(), r.redisNode.Client()
	if r.IntN(2) == 0 {
		r.run(command{args: []string{"HELLO", "3"}, marker: "@type"})
	}
}

func (r *trial) play(background, own []generator.Template) {
	for step := range *steps {
		templates := own
		if r.IntN(10) == 0 {
			templates = background
		}
		r.runTemplate(templates[r.IntN(len(templates))])
		if r.inMulti && r.IntN(4) == 0 {
			r.run(command{args: []string{"EXEC"}})
		}
		if step%20 == 0 {
			r.compareDigests()
		}
		switch chance := r.IntN(1000); {
		case chance < 8:
			snapshot := []string{"SAVE", "BGSAVE"}[chance%2]
			r.note(snapshot)
			r.observers.cairn.Do(snapshot) // refused while another one runs
		case chance < 10:
			r.crash()
		}
	}
	r.crash()
	if !*self {
		r.takeOver()
	}
}

// takeOver starts a Cairn on the AOF that Redis has written all along, which must give it the data that Redis loads from it.
// That can be less than Redis holds: it does not log a BITFIELD that lengthens a string, if all its writes then overflow.
func (r *trial) takeOver() {
	r.note("a new Cairn and a new Redis take over Redis's AOF")
	heirs := []*harness.Node{harness.NewCairn(r.t, r.directives...), harness.Redis88.New(r.t, r.directives...)}
	for _, node := range heirs {
		harness.Check(r.t, os.CopyFS(filepath.Join(node.Dir, "appendonlydir"), os.DirFS(filepath.Join(r.redisNode.Dir, "appendonlydir"))))
		harness.Check(r.t, node.Start())
	}
	r.observers.cairn, r.observers.redis = heirs[0].Client(), heirs[1].Client()
	r.compareDigests()
}

// Cairn's own log has such a BITFIELD, and a takeover gives what Redis's has.
func TestABitfieldThatOnlyLengthensAString(t *testing.T) {
	t.Parallel()
	r := newTrial(t, 2)
	r.run(command{args: strings.Fields("SET k:short x")})
	r.run(command{args: strings.Fields("BITFIELD k:short OVERFLOW FAIL SET u8 800 256")})
	r.crash()
	r.observers.cairn.Expect(":101", "STRLEN", "k:short")
	r.takeOver()
	r.observers.redis.Expect(":1", "STRLEN", "k:short")
}

func (r *trial) runTemplate(t generator.Template) {
	for _, args := range r.Draw(t) {
		if !t.Intact && r.IntN(12) == 0 {
			args = r.Spoil(args)
		}
		r.run(command{args: args, marker: t.Marker})
	}
}

// somePayload returns Redis's DUMP of a key in database 0.
func (r *trial) somePayload() string {
	keys := replies.Strings(replies.Sorted(r.observers.redis.Must("KEYS", "*"), 1))
	if len(keys) == 0 {
		return "no payload"
	}
	return string(r.observers.redis.Must("DUMP", keys[r.IntN(len(keys))]).Text)
}

func (r *trial) compareDigests() {
	got := r.observers.cairn.Must("DEBUG", "DIGEST")
	want := r.observers.redis.Must("DEBUG", "DIGEST")
	if string(got.Text) != string(want.Text) {
		r.compareContents(r.observers.redis.Contents(), replies.SlackMs, "the data differs from Redis's")
		r.fail(nil, "DEBUG DIGEST differs, though the data looks the same")
	}
}

func (r *trial) compareContents(want harness.Contents, slackMs int64, complaint string) harness.Contents {
	got := r.observers.cairn.Contents()
	if diff := want.Diff(got, slackMs); diff != "" {
		var keys []string
		for _, key := range want.Differing(got, slackMs) {
			keys = append(keys, key.Name)
		}
		r.fail(keys, "%s:\n%s", complaint, diff)
	}
	return got
}

// crash kills and restarts Cairn, which must hold the same data, to the millisecond.
func (r *trial) crash() {
	before := r.compareContents(r.observers.redis.Contents(), replies.SlackMs, "the data differs from Redis's")
	r.note("kill -9")
	r.cairnNode.Crash()
	r.redis.Close()
	r.observers.redis.Close()
	r.inMulti = false
	r.queued = nil
	r.connect()
	r.compareContents(before, 0, "the restart changed the data")
	r.compareDigests()

	// Loading picks the smallest encoding, in Redis too; but Redis has not been restarted.
	for _, key := range before.Keys() {
		r.exchangeQuietly("SELECT", key.DB)
		r.compareEncoding(key.Name, true)
	}
	r.exchangeQuietly("SELECT", "0")
}

func (r *trial) exchangeQuietly(args ...string) {
	r.cairn.Must(args...)
	r.redis.Must(args...)
}

func TestEveryWriteCommandHasAGenerator(t *testing.T) {
	background, own := generator.Templates(t, generator.Families(t)...)
	d := generator.NewDrawing(1)
	d.Dump = func() string { return "payload" }
	d.Libraries = d.Dump
	var lines [][]string
	for _, template := range slices.Concat(background, own) {
		for range 100 {
			lines = append(lines, d.Draw(template)...)
		}
	}
	if missing := harness.StartCairn(t).Client().UncoveredWrites(lines); len(missing) > 0 {
		t.Errorf("no generator draws these commands: %v", missing)
	}
}
