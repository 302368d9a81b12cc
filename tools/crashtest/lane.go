package crashtest

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/cairn/cairn/engine/resp"
)

const maxPipeline = 8

// lane is a client that has a database to itself, so the order of its writes is known.
type lane struct {
	workload
	db   int
	twin client

	// Since the last check.
	sent    []operation
	replies []resp.Reply // to the first of those, which are the acknowledged ones
}

// work sends pipelines of writes until the connection breaks.
func (l *lane) work(server client) {
	for err := error(nil); err == nil; {
		from := len(l.sent)
		for range 1 + l.random.IntN(maxPipeline) {
			l.sent = append(l.sent, l.nextOrFlush())
		}
		var replies []resp.Reply
		replies, err = server.exchange(slices.Concat(l.sent[from:]...)...)
		for _, op := range l.sent[from:] {
			if len(replies) < len(op) {
				break
			}
			l.replies, replies = append(l.replies, replies[len(op)-1]), replies[len(op):]
		}
	}
}

func (l *lane) nextOrFlush() operation {
	if l.random.IntN(2000) == 0 {
		return operation{{"FLUSHDB"}}
	}
	return l.next()
}

// check requires that the server holds all acknowledged operations, and of the
// rest some first ones, each of them whole. It leaves the twin in that state.
func (l *lane) check(server client) error {
	recovered, err := readState(server, l.db)
	if err != nil {
		return err
	}
	if err := l.replayAcknowledged(); err != nil {
		return err
	}
	acknowledged := len(l.replies)
	unanswered := l.sent[len(l.replies):]
	l.sent = nil
	l.replies = nil
	var problem string
	for i := 0; ; i++ {
		want, err := readState(l.twin, l.db)
		if err != nil {
			return err
		}
		now := time.Now().UnixMilli()
		if len(recovered.differing(want, now)) == 0 {
			return nil
		}
		if i == 0 {
			problem = recovered.explain(want, now)
		}
		if i == len(unanswered) {
			return failf("After a crash, a client's data is not what its %d acknowledged writes left, nor what its %d unanswered ones add: %s",
				acknowledged, len(unanswered), problem)
		}
		if _, err := l.twin.exchange(unanswered[i]...); err != nil {
			return err
		}
	}
}

// replayAcknowledged brings the twin up to date. A server that answered otherwise cannot be judged by it.
func (l *lane) replayAcknowledged() error {
	if _, err := ask(l.twin, "SELECT", strconv.Itoa(l.db)); err != nil {
		return err
	}
	for i, got := range l.replies {
		replies, err := l.twin.exchange(l.sent[i]...)
		if err != nil {
			return err
		}
		if want := replies[len(replies)-1]; !sameReply(got, want) {
			return fmt.Errorf("the server answered %s with %.100q, where %.100q was expected", l.sent[i], got, want)
		}
	}
	return nil
}

// sameReply lets servers word their errors differently.
func sameReply(a, b resp.Reply) bool {
	if a.IsError() || b.IsError() {
		return a.IsError() == b.IsError()
	}
	return a.Null == b.Null && string(a.Text) == string(b.Text) && slices.EqualFunc(a.Items, b.Items, sameReply)
}
