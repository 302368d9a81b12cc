package crashtest

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/recovery/node"
)

// Each lane has a database of its own, after these two.
const (
	sharedDB = iota
	ballastDB
	firstLaneDB
)

// target is a server that a crowd of clients can use and crash.
type target interface {
	// start recovers the server, perhaps with crashes on the way, and returns once it serves.
	start() error
	connect() (client, error)
	// crash lets the clients work for a while, and then crashes the server.
	crash()
	// finish ends the server and the story, and attaches the evidence to a failure.
	finish(outcome error) error
	size() crowdSize
}

type crowdSize struct{ rounds, lanes, ballast int }

// crowd is a story with many clients. Those in lanes are checked against a
// twin: an engine that never crashes. The others share keys, and their history must be linearizable.
type crowd struct {
	*tale
	crowdSize
	target    target
	lanes     []*lane
	registers *registers
}

func runCrowd(t *tale, target target) (err error) {
	defer func() { err = target.finish(err) }()
	twin, err := openNode(nodeOptions(sim.New(0), simulatedConfig("--appendfsync", "no"), t.random))
	if err != nil {
		return err
	}
	defer func() { _ = twin.Halt() }() // nothing reads its disk again
	c := &crowd{tale: t, target: target, crowdSize: target.size(), registers: new(registers)}
	if err := c.prepare(twin); err != nil {
		return err
	}
	for round := 0; round < c.rounds && t.ctx.Err() == nil && err == nil; round++ {
		if err = c.work(); err == nil {
			err = target.start()
		}
		if err == nil {
			err = c.check()
		}
	}
	return err
}

func (c *crowd) prepare(twin *node.Assembly) error {
	if err := c.target.start(); err != nil {
		return err
	}
	server, err := c.target.connect()
	if err != nil {
		return err
	}
	defer server.close()
	if err := c.requireEmpty(server); err != nil {
		return err
	}
	templates, err := c.supported(server, append(determined, fleeting))
	if err != nil {
		return err
	}
	for i := range c.crowdSize.lanes {
		l := &lane{db: firstLaneDB + i, twin: connect(twin), workload: workload{random: c.fork(), clock: time.Now, templates: templates}}
		c.lanes = append(c.lanes, l)
	}
	return c.loadBallast(server)
}

// requireEmpty keeps the test away from a server that was pointed at somebody's data.
func (c *crowd) requireEmpty(server client) error {
	for db := range firstLaneDB + c.crowdSize.lanes {
		if _, err := ask(server, "SELECT", strconv.Itoa(db)); err != nil {
			return err
		}
		if size, err := ask(server, "DBSIZE"); err != nil || size.Int > 0 {
			return cmp.Or(err, errors.New("the server starts with data, so it does not use the scratch directory; nothing was written"))
		}
	}
	return nil
}

func (c *crowd) ballastKeys() []string {
	keys := make([]string, c.ballast)
	for i := range keys {
		keys[i] = "ballast:" + strconv.Itoa(i)
	}
	return keys
}

// loadBallast adds keys that never change, so that snapshots and recovery last long enough to be hit.
func (c *crowd) loadBallast(server client) error {
	args := []string{"MSET"}
	for _, name := range c.ballastKeys() {
		args = append(args, name, name)
	}
	if _, err := ask(server, "SELECT", strconv.Itoa(ballastDB)); err != nil {
		return err
	}
	_, err := ask(server, args...)
	return err
}

// work runs all clients until the server crashes under them.
func (c *crowd) work() error {
	type job struct {
		db  int
		run func(client)
	}
	var jobs []job
	for _, l := range c.lanes {
		jobs = append(jobs, job{l.db, l.work})
	}
	for id := range registerClients {
		random := c.fork()
		jobs = append(jobs, job{sharedDB, func(server client) { c.registers.work(server, id, random) }})
	}
	var clients sync.WaitGroup
	defer clients.Wait()
	defer c.target.crash()
	begin := make(chan struct{})
	defer close(begin)
	for _, j := range jobs {
		server, err := c.target.connect()
		if err != nil {
			return err
		}
		if _, err := ask(server, "SELECT", strconv.Itoa(j.db)); err != nil {
			server.close()
			return err
		}
		clients.Go(func() {
			defer server.close()
			<-begin
			j.run(server)
		})
	}
	return nil
}

func (c *crowd) check() error {
	server, err := c.target.connect()
	if err != nil {
		return err
	}
	defer server.close()
	for _, l := range c.lanes {
		c.counts.Writes += int64(len(l.replies))
		if err := l.check(server); err != nil {
			return err
		}
	}
	if err := c.registers.check(server); err != nil {
		return err
	}
	c.counts.Histories++
	return c.checkBallast(server)
}

func (c *crowd) checkBallast(server client) error {
	names := c.ballastKeys()
	replies, err := server.exchange([]string{"SELECT", strconv.Itoa(ballastDB)}, append([]string{"MGET"}, names...))
	if err != nil {
		return err
	}
	if len(replies[1].Items) != len(names) {
		return fmt.Errorf("MGET got the reply %.100q", replies[1])
	}
	for i, value := range replies[1].Items {
		if string(value.Text) != names[i] {
			return failf("key %s, which was set once and acknowledged, now holds %.40q", names[i], value)
		}
	}
	return nil
}
