package cluster

import (
	"strings"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/cairn/cairn/tools/crashtest/register"
)

func TestTheLedgerIsAudited(t *testing.T) {
	ids := func(entries []entry) (text string) {
		for _, e := range entries {
			text += e.id
		}
		return text
	}
	for _, c := range []struct{ earlier, list, lost, takenBack, unfounded string }{
		{list: "0 3"},
		{list: "3 1 0"},
		{list: "3", lost: "0"},
		{list: "0", takenBack: "3"},
		{earlier: "0 1 3", list: "0 3", takenBack: "1"},
		{list: "0 2 3", unfounded: "2"},
		{list: "0 0 3", unfounded: "0"},
		{list: "0 3 9", unfounded: "9"},
	} {
		var l ledger
		for _, result := range []outcome{acknowledged, unknown, refused, unknown} {
			l.finish(l.begin("node1"), result)
		}
		l.saw("a subscriber", "3")
		l.audit(strings.Fields(c.earlier))
		if a := l.audit(strings.Fields(c.list)); ids(a.lost) != c.lost || ids(a.takenBack) != c.takenBack || ids(a.unfounded) != c.unfounded {
			t.Errorf("%+v gives:\n%s", c, a.describe())
		}
	}
}

func TestAWindowIsChecked(t *testing.T) {
	at := func(call, end int64, a register.Access, answer register.Answer) operation {
		return operation{Access: a, Answer: answer, call: time.Unix(call, 0), end: time.Unix(end, 0)}
	}
	read := func(call, value int64) operation {
		return at(call, call+1, register.Read, register.Answer{Known: true, Value: value})
	}
	increment := register.Access{Command: "INCRBY", Argument: 5}
	answered := at(10, 20, increment, register.Answer{Known: true, Value: 5})
	unanswered := at(10, 20, increment, register.Answer{})
	for name, c := range map[string]struct {
		operations []operation
		want       porcupine.CheckResult
	}{
		"an old value during a write":  {[]operation{answered, read(15, 0)}, porcupine.Ok},
		"a stale read":                 {[]operation{answered, read(30, 0)}, porcupine.Illegal},
		"a write that lands late":      {[]operation{unanswered, read(30, 0), read(40, 5)}, porcupine.Ok},
		"a write that is taken back":   {[]operation{unanswered, read(30, 5), read(40, 0)}, porcupine.Illegal},
		"a value before it is written": {[]operation{unanswered, read(1, 5)}, porcupine.Illegal},
	} {
		if got := (&window{operations: c.operations}).check(); got != c.want {
			t.Errorf("%s is %s", name, got)
		}
	}
}
