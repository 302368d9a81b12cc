package cluster

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// clockLayout is local time, as in the servers' logs.
const clockLayout = "15:04:05.000000"

// diary is what the tester did to a group, and when.
type diary struct {
	mu   sync.Mutex
	text strings.Builder
}

func (d *diary) note(event string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	fmt.Fprintln(&d.text, time.Now().Format(clockLayout), event)
}

// keepEvidence writes what explains a failure beside the data. The group and its clients have stopped.
func (s *story) keepEvidence() (err error) {
	files := map[string]string{"faults.log": s.diary.text.String()}
	if s.latest != nil {
		files["history.log"] = s.latest.crowd.history.describe()
		files["ledger.log"] = s.latest.audit.describe()
	}
	for _, m := range s.group.machines {
		files[m.name+".log"] = m.server.Output()
		if m.sentinel != nil {
			files[m.name+"-sentinel.log"] = m.sentinel.Output()
		}
		err = errors.Join(err, m.disk.keep())
	}
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
	}
	return err
}

func (h *history) describe() string {
	var text strings.Builder
	for _, w := range h.windows {
		for _, op := range slices.SortedFunc(slices.Values(w.operations), func(a, b operation) int { return a.call.Compare(b.call) }) {
			reply := string(unknown)
			if op.Known {
				reply = strconv.FormatInt(op.Value, 10)
			}
			fmt.Fprintln(&text, span(op.call, op.end), op.machine, strings.Join(op.Args(w.key), " "), "->", reply)
		}
	}
	return text.String()
}

func (a audit) describe() string {
	var text strings.Builder
	list := func(verdict string, entries []entry) {
		for _, e := range entries {
			fmt.Fprintf(&text, "%s %s id %s: %s; it was %s, and shown by %q\n", span(e.call, e.end), e.machine, e.id, verdict, e.outcome, e.witness)
		}
	}
	list("lost", a.lost)
	list("taken back", a.takenBack)
	list("unfounded", a.unfounded)
	return text.String()
}

func span(call, end time.Time) string {
	return call.Format(clockLayout) + " " + end.Format(clockLayout)
}
