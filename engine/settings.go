package engine

import (
	"fmt"
	"slices"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/spec"
)

// Config is the settings in force. It needs no lock.
func (e *Engine) Config() *config.Config { return e.published.Load() }

// OnConfig has apply called with each new set of settings, under the engine
// lock. If it fails, everyone is called again with the old ones.
func (e *Engine) OnConfig(apply func(*config.Config) error) {
	e.configuring.Lock()
	defer e.configuring.Unlock()
	e.onConfig = append(e.onConfig, apply)
}

// SetConfig puts new settings in force, or none of them.
func (c *Call) SetConfig(next *config.Config) error {
	e := c.engine
	e.configuring.Lock()
	defer e.configuring.Unlock()
	for i, apply := range e.onConfig {
		if err := apply(next); err != nil {
			for _, undo := range e.onConfig[:i] {
				if err := undo(e.settings); err != nil {
					e.logger.Error("cannot go back to the old settings", "error", err)
				}
			}
			return err
		}
	}
	e.settings = next
	e.published.Store(next)
	e.slowlog.Trim(int(next.SlowlogMaxLen))
	e.evictClients()
	return nil
}

// renamed returns the names that clients use. The log always has the true ones.
func (t *Table) renamed(renames []config.Rename) *nameIndex {
	if len(renames) == 0 {
		return &t.byName
	}
	names, _ := t.applyRenames(renames) // Setup reports the error
	return names
}

func (t *Table) checkRenames(renames []config.Rename) error {
	_, err := t.applyRenames(renames)
	return err
}

func (t *Table) applyRenames(renames []config.Rename) (*nameIndex, error) {
	names := make([]string, len(t.commands))
	index := new(nameIndex)
	for i, cmd := range t.commands {
		names[i] = cmd.Name
	}
	for _, rename := range renames {
		from := slices.Index(names, upper(rename.From))
		to := upper(rename.To)
		switch {
		case to != "" && slices.Contains(names, to):
			return index, fmt.Errorf("rename-command %s: the new name is taken", rename.From)
		case from < 0 && spec.IsAbsent(rename.From):
			continue
		case from < 0:
			// A misspelt name would leave the real command exposed.
			return index, fmt.Errorf("rename-command %s: no such command", rename.From)
		}
		names[from] = to
	}
	for i, name := range names {
		if name != "" {
			index.add(name, t.commands[i])
		}
	}
	return index, nil
}

// upper changes only ASCII letters, as Is compares them.
func upper(name string) string {
	text := []byte(name)
	for i, c := range text {
		if c-'a' < 26 {
			text[i] -= 'a' - 'A'
		}
	}
	return string(text)
}
