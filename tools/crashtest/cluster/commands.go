package cluster

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/tools/crashtest/register"
)

const (
	// ledgerKey is also the name of the channel on which its writes are announced.
	ledgerKey       = "ledger"
	announceScript  = `redis.call('RPUSH', KEYS[1], ARGV[1]); return redis.call('PUBLISH', KEYS[1], ARGV[1])`
	longestPipeline = 4
)

// appendToLedger sends a pipeline of writes, and returns the outcome of the last that it has waited for.
func (c *crowd) appendToLedger(server *conn, random *rand.Rand) (result outcome) {
	var request []byte
	ids := make([]int, 1+random.IntN(longestPipeline))
	for i := range ids {
		ids[i] = c.ledger.begin(server.machine.name)
		command := [][]string{{"RPUSH"}, {"EVAL", announceScript, "1"}}[random.IntN(2)]
		request = resp.AppendRequest(request, append(command, ledgerKey, strconv.Itoa(ids[i]))...)
	}
	if _, err := server.Write(request); err != nil {
		return unknown
	}
	for _, id := range ids {
		_, result = c.receive(server, "a write to the ledger")
		c.ledger.finish(id, result)
		switch result {
		case acknowledged:
			c.writes.Add(1)
		case unknown:
			return unknown
		}
	}
	return result
}

func (c *crowd) accessRegister(server *conn, random *rand.Rand) outcome {
	return c.access(server, c.history.current(), register.Random(random))
}

func (c *crowd) access(server *conn, w *window, a register.Access) outcome {
	op := operation{Access: a, machine: server.machine.name, call: time.Now()}
	reply, result := c.send(server, a.Args(w.key))
	op.end = time.Now()
	if result == acknowledged {
		var err error
		if op.Answer, err = register.Parse(reply); err != nil {
			c.noteOdd(server, a.Command, reply)
		}
	}
	if result != refused {
		c.history.record(w, op)
	}
	return result
}

func (c *crowd) send(server *conn, args []string) (resp.Reply, outcome) {
	if err := server.Send(args...); err != nil {
		return resp.Reply{}, unknown
	}
	return c.receive(server, args[0])
}

func (c *crowd) receive(server *conn, command string) (resp.Reply, outcome) {
	reply, err := server.Receive()
	switch {
	case err != nil:
		return reply, unknown
	case isRefusal(reply):
		return reply, refused
	case reply.Type == '-':
		c.noteOdd(server, command, reply)
		return reply, unknown
	}
	c.operations.Add(1)
	return reply, acknowledged
}

func (c *crowd) noteOdd(server *conn, command string, reply resp.Reply) {
	c.odd.CompareAndSwap(nil, new(fmt.Sprintf("%s answered %s with %.200q.", server.machine.name, command, reply)))
}
