package engine

import (
	"fmt"
	"slices"

	"github.com/cairn/cairn/engine/resp"
)

// StartMonitoring has every command sent to the client.
func (client *Client) StartMonitoring() {
	if !client.monitors {
		client.monitors, client.engine.monitors = true, append(client.engine.monitors, client)
	}
}

// StopMonitoring undoes StartMonitoring.
func (client *Client) StopMonitoring() {
	if client.monitors {
		client.monitors, client.engine.monitors = false, without(client.engine.monitors, client)
	}
}

// IsMonitor reports whether the client gets every command.
func (client *Client) IsMonitor() bool { return client.monitors }

func without(clients []*Client, client *Client) []*Client {
	at := slices.Index(clients, client)
	return slices.Delete(clients, at, at+1)
}

// Redact hides an argument from SLOWLOG and MONITOR. Call it once the argument has been used.
func (c *Call) Redact(index int) { c.Args[index] = []byte("(redacted)") }

func (e *Engine) feedMonitors(c *Call) {
	if len(e.monitors) == 0 || c.Recovering() {
		return
	}
	source := c.Client.Address
	switch {
	case c.script != nil:
		source = "lua"
	case c.Client.Unix:
		source = "unix:" + e.settings.UnixSocket
	}
	now := e.clock().UnixMicro()
	line := fmt.Appendf(nil, "%d.%06d [%d %s]", now/1e6, now%1e6, c.DB(), source)
	for _, arg := range c.Args {
		line = resp.AppendQuoted(append(line, ' '), arg)
	}
	text := string(line)
	for _, monitor := range e.monitors {
		monitor.Send(func(w *resp.Writer) { w.Status(text) })
	}
}
