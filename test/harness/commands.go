package harness

import (
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/test/replies"
)

// Command is a command's or subcommand's entry in the reply to COMMAND.
type Command struct{ resp.Reply }

// Flags returns the command's flags, such as "write".
func (c Command) Flags() []string { return replies.Strings(c.Items[2]) }

// Commands returns the server's commands by lower-case name, subcommands as "object|encoding".
func (c *Client) Commands() map[string]Command {
	c.t.Helper()
	commands := map[string]Command{}
	for _, command := range c.Must("COMMAND").Items {
		for _, entry := range append(command.Items[9].Items, command) {
			commands[strings.ToLower(string(entry.Items[0].Text))] = Command{entry}
		}
	}
	return commands
}

// UncoveredWrites returns the server's write commands that none of the given command lines calls.
func (c *Client) UncoveredWrites(lines [][]string) []string {
	c.t.Helper()
	commands := c.Commands()
	maps.DeleteFunc(commands, func(_ string, command Command) bool { return !slices.Contains(command.Flags(), "write") })
	for _, args := range lines {
		for words := 1; words <= min(2, len(args)); words++ {
			delete(commands, strings.ToLower(strings.Join(args[:words], "|")))
		}
	}
	return slices.Sorted(maps.Keys(commands))
}
