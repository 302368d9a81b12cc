package transcript

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/test/replies"
)

// A player runs one story against one server.
type player struct {
	t        *testing.T
	node     *harness.Node
	resp3    bool
	observer *harness.Client // takes no part in the story
	clients  map[string]*harness.Client
	kept     string
}

func newPlayer(t *testing.T, node *harness.Node, resp3 bool) *player {
	p := &player{t: t, node: node, resp3: resp3, observer: node.Client(), clients: map[string]*harness.Client{}}
	p.observer.Must("PING")
	return p
}

func (p *player) client(name string) *harness.Client {
	if p.clients[name] == nil {
		p.clients[name] = p.node.Client()
		if p.resp3 {
			p.clients[name].Must("HELLO", "3")
		}
	}
	return p.clients[name]
}

// play runs a step and returns its reply as it is recorded, or "" if there is none.
func (p *player) play(step *line) string {
	args := slices.Clone(step.args)
	for i, arg := range args {
		if arg == "$kept" {
			args[i] = p.kept
		}
	}
	reply, replied := p.act(step, args)
	if !replied {
		return ""
	}
	if step.keep {
		p.kept = string(reply.Text)
		if reply.Type == ':' {
			p.kept = fmt.Sprint(reply.Int)
		}
	}
	return abridge(step.rule().Format(reply))
}

func (l *line) rule() replies.Rule {
	if len(l.args) == 0 {
		return replies.RuleFor(l.marker, "")
	}
	return replies.RuleFor(l.marker, l.args[0])
}

func (p *player) act(step *line, args []string) (reply resp.Reply, replied bool) {
	client := p.client(step.connection)
	switch step.action {
	case "", "@until":
		return client.Do(args...), true
	case "@scan":
		return client.ScanAll(args...), true
	case "@read":
		return client.Receive(), true
	case "@send":
		harness.Check(p.t, client.Send(args...))
	case "@block":
		p.change("blocked_clients", +1, func() error { return client.Send(args...) })
	case "@close":
		p.change("connected_clients", -1, client.Close)
		delete(p.clients, step.connection)
	case "@sleep":
		duration, err := time.ParseDuration(args[0] + "ms")
		harness.Check(p.t, err)
		time.Sleep(duration)
	}
	return reply, false
}

// change does something, and waits until the server's count of clients shows it.
func (p *player) change(field string, by int64, do func() error) {
	before, err := p.observer.InfoInt("clients", field)
	harness.Check(p.t, err)
	harness.Check(p.t, do())
	harness.Check(p.t, p.observer.AwaitInfo("clients", field, before+by))
}

// abridge keeps the files readable: the end of a long reply is compared by its hash.
func abridge(reply string) string {
	if len(reply) <= 1000 {
		return reply
	}
	return fmt.Sprintf("%s... SHA-256 %x", reply[:200], sha256.Sum256([]byte(reply)))
}
