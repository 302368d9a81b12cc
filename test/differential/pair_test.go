package differential

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/test/generator"
	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/test/replies"
)

// A pair is a connection to each server, kept in the same state.
type pair struct {
	t            *testing.T
	cairn, redis *harness.Client
	history      []command
	inMulti      bool
	queued       []command
}

type command struct {
	args   []string
	marker string
}

func (c command) name() string { return strings.ToUpper(c.args[0]) }

func (c command) String() string {
	words := make([]string, len(c.args))
	for i, arg := range c.args {
		words[i] = strconv.QuoteToASCII(arg)
		if words[i] == `"`+arg+`"` && arg != "" && !strings.Contains(arg, " ") {
			words[i] = arg
		}
		if len(arg) > 40 && strings.Count(arg, arg[:1]) == len(arg) {
			words[i] = fmt.Sprintf("%q*%d", arg[:1], len(arg))
		}
	}
	return fmt.Sprintf("%.400s", strings.Join(words, " "))
}

// keys relies on the names that common.txt gives to keys.
func (c command) keys() (keys []string) {
	for _, arg := range c.args {
		if strings.HasPrefix(arg, "k:") && !slices.Contains(keys, arg) {
			keys = append(keys, arg)
		}
	}
	return keys
}

// looseMarkers are needed here but not in transcripts, where the author knows the encoding and the deadline.
var looseMarkers = map[string]string{
	"HGETALL": "@pairs", "HKEYS": "@unordered", "HVALS": "@unordered",
	"EXPIRETIME": "@seconds", "HEXPIRETIME": "@seconds", "PEXPIRETIME": "@millis", "HPEXPIRETIME": "@millis",
}

func (c command) rule() replies.Rule {
	if c.marker != "" && c.marker != generator.Realign {
		return replies.Markers[c.marker]
	}
	return replies.RuleFor(looseMarkers[c.name()], c.name())
}

// run sends a command to both servers, and compares the replies and the encodings of its keys.
func (p *pair) run(c command) {
	special := specialCases[c.name()]
	if p.inMulti && (special != nil && looseMarkers[c.name()] == "" || c.marker == generator.Realign) {
		return // these need questions of their own, which would only be queued
	}
	p.history = append(p.history, c)
	touched := append(p.queued, c)
	if special != nil && !p.inMulti && (len(c.args) > 1 || c.name() == "RANDOMKEY") {
		special(p, c)
	} else {
		p.exchange(c)
	}
	if p.inMulti {
		return
	}
	for _, done := range touched {
		for _, key := range done.keys() {
			p.compareEncoding(key, done.marker == generator.Realign)
		}
	}
}

func (p *pair) exchange(c command) {
	want := p.ask(p.redis, "Redis", c)
	got := p.ask(p.cairn, "Cairn", c)
	if c.name() == "EXEC" && len(want.Items) > 0 && len(got.Items) == len(want.Items) {
		for i, queued := range p.queued {
			p.compare(queued, queued.rule(), got.Items[i], want.Items[i])
		}
	} else {
		p.compare(c, c.rule(), got, want)
	}

	switch status := replies.Format(want); {
	case status == "+QUEUED":
		p.queued = append(p.queued, c)
	case c.name() == "MULTI" && status == "+OK":
		p.inMulti = true
	case c.name() == "EXEC", c.name() == "DISCARD" && status == "+OK", status == "+RESET":
		p.inMulti = false
		p.queued = nil
	}
}

// ask is Client.Do, but shows the history if the server dies or hangs.
func (p *pair) ask(client *harness.Client, server string, c command) resp.Reply {
	reply, err := client.Conn.Do(c.args...)
	if err != nil {
		p.fail(c.keys(), "%s did not answer %v: %v", server, c, err)
	}
	return reply
}

func (p *pair) compare(c command, rule replies.Rule, got, want resp.Reply) {
	if got, want := rule.Format(got), rule.Format(want); !rule.Match(got, want) {
		p.fail(c.keys(), "%v\n%s", c, replies.Contrast(got, want))
	}
}

func (p *pair) compareEncoding(key string, mayDiffer bool) {
	c := command{args: []string{"OBJECT", "ENCODING", key}}
	got := p.cairn.Do(c.args...)
	want := p.redis.Do(c.args...)
	if !mayDiffer || got.Null || want.Null {
		p.compare(c, c.rule(), got, want)
	} else if string(got.Text) != string(want.Text) || string(want.Text) == "quicklist" { // its nodes decide when it turns back
		p.realign(key)
	}
}

// realign loads Redis's copy of a key into both servers, after which their encodings must agree.
func (p *pair) realign(key string) {
	deadline := strconv.FormatInt(max(p.redis.Must("PEXPIRETIME", key).Int, 0), 10)
	p.run(command{args: []string{"RESTORE", key, deadline, string(p.redis.Must("DUMP", key).Text), "REPLACE", "ABSTTL"}})
}

// fail ends the run, showing the latest commands and earlier ones that named the keys.
func (p *pair) fail(keys []string, format string, args ...any) {
	var lines []string
	for i, c := range slices.Backward(p.history) {
		related := slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(c.args, key) })
		if len(lines) < 25 && (related || len(lines) < 5 || keys == nil || c.args[0][0] == '(') {
			lines = append(lines, fmt.Sprintf("%6d  %v", i, c))
		}
	}
	slices.Reverse(lines)
	p.t.Fatalf("after\n%s\n\n%s", strings.Join(lines, "\n"), fmt.Sprintf(format, args...))
}

// note puts an event into the history.
func (p *pair) note(event string) {
	p.history = append(p.history, command{args: strings.Fields("(" + event + ")")})
}
