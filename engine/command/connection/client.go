package connection

import (
	"slices"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/conn"
	"github.com/cairn/cairn/engine/spec"
)

const (
	own    = anyTime | spec.NoScript
	others = own | spec.Admin
)

var (
	everywhere    = []string{spec.TipToAllNodes, spec.TipAllSucceeded}
	unpredictable = []string{spec.TipUnpredictable}
)

var clientRow = engine.Command{
	Name: "CLIENT", Arity: -2, Group: spec.ConnectionGroup, Flags: spec.KeepsCaching, Since: "2.4.0", Summary: "Looks at and controls connections.",
	Sub: []engine.Command{
		{Name: "ID", Arity: 2, Flags: own, Serve: clientID, Since: "5.0.0", Summary: "Returns the connection's number."},
		{Name: "GETNAME", Arity: 2, Flags: own, Serve: getName, Since: "2.6.9", Summary: "Returns the connection's name."},
		{Name: "SETNAME", Arity: 3, Flags: own, Serve: setName, Tips: everywhere, Since: "2.6.9", Syntax: "name", Summary: "Names the connection."},
		{
			Name: "SETINFO", Arity: 4, Flags: own, Serve: setInfo, Tips: everywhere,
			Since: "7.2.0", Syntax: "<LIB-NAME name | LIB-VER version>", Summary: "Notes which library made the connection.",
		},
		{Name: "INFO", Arity: 2, Flags: own, Serve: describeSelf, Tips: unpredictable, Since: "6.2.0", Summary: "Describes the connection."},
		{
			Name: "LIST", Arity: -2, Flags: others, Serve: listClients, Tips: unpredictable,
			Since: "2.4.0", Syntax: "[TYPE <NORMAL | MASTER | REPLICA | PUBSUB>] [ID client-id [client-id ...]]", Summary: "Describes all connections.",
		},
		{
			Name: "KILL", Arity: -3, Flags: others, Serve: kill, Since: "2.4.0", Summary: "Closes the connections that pass every filter.",
			Syntax: "[ip:port] [ID client-id] [TYPE <NORMAL | MASTER | REPLICA | PUBSUB>] [USER username] [ADDR ip:port] [LADDR ip:port] " +
				"[SKIPME <YES | NO>] [MAXAGE seconds]",
		},
		{
			Name: "PAUSE", Arity: -3, Flags: others, Serve: pause,
			Since: "3.0.0", Syntax: "milliseconds [WRITE | ALL]", Summary: "Postpones writes, or all commands, for a time.",
		},
		{Name: "UNPAUSE", Arity: 2, Flags: others, Serve: unpause, Since: "6.2.0", Summary: "Ends a pause of writes."},
		{
			Name: "UNBLOCK", Arity: -3, Flags: others, Serve: unblock,
			Since: "5.0.0", Syntax: "client-id [TIMEOUT | ERROR]", Summary: "Ends another connection's blocking command.",
		},
		{Name: "REPLY", Arity: 3, Flags: own, Serve: setReplies, Since: "3.2.0", Syntax: "<ON | OFF | SKIP>", Summary: "Turns replies off or on."},
		{
			Name: "NO-EVICT", Arity: 3, Flags: others, Serve: func(c *engine.ServerCall) error { return setSwitch(c, &c.Client().NoEvict) },
			Since: "7.0.0", Syntax: "<ON | OFF>", Summary: "Spares the connection when clients are closed to free memory.",
		},
		{
			Name: "NO-TOUCH", Arity: 3, Flags: own, Serve: func(c *engine.ServerCall) error { return setSwitch(c, &c.Client().NoTouch) },
			Since: "7.2.0", Syntax: "<ON | OFF>", Summary: "Keeps the connection's commands from counting as uses of keys.",
		},
		{
			Name: "TRACKING", Arity: -3, Flags: own, Serve: track, Since: "6.0.0", Summary: "Has the server say when keys that were read change.",
			Syntax: "<ON | OFF> [REDIRECT client-id] [PREFIX prefix [PREFIX prefix ...]] [BCAST] [OPTIN] [OPTOUT] [NOLOOP]",
		},
		{Name: "CACHING", Arity: 3, Flags: own, Serve: caching, Since: "6.0.0", Syntax: "<YES | NO>", Summary: "Says whether to track the next command's keys."},
		{Name: "GETREDIR", Arity: 2, Flags: own, Serve: getRedirect, Since: "6.0.0", Summary: "Returns the connection that gets tracking messages."},
		{Name: "TRACKINGINFO", Arity: 2, Flags: own, Serve: trackingInfo, Since: "6.2.0", Summary: "Describes the connection's tracking."},
		engine.HelpRow("5.0.0"),
	},
}

func clientID(c *engine.ServerCall) error {
	c.Out.Int(c.Client().ID)
	return nil
}

func getName(c *engine.ServerCall) error {
	if c.Client().Name == "" {
		c.Out.Null()
	} else {
		c.Out.BulkString(c.Client().Name)
	}
	return nil
}

// isOneWord keeps CLIENT LIST's lines whole.
func isOneWord(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return c < '!' || c > '~' })
}

func checkName(name []byte) error {
	if !isOneWord(name) {
		return spec.Error("ERR Client names cannot contain spaces, newlines or special characters.")
	}
	return nil
}

func setName(c *engine.ServerCall) error {
	err := checkName(c.Args[2])
	if err == nil {
		c.Client().Name = string(c.Args[2])
		c.Out.OK()
	}
	return err
}

func setInfo(c *engine.ServerCall) error {
	field := map[string]*string{"LIB-NAME": &c.Client().LibName, "LIB-VER": &c.Client().LibVersion}[spec.Word(c.Args[2])]
	switch {
	case field == nil:
		return spec.Errorf("ERR Unrecognized option '%s'", spec.Quote(c.Args[2]))
	case !isOneWord(c.Args[3]):
		return spec.Errorf("ERR %s cannot contain spaces, newlines or special characters.", c.Args[2])
	}
	*field = string(c.Args[3])
	c.Out.OK()
	return nil
}

// choose returns the index of the word that arg is, or else the error given.
func choose(arg []byte, otherwise error, words ...string) (int, error) {
	if at := slices.Index(words, spec.Word(arg)); at >= 0 {
		return at, nil
	}
	return 0, otherwise
}

// chooseLast is choose for an optional last argument, which is at index 3 and defaults to the first word.
func chooseLast(c *engine.ServerCall, otherwise spec.Error, words ...string) (int, error) {
	switch len(c.Args) {
	case 3:
		return 0, nil
	case 4:
		return choose(c.Args[3], otherwise, words...)
	}
	return 0, c.SubcommandError()
}

func setSwitch(c *engine.ServerCall, setting *bool) error {
	choice, err := choose(c.Args[2], spec.ErrSyntax, "OFF", "ON")
	if err == nil {
		*setting = choice == 1
		c.Out.OK()
	}
	return err
}

func setReplies(c *engine.ServerCall) error {
	choice, err := choose(c.Args[2], spec.ErrSyntax, "ON", "OFF", "SKIP")
	if err != nil {
		return err
	}
	mode := []conn.ReplyMode{conn.RepliesOn, conn.RepliesOff, conn.SkipNext}[choice]
	if mode != conn.SkipNext || c.Client().Replies != conn.RepliesOff {
		c.Client().Replies = mode
	}
	c.Out.OK()
	return nil
}

func pause(c *engine.ServerCall) error {
	choice, err := chooseLast(c, "ERR CLIENT PAUSE mode must be WRITE or ALL", "ALL", "WRITE")
	if err != nil {
		return err
	}
	timeout, err := spec.TimeoutMillis(c.Args[2], c.Now)
	if err == nil {
		c.Engine().Gate.Pause(c.Now+timeout.Milliseconds(), choice == 0)
		c.Out.OK()
	}
	return err
}

func unpause(c *engine.ServerCall) error {
	c.Engine().Gate.Unpause()
	c.Out.OK()
	return nil
}

func unblock(c *engine.ServerCall) error {
	choice, err := chooseLast(c, "ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR", "TIMEOUT", "ERROR")
	if err != nil {
		return err
	}
	id, err := spec.Int(c.Args[2])
	if err != nil {
		return err
	}
	var reason spec.Error
	if choice == 1 {
		reason = "UNBLOCKED client unblocked via CLIENT UNBLOCK"
	}
	client := c.Engine().Client(id)
	c.Out.Flag(client != nil && client.Interrupt(reason))
	return nil
}
