// Package configure holds CONFIG.
package configure

import (
	"errors"
	"net"
	"strings"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/savefile"
	"github.com/cairn/cairn/engine/command/users"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
)

const flags = spec.Admin | spec.NoScript | spec.Loading | spec.Stale | spec.NoData

var onAllNodes = []string{"request_policy:all_nodes", "response_policy:all_succeeded"}

// Commands are the family's rows.
var Commands = []engine.Command{{
	Name: "CONFIG", Arity: -2, Group: spec.ServerGroup, Since: "2.0.0", Summary: "Reads and changes the settings.",
	Sub: []engine.Command{
		{Name: "GET", Arity: -3, Flags: flags, Serve: get,
			Since: "2.0.0", Syntax: "parameter [parameter ...]", Summary: "Shows the settings whose names match the patterns."},
		{Name: "SET", Arity: -4, Flags: flags, Serve: set, Tips: onAllNodes,
			Since: "2.0.0", Syntax: "parameter value [parameter value ...]", Summary: "Changes settings: all of them, or none."},
		{Name: "RESETSTAT", Arity: 2, Flags: flags, Serve: resetStats, Tips: onAllNodes,
			Since: "2.0.0", Summary: "Zeroes the counters in INFO."},
		{Name: "REWRITE", Arity: 2, Flags: flags, Serve: rewrite, Tips: onAllNodes,
			Since: "2.8.0", Summary: "Saves the settings to the configuration file."},
		engine.HelpRow("5.0.0"),
	},
}}

func get(c *engine.ServerCall) error {
	var patterns []string
	for _, arg := range c.Args[2:] {
		patterns = append(patterns, string(arg))
	}
	found := c.Config().Get(patterns...)
	c.Out.Map(len(found))
	for _, setting := range found {
		c.Out.BulkString(setting.Name)
		c.Out.BulkString(setting.Value)
	}
	return nil
}

func set(c *engine.ServerCall) error {
	var changes []config.Setting
	for at := 2; at+1 < len(c.Args); at += 2 {
		change := config.Setting{Name: string(c.Args[at]), Value: string(c.Args[at+1])}
		changes = append(changes, change)
		if config.IsSecret(change.Name) {
			c.Redact(at + 1)
		}
	}
	if len(c.Args)%2 != 0 {
		return spec.ErrSyntax
	}
	changed, err := c.Config().With(changes...)
	if err != nil {
		return err
	}
	if err := c.SetConfig(changed); err != nil {
		return blame(changes, err)
	}
	if !awaitDisk(c, changes) {
		c.Out.OK()
	}
	return nil
}

// awaitDisk has a memory-only server turn durable if the settings now ask for that, and reports
// whether the reply waits for it. Every write that is acknowledged after an OK is then on the disk.
func awaitDisk(c *engine.ServerCall, changes []config.Setting) bool {
	snapshots := c.Engine().Snapshots()
	if snapshots == nil || c.Config().MemoryOnly() {
		return false
	}
	if !c.CanBlock() {
		snapshots.TurnDurable(nil)
		return false
	}
	waits := make(chan *engine.Wait, 1)
	turns := snapshots.TurnDurable(func(err error) {
		(<-waits).Finish(func(w *resp.Writer) {
			if err == nil {
				w.OK()
			} else {
				w.Error("ERR " + config.SetFailed(strings.ToLower(changes[0].Name), err).Error())
			}
		})
	})
	if turns {
		waits <- c.AwaitOutcome()
	}
	return turns
}

// blame names the change that the running server could not follow.
func blame(changes []config.Setting, err error) error {
	socketError, _ := errors.AsType[*net.OpError](err)
	for _, change := range changes {
		switch name := strings.ToLower(change.Name); {
		case socketError != nil && (name == "port" || name == "tls-port"):
			return config.SetFailed(name, spec.Errorf("Unable to listen on this port: %v", err))
		case socketError != nil && name == "bind":
			return config.SetFailed(name, spec.Errorf("Failed to bind to specified addresses: %v", err))
		case socketError == nil && strings.HasPrefix(name, "tls-"):
			return config.SetFailed(name, spec.Errorf("Unable to update TLS configuration: %v", err))
		}
	}
	return config.SetFailed(changes[0].Name, err)
}

func resetStats(c *engine.ServerCall) error {
	c.Engine().Stats.Reset()
	c.Out.OK()
	return nil
}

func rewrite(c *engine.ServerCall) error {
	var lines []string
	if guard := c.Engine().Guard(); guard != nil {
		lines = guard.UserLines()
	}
	settings := users.SettingsToSave(c)
	err := savefile.Save(c, func() error { return settings.Rewrite(lines) })
	if errors.Is(err, config.ErrNoFile) {
		return err
	} else if err != nil {
		return spec.Errorf("ERR Rewriting config file: %v", err)
	}
	c.Out.OK()
	return nil
}
