package engine

import (
	"fmt"

	"github.com/cairn/cairn/engine/spec"
)

// A primary's stream and Redis's AOF are somebody else's account of how the data
// changed. Following one must do nothing else: reach no other server, and not reconfigure or stop this one.

// actsOutside reports whether a command has effects beyond the data.
func actsOutside(cmd *Command) bool { return cmd.Is(spec.Admin) || cmd.Name == "MIGRATE" }

func belongsInStream(cmd *Command) bool {
	return cmd.Is(spec.Write|spec.MayWrite|spec.ReadOnly) && !actsOutside(cmd) || cmd.Group == spec.ScriptingGroup ||
		cmd.Name == "SELECT" || cmd.Name == "PING" || cmd.Name == "MULTI" || cmd.Name == "EXEC"
}

// refuseReplay ends a replayed script that calls such a command. What that did to
// the data on its own server is unknown, so the replay must fail even if the script catches the error.
func (s *Script) refuseReplay(cmd *Command) error {
	s.killed = true
	s.call.engine.unreplayable = fmt.Errorf("its script calls %s, which has effects outside the data", cmd.fullName)
	return s.call.engine.unreplayable
}

// runReplayed is run for a command from a log or a primary.
func (e *Engine) runReplayed(c *Call) error {
	err := e.run(c)
	if e.unreplayable != nil {
		err = e.unreplayable
		e.unreplayable = nil
	}
	return err
}
