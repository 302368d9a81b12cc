package crashtest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/engine/resp"
)

// keysPerType is small, so that writes meet each other's keys.
const keysPerType = 2

// operation is one atomic unit: a command, a script, or a transaction from MULTI to EXEC.
type operation [][]string

func (op operation) String() string { return fmt.Sprintf("%.40q", [][]string(op)) }

// mayChange reports whether an operation names a key, or is one of those that need not.
func (op operation) mayChange(k key) bool {
	return slices.ContainsFunc(op, func(command []string) bool {
		sweeps := func(template string) bool { return strings.HasPrefix(template, command[0]) }
		return slices.Contains(command[1:], k.name) || slices.ContainsFunc(sweeping, sweeps)
	})
}

// workload makes random operations.
type workload struct {
	random    *rand.Rand
	clock     func() time.Time
	templates []string
	streamID  int
}

func (w *workload) next() operation {
	if w.random.IntN(5) > 0 {
		return operation{w.fill(pick(w.random, w.templates))}
	}
	op := operation{{"MULTI"}}
	for range 2 + w.random.IntN(4) {
		op = append(op, w.fill(pick(w.random, w.templates)))
	}
	return append(op, []string{"EXEC"})
}

func (w *workload) fill(template string) []string {
	words := strings.Fields(template)
	if star := slices.Index(words, "*"); star > 0 && words[0] != "XADD" {
		times := 1 + w.random.IntN(3)
		if w.random.IntN(12) == 0 {
			times = w.random.IntN(200) + 1
		}
		words = append(words[:star:star], slices.Repeat(words[star+1:], times)...)
	}
	for i, word := range words {
		if name, ok := strings.CutPrefix(word, "$"); ok {
			words[i] = w.word(name)
		}
	}
	return words
}

func (w *workload) word(name string) string {
	number := func(from int64, span int) string { return strconv.FormatInt(from+int64(w.random.IntN(span)), 10) }
	switch name {
	case "k":
		return w.word(pick(w.random, []string{"s", "c", "l", "h", "e", "z", "x"}))
	case "v":
		return w.value()
	case "m":
		return "m" + number(0, 1<<(3+w.random.IntN(7)))
	case "n":
		return number(1, 20)
	case "db":
		return number(0, 2)
	case "id":
		w.streamID++
		return strconv.Itoa(w.streamID) + "-1"
	case "far":
		return number(w.clock().Add(24*time.Hour).UnixMilli(), 1000)
	case "soon":
		return number(w.clock().UnixMilli(), 100)
	case "past":
		return number(1, 1000)
	case "moves":
		return movesScript
	case "picks":
		return picksScript
	case "library":
		return fmt.Sprintf(libraryFormat, w.random.IntN(1000))
	}
	return name + number(0, keysPerType)
}

// value is mostly short, and sometimes spans many sectors.
func (w *workload) value() string {
	text := strconv.FormatUint(w.random.Uint64()>>w.random.IntN(64), 10)
	switch n := w.random.IntN(200); {
	case n == 0:
		return strings.Repeat(text+"\x00\r\n\xff", w.random.IntN(1000))
	case n < 20:
		return strings.Repeat(text+"-", w.random.IntN(20))
	}
	return text
}

// client is a connection to a server, over a socket or within the process.
type client interface {
	// exchange sends commands together. If the connection breaks, it returns the replies that came.
	exchange(commands ...[]string) ([]resp.Reply, error)
	close()
}

// ask runs one command that must succeed.
func ask(c client, args ...string) (resp.Reply, error) {
	replies, err := c.exchange(args)
	if err != nil {
		return resp.Reply{}, err
	}
	if replies[0].IsError() {
		return resp.Reply{}, fmt.Errorf("%.40q got the reply %q", args, replies[0].Text)
	}
	return replies[0], nil
}

// supported returns the templates whose commands the server knows, and notes the others.
// It asks with bare names, which changes nothing on a server that is still empty.
func (t *tale) supported(c client, templates []string) (known []string, err error) {
	for _, template := range templates {
		name, _, _ := strings.Cut(template, " ")
		replies, err := c.exchange([]string{name})
		if err != nil {
			return nil, err
		}
		if !strings.Contains(string(replies[0].Text), "unknown command") {
			known = append(known, template)
		} else {
			t.skipped = append(t.skipped, name)
		}
	}
	return known, nil
}
