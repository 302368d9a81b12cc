package pubsub

import (
	"fmt"
	"time"

	"github.com/cairn/cairn/engine/resp"
)

// Monitors reports whether the subscriber gets every command.
func (s *Subscriber) Monitors() bool { return s.monitors }

// StartMonitoring has every command sent to the subscriber.
func (h *Hub) StartMonitoring(s *Subscriber) {
	if !s.monitors {
		s.monitors = true
		h.monitors = append(h.monitors, s)
	}
}

func (h *Hub) stopMonitoring(s *Subscriber) {
	if s.monitors {
		s.monitors = false
		h.monitors = without(h.monitors, s)
	}
}

// IsMonitored reports whether anybody gets every command.
func (h *Hub) IsMonitored() bool { return len(h.monitors) > 0 }

// TellMonitors sends the line for a command, which came from an address or from "lua".
func (h *Hub) TellMonitors(at time.Time, db int, from string, args [][]byte) {
	micros := at.UnixMicro()
	line := fmt.Appendf(nil, "%d.%06d [%d %s]", micros/1e6, micros%1e6, db, from)
	for _, arg := range args {
		line = resp.AppendQuoted(append(line, ' '), arg)
	}
	text := string(line)
	for _, s := range h.monitors {
		s.client.Outbox().Status(text)
	}
}
