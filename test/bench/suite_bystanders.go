//go:build linux

package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cairn/cairn/test/harness"
)

// A family is a few of its commands, on keys that the bystanders have an interest in.
type family struct{ name, script string }

var families = []family{
	{"strings", "SET text {x16} ; GET text ; INCR count:{k}"},
	{"keys", "SET key:{k} v ; PEXPIRE key:{k} {d6} ; RENAME key:{k} spare ; DEL spare"},
	{"bitmaps", "SETBIT bits {r999} 1 ; BITCOUNT bits"},
	{"HyperLogLog", "PFADD sketch {r99} ; PFCOUNT sketch"},
	{"hashes", "HSET hash f{r50} v ; HGET hash f{r50} ; HPEXPIRE hash {d6} FIELDS 1 f{r50}"},
	{"lists", "RPUSH list {k} ; LPOP list"},
	{"sets", "SADD set m{k} ; SISMEMBER set m{k} ; SPOP set"},
	{"sorted sets", "ZADD zset {k} m{k} ; ZPOPMIN zset"},
	{"places", "GEOADD places 13.{d5} 52.{d5} p{r50} ; GEOPOS places p{r50}"},
	{"streams", "XADD log MAXLEN ~ 100 * f v ; XLEN log"},
	{"consumer groups", "XCLAIM jobs workers me 0 1-1 FORCE JUSTID ; XACK jobs workers 1-1"},
	{"messages", "PUBLISH news.{k} hello ; SPUBLISH news.{k} hello"},
	{"transactions", "WATCH text ; MULTI ; SET text v ; EXEC"},
	{"scripts", "EVAL return(redis.call('incr',KEYS[1])) 1 count:{k}"},
	{"connections", "PING ; SELECT 0 ; CLIENT ID ; DBSIZE"},
}

const (
	// otherThanLists are the families' keys that never hold a list.
	otherThanLists = "text spare bits sketch hash set zset places log"
	streamWithJob  = "XADD jobs 1-1 f v ; XGROUP CREATE jobs workers $"
)

// A crowd is connections that have each sent a script, and then read no more than they must.
type crowd struct {
	clients int
	script  string
	// answers is the number of replies to wait for.
	answers int
}

// gather connects crowds. They stay until the function that it returns is called, which is never nil.
func (t *trial) gather(crowds ...crowd) (disperse func(), err error) {
	var conns []*harness.Conn
	disperse = func() {
		for _, conn := range conns {
			conn.Close()
		}
	}
	for _, c := range crowds {
		s := t.newScript(c.script, c.clients)
		for number := range c.clients {
			conn, err := harness.Dial(t.server.Addr())
			if err != nil {
				return disperse, err
			}
			conns = append(conns, conn)
			_, err = conn.Write(s.render(nil, number))
			for i := 0; i < c.answers && err == nil; i++ {
				err = receiveSuccess(conn)
			}
			if err != nil {
				return disperse, err
			}
		}
	}
	return disperse, nil
}

func receiveSuccess(conn *harness.Conn) error {
	reply, err := conn.Receive()
	if reply.Type == '-' {
		return errors.New(string(reply.Text))
	}
	return err
}

// A scene is the bystanders of one kind and size.
type scene struct {
	directives []string
	data       []fill
	crowds     []crowd
	blocked    int
}

var bystanders = []struct {
	name  string
	scene func(size int) scene
}{
	{"blocked, 200 and 2,000 clients", func(size int) scene {
		return scene{blocked: 200 * size, crowds: []crowd{
			{50 * size, "BLPOP " + otherThanLists + " queue:{k} 0", 0},
			{50 * size, "BZPOPMIN list ranking:{k} 0", 0},
			{50 * size, "XREAD BLOCK 0 STREAMS log 99999999999999-{k}", 0},
			{50 * size, "XREADGROUP GROUP workers w{k} BLOCK 0 STREAMS jobs >", 0},
		}}
	}},
	{"subscribed, 300 and 3,000 names", func(size int) scene {
		return scene{directives: []string{"--notify-keyspace-events", "KEA"}, crowds: []crowd{
			{100 * size, "SUBSCRIBE room.{k} ; PSUBSCRIBE __keyspace@0__:user:{k}:* news.*.{k}", 3},
		}}
	}},
	{"tracking, 200 and 2,000 clients", func(size int) scene {
		return scene{crowds: []crowd{
			{100 * size, "HELLO 3 ; CLIENT TRACKING ON BCAST PREFIX user:{k}: PREFIX cart:{k}:", 2},
			{100 * size, "HELLO 3 ; CLIENT TRACKING ON ; EXISTS list page:{k} " + otherThanLists, 3},
		}}
	}},
	{"watching, 200 and 2,000 clients", func(size int) scene {
		return scene{crowds: []crowd{
			{100 * size, "WATCH list " + otherThanLists, 1},
			{100 * size, "WATCH jobs stock:{k}", 1},
		}}
	}},
	{"stalled, 10 and 100 clients", func(size int) scene {
		return scene{data: []fill{{1, "SET large {x500000}"}}, crowds: []crowd{
			{10 * size, "PING" + strings.Repeat(" ; GET large", 12), 1},
		}}
	}},
	{"keys with deadlines, 100,000 and 1 M", func(size int) scene {
		return scene{data: []fill{{100_000 * size, "SET session:{k} v ; PEXPIRE session:{k} {r1000000}"}}}
	}},
	{"fields with deadlines, 50,000 and 500,000", func(size int) scene {
		return scene{data: []fill{{50_000 * size, "HSET tokens:{k/5} f{k} v ; HPEXPIRE tokens:{k/5} {r1000000} FIELDS 1 f{k}"}}}
	}},
}

func bystanderSuite() suite {
	var rows []row
	for _, kind := range bystanders {
		rows = append(rows, row{kind.name, func(t *trial) error {
			few, err := t.costsBeside(kind.scene(1))
			if err != nil {
				return err
			}
			many, err := t.costsBeside(kind.scene(10))
			for i, cost := range many {
				name := fmt.Sprintf("%s: %s", kind.name, families[i].name)
				t.samples = append(t.samples, sample{name: name, value: cost / few[i], unit: times, notes: []note{{"ns a command beside the most", cost}}})
			}
			return err
		}})
	}
	return suite{name: "bystanders", title: "Growth of a command's CPU time beside ten times the bystanders",
		goal: goal{mean: 1, ceiling: 2}, contenders: without("Valkey"), rows: rows}
}

// costsBeside returns the cost of a command of each family.
func (t *trial) costsBeside(s scene) (costs []float64, err error) {
	disperse, err := t.stage(s)
	defer disperse()
	for i := 0; i < len(families) && err == nil; i++ {
		var cost float64
		cost, err = t.costOf(families[i].script)
		costs = append(costs, cost)
	}
	return costs, err
}

// stage starts a server with a scene. The function that it returns is as gather's.
func (t *trial) stage(s scene) (disperse func(), err error) {
	err = t.start(append(logging("everysec"), s.directives...), append(s.data, fill{1, streamWithJob})...)
	if err != nil {
		return func() {}, err
	}
	disperse, err = t.gather(s.crowds...)
	if err == nil && s.blocked > 0 {
		err = t.control.AwaitInfo("clients", "blocked_clients", int64(s.blocked))
	}
	if err == nil {
		err = t.awaitCalm()
	}
	return disperse, err
}

// awaitCalm gives the server two seconds at most to finish what it has put off, such as the replies to stalled clients.
func (t *trial) awaitCalm() error {
	const pause = 50 * time.Millisecond
	for range 40 {
		spent, err := t.cpuOf(func() error {
			time.Sleep(pause)
			return nil
		})
		if err != nil || spent < pause/20 {
			return err
		}
	}
	return nil
}

// costOf returns the server's nanoseconds of CPU time for one command of a script, in pipelines of 100 operations.
func (t *trial) costOf(text string) (float64, error) {
	const operations = 100
	s := t.newScript(text, operations)
	batch := []byte(nil)
	for key := range operations {
		batch = s.render(batch, key)
	}
	var seen counter
	buffer := make([]byte, 256<<10)
	repeat := func(duration time.Duration) (err error) {
		seen.replies = 0
		for start := time.Now(); err == nil && time.Since(start) < duration; {
			due := seen.replies + operations*len(s.commands)
			_, err = t.control.Write(batch)
			for err == nil && seen.replies < due {
				err = seen.readFrom(t.control, buffer)
			}
		}
		return err
	}
	if err := repeat(t.duration / 50); err != nil {
		return 0, err
	}
	spent, err := t.cpuOf(func() error { return repeat(t.duration / 8) })
	return float64(spent) / float64(seen.replies), err
}

// cpuOf returns the server's CPU time during a job.
func (t *trial) cpuOf(job func() error) (time.Duration, error) {
	before, errBefore := cpuTime(t.server.Pid())
	err := job()
	after, errAfter := cpuTime(t.server.Pid())
	return after - before, errors.Join(errBefore, err, errAfter)
}
