package node

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/engine/config"
)

// need is what a command asks of its connection. Each includes those before it.
type need uint8

const (
	anyConnection need = iota
	// ownConnection is for commands that leave state on the connection, or depend on earlier commands.
	ownConnection
	// wholeProtocol is for commands after which requests and replies no longer come in pairs.
	wholeProtocol
)

var needs = map[string]need{
	"SELECT": ownConnection, "AUTH": ownConnection, "HELLO": ownConnection, "RESET": ownConnection, "QUIT": ownConnection,
	"MULTI": ownConnection, "EXEC": ownConnection, "DISCARD": ownConnection, "WATCH": ownConnection, "UNWATCH": ownConnection,
	"WAIT": ownConnection, "WAITAOF": ownConnection,
	"CLIENT SETNAME": ownConnection, "CLIENT SETINFO": ownConnection, "CLIENT NO-EVICT": ownConnection, "CLIENT NO-TOUCH": ownConnection,

	"SUBSCRIBE": wholeProtocol, "PSUBSCRIBE": wholeProtocol, "SSUBSCRIBE": wholeProtocol,
	"UNSUBSCRIBE": wholeProtocol, "PUNSUBSCRIBE": wholeProtocol, "SUNSUBSCRIBE": wholeProtocol,
	"MONITOR": wholeProtocol, "SYNC": wholeProtocol, "PSYNC": wholeProtocol, "REPLCONF": wholeProtocol,
	"CLIENT REPLY": wholeProtocol, "CLIENT TRACKING": wholeProtocol,
}

// checkCommand refuses a command that needs more than is offered.
func checkCommand(settings *config.Config, args []string, offered need) error {
	if len(args) == 0 {
		return errors.New("cairn: no command is given")
	}
	name := trueName(settings, args[0])
	if name == "CLIENT" && len(args) > 1 {
		name += " " + strings.ToUpper(args[1])
	}
	switch needed := needs[name]; {
	case needed <= offered:
		return nil
	case needed == ownConnection:
		return fmt.Errorf("cairn: %s needs a connection of its own: use Node.Session", name)
	}
	return fmt.Errorf("cairn: %s needs a Redis client: connect one with Node.Dial", name)
}

// trueName undoes rename-command.
func trueName(settings *config.Config, name string) string {
	for _, rename := range slices.Backward(settings.Renames) {
		if strings.EqualFold(rename.To, name) {
			name = rename.From
		}
	}
	return strings.ToUpper(name)
}

// nameInUse is the reverse of trueName.
func nameInUse(settings *config.Config, name string) string {
	for _, rename := range settings.Renames {
		if strings.EqualFold(rename.From, name) {
			name = rename.To
		}
	}
	return name
}
