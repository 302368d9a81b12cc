//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/cairn/cairn/engine/resp"
)

// A workload is a stream of operations on keys that are drawn evenly.
type workload struct {
	name         string
	data         []fill
	lua          string // loaded before the run
	dumped       string // the name, such as "user:{k}", of the first key, whose payload the script uses
	script       string
	keys         int      // default: the count of the first fill
	clients      int      // default 50
	pipeline     int      // commands in a batch
	directives   []string // default: a log that is synced every second
	transport    transport
	target       float64 // the least ratio, if the suite's goal does not say it
	subscribers  int     // of the channel "news"
	nullsAreFine bool
	lasts        int // times as long as a usual round; default 1
	// trailer, unless nil, is one more request after each batch, which does not count as work.
	trailer []byte
	// operation stands in for script where arguments are binary. It gives the commands for each number below keys.
	operation func(n int) [][]string
}

func (w workload) row() row {
	return row{name: w.name, measure: func(t *trial) error {
		directives := w.directives
		if directives == nil {
			directives = logging("everysec")
		}
		t.target = w.target
		if err := t.startOver(w.transport, directives, w.data...); err != nil {
			return err
		}
		rate, notes, err := t.throughput(w)
		t.report(rate/1e3, thousandsPerSecond, notes...)
		return err
	}}
}

// render draws twice as many operations as there are keys, as far as that is reasonable.
func (w workload) render(t *trial) (batches [][]byte, perBatch int) {
	const maxBytes = 256 << 20
	if w.operation != nil {
		return w.renderOperations()
	}
	keys := w.keys
	if keys == 0 {
		keys = w.data[0].count
	}
	s := t.newScript(w.script, t.scaled(keys))
	operations := max(1, w.pipeline/len(s.commands))
	text := make([]byte, 0, maxBytes)
	for drawn := 0; drawn < max(2*s.keys, 200_000) && len(text) < maxBytes/10*9; drawn += operations {
		from := len(text)
		for range operations {
			text = s.render(text, s.random.IntN(s.keys))
		}
		text = append(text, w.trailer...)
		batches = append(batches, text[from:])
	}
	return batches, operations * len(s.commands)
}

func (w workload) renderOperations() (batches [][]byte, perBatch int) {
	batches = make([][]byte, w.keys)
	for n := range batches {
		for _, command := range w.operation(n) {
			batches[n] = resp.AppendRequest(batches[n], command...)
		}
	}
	return batches, len(w.operation(0))
}

// generator connects the workload's clients. The caller closes it.
func (t *trial) generator(w workload) (*generator, error) {
	if w.lua != "" {
		if err := t.do("SCRIPT", "LOAD", w.lua); err != nil {
			return nil, err
		}
	}
	if w.dumped != "" {
		if err := t.keepPayload(t.firstKey(w.dumped)); err != nil {
			return nil, err
		}
	}
	g, err := newGenerator(w.render(t))
	if err != nil {
		return nil, err
	}
	if w.trailer != nil {
		g.uncounted = 1
	}
	at := cmp.Or(t.endpoint, endpoint{network: "tcp", address: t.server.Addr()})
	clients := cmp.Or(w.clients, 50)
	if clients > 1 {
		clients = stretched(clients, t.variation.clients)
	}
	for range clients {
		err = errors.Join(err, g.connect(at))
	}
	for range w.subscribers {
		err = errors.Join(err, g.connect(at, "SUBSCRIBE", "news"))
	}
	if err != nil {
		g.close()
	}
	return g, err
}

// throughput returns commands per second after a warm-up, and how busy each side was.
func (t *trial) throughput(w workload) (rate float64, notes []note, err error) {
	g, err := t.generator(w)
	if err != nil {
		return 0, nil, err
	}
	defer g.close()
	if err := g.run(t.duration / 4); err != nil {
		return 0, nil, err
	}
	g.commands = 0
	lockedBefore, err6 := t.lockTime()
	serverBefore, err1 := cpuTime(t.server.Pid())
	clientBefore, err2 := cpuTime(os.Getpid())
	elapsed, err3 := timed(func() error { return g.run(t.duration * time.Duration(max(w.lasts, 1))) })
	server, err4 := cpuTime(t.server.Pid())
	client, err5 := cpuTime(os.Getpid())
	locked, err7 := t.lockTime()
	server = server - serverBefore
	client = client - clientBefore

	err = errors.Join(err1, err2, err3, err4, err5, err6, err7)
	if g.commands == 0 || g.nulls() > 0 && !w.nullsAreFine {
		err = errors.Join(err, fmt.Errorf("%d commands were answered, with %d nulls", g.commands, g.nulls()))
	}
	share := func(part time.Duration) float64 { return 100 * float64(part) / float64(elapsed) }
	notes = []note{{"Server CPU %", share(server)}, {"Client CPU %", share(client)}}
	if t.contender.isCairn() {
		notes = append(notes, note{"Under the lock %", share(locked - lockedBefore)})
	}
	if t.byCPU {
		elapsed = server
	}
	return float64(g.commands) / elapsed.Seconds(), notes, err
}

// lockTime is how long Cairn has held its engine lock.
func (t *trial) lockTime() (time.Duration, error) {
	if !t.contender.isCairn() {
		return 0, nil
	}
	info, err := t.control.Info("stats")
	if err != nil {
		return 0, err
	}
	return time.ParseDuration(info["engine_lock_held_microseconds"] + "us")
}

// during keeps the generator running for as long as the job takes.
func (g *generator) during(job func() error) error {
	ended := make(chan error)
	go func() { ended <- g.run(24 * time.Hour) }()
	err := job()
	g.stopped.Store(true)
	return errors.Join(err, <-ended)
}

func timed(job func() error) (time.Duration, error) {
	start := time.Now()
	err := job()
	return time.Since(start), err
}

func inMilliseconds(d time.Duration) float64 { return d.Seconds() * 1e3 }
