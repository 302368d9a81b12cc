package replication

import (
	"cmp"
	"flag"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/generator"
	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/test/replies"
)

var (
	trafficSeed = flag.Uint64("traffic", 1, "seeds the generated traffic")
	rounds      = flag.Int("rounds", 4, "how many undisturbed rounds of traffic a test sends")
)

const commandsPerRound = 300

// clockwork are the writes that the generators avoid because their result depends on the clock. A # is a few milliseconds.
var clockwork = []string{
	"SET k:string1 brief PX #", "PSETEX k:string2 # brief", "GETEX k:string3 PX #", "PEXPIRE k:list1 #", "PEXPIRE k:zset1 #",
	"HSET k:hash1 m1 1 m2 2 ; HPEXPIRE k:hash1 # FIELDS 2 m1 m2", "HSETEX k:hash2 PX # FIELDS 1 m1 brief",
	"XADD k:log MAXLEN ~ 20 * n #", "XGROUP CREATE k:log g 0 ; XREADGROUP GROUP g ann COUNT 3 STREAMS k:log >",
	"XAUTOCLAIM k:log g bob # - COUNT 2", "EVAL return(redis.call('set',KEYS[1],redis.call('time')[2])) 1 k:now",
}

// tamed replaces a timeout that Redis 6.2 rounds down to for ever, and a score whose sign Redis keeps in only some encodings.
var tamed = map[string]string{"0.001": "0.002", "-0": "0"}

// traffic is a seeded series of commands of every family.
type traffic struct {
	*generator.Drawing
	templates []generator.Template
}

func newTraffic(t *testing.T) *traffic {
	t.Logf("-traffic %d", *trafficSeed)
	background, own := generator.Templates(t, generator.SharedFamilies(t)...)
	r := &traffic{Drawing: generator.NewDrawing(*trafficSeed), templates: slices.Concat(background, own)}
	r.Threshold = 128
	return r
}

// draw returns a round of commands that leave no transaction open. Their payloads are the given server's.
func (r *traffic) draw(server *harness.Client) (commands [][]string) {
	keys := append(replies.Strings(replies.Sorted(server.Must("KEYS", "k:*"), 1)), "absent")
	r.Dump = func() string { return string(server.Must("DUMP", keys[r.IntN(len(keys))]).Text) }
	r.Libraries = func() string { return string(server.Do("FUNCTION", "DUMP").Text) }
	for len(commands) < commandsPerRound {
		group := r.drawGroup()
		if r.IntN(10) == 0 {
			group = slices.Concat([][]string{{"MULTI"}}, group, r.drawGroup(), r.drawGroup())
		}
		commands = append(commands, group...)
		if slices.ContainsFunc(group, isMulti) {
			commands = append(commands, []string{"EXEC"})
		}
	}
	return commands
}

func isMulti(args []string) bool { return args[0] == "MULTI" }

func (r *traffic) drawGroup() (commands [][]string) {
	if r.IntN(20) > 0 {
		commands = r.Draw(r.templates[r.IntN(len(r.templates))])
		for _, args := range commands {
			for i, arg := range args {
				args[i] = cmp.Or(tamed[arg], arg)
			}
		}
		return commands
	}
	line := strings.ReplaceAll(clockwork[r.IntN(len(clockwork))], "#", strconv.Itoa(1+r.IntN(30)))
	for command := range strings.SplitSeq(line, ";") {
		commands = append(commands, strings.Fields(command))
	}
	return commands
}

// sendAround sends commands from another goroutine, and calls disturb when half of them are answered.
func sendAround(t *testing.T, node *harness.Node, commands [][]string, disturb func()) {
	t.Helper()
	conn := node.Client().Conn
	send := func(commands [][]string) (err error) {
		for i := 0; i < len(commands) && err == nil; i++ {
			_, err = conn.Do(commands[i]...)
		}
		return err
	}
	harness.Check(t, send(commands[:len(commands)/2]))
	sent := make(chan error, 1)
	go func() { sent <- send(commands[len(commands)/2:]) }()
	disturb()
	harness.Check(t, <-sent)
}

// A tolerance is what two servers may rightly differ in.
type tolerance struct {
	streams    bool
	deadlineMs int64
}

// sameDetails compares what a digest leaves out: the times of deadlines, consumer groups and functions.
func sameDetails(t *testing.T, model, replica *harness.Client, allowed tolerance) {
	t.Helper()
	libraries := func(c *harness.Client) string {
		return replies.Format(replies.Sorted(c.Must("FUNCTION", "LIST", "WITHCODE"), 1))
	}
	if got, want := libraries(replica), libraries(model); got != want {
		t.Fatalf("the replica has other functions:\n%s", replies.Contrast(got, want))
	}
	ignored := func(_ harness.Key, entry harness.Entry) bool {
		return allowed.streams && strings.HasPrefix(entry.Value, "stream")
	}
	awaitNoDifference(t, func() string {
		want := model.Contents()
		got := replica.Contents()
		maps.DeleteFunc(want, ignored)
		maps.DeleteFunc(got, ignored)
		return want.Diff(got, allowed.deadlineMs)
	})
}
