package streams

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value/stream"
)

var groupCommands = []engine.Command{{
	Name: "XGROUP", Arity: -2, Group: spec.StreamGroup, Since: "5.0.0", Summary: "Manages consumer groups.",
	Sub: []engine.Command{
		{Name: "CREATE", Arity: -5, Flags: spec.Write | spec.Grows, Keys: spec.KeyAt(2, spec.RW|spec.Insert), Run: createGroup,
			Since: "5.0.0", Syntax: "key group <id | $> [MKSTREAM] [ENTRIESREAD count]", Summary: "Creates a group, which will read what follows an ID."},
		{Name: "SETID", Arity: -5, Flags: spec.Write, Keys: spec.KeyAt(2, spec.RW|spec.Update), Run: moveGroup,
			Since: "5.0.0", Syntax: "key group <id | $> [ENTRIESREAD count]", Summary: "Moves a group to an ID."},
		{Name: "DESTROY", Arity: 4, Flags: spec.Write | spec.Shrinks, Keys: spec.KeyAt(2, spec.RW|spec.Delete), Run: destroyGroup,
			Since: "5.0.0", Syntax: "key group", Summary: "Removes a group, with its consumers and pending entries."},
		{Name: "CREATECONSUMER", Arity: 5, Flags: spec.Write | spec.Grows, Keys: spec.KeyAt(2, spec.RW|spec.Insert), Run: createConsumer,
			Since: "6.2.0", Syntax: "key group consumer", Summary: "Adds a consumer to a group."},
		{Name: "DELCONSUMER", Arity: 5, Flags: spec.Write | spec.Shrinks, Keys: spec.KeyAt(2, spec.RW|spec.Delete), Run: deleteConsumer,
			Since: "5.0.0", Syntax: "key group consumer", Summary: "Removes a consumer, with its pending entries."},
		engine.HelpRow("5.0.0"),
	},
}}

const errNoStream spec.Error = "ERR The XGROUP subcommand requires the key to exist. " +
	"Note that for CREATE you may want to use the MKSTREAM option to create an empty stream automatically."

// findManaged finds the key of an XGROUP subcommand, and checks that it has the group.
func findManaged(c *engine.Call) (*engine.Key, *stream.Stream, error) {
	k, s, err := find(c, c.Args[2])
	switch {
	case err != nil:
	case s == nil:
		err = errNoStream
	case s.Group(c.Args[3]) == nil:
		err = errNoGroup(c.Args[2], c.Args[3])
	}
	return k, s, err
}

// position is where CREATE or SETID puts a group.
type position struct {
	entriesRead int64
	makesStream bool
}

func parseGroupOptions(c *engine.Call, creates bool) (p position, err error) {
	p.entriesRead = stream.Unknown
	for args := c.Args[5:]; err == nil && len(args) > 0; {
		switch {
		case creates && spec.Is(args[0], "MKSTREAM"):
			p.makesStream = true
			args = args[1:]
		case len(args) > 1 && spec.Is(args[0], "ENTRIESREAD"):
			p.entriesRead, err = parseAtLeast(args[1], stream.Unknown, "ERR value for ENTRIESREAD must be positive or -1")
			args = args[2:]
		default:
			err = c.SubcommandError()
		}
	}
	return p, err
}

// readOf caps the count at what the stream has seen. The log has the count as it was in the end.
func (p position) readOf(c *engine.Call, s *stream.Stream) int64 {
	if c.Source == spec.FromOwnLog {
		return p.entriesRead
	}
	return min(p.entriesRead, s.EntriesAdded)
}

func logPosition(c *engine.Call, subcommand string, k *engine.Key, g *stream.Group) {
	args := [][]byte{word(c, "XGROUP"), word(c, subcommand), k.Name, g.Name, idArg(c, g.LastID), word(c, "ENTRIESREAD"), c.IntArg(g.EntriesRead), word(c, "MKSTREAM")}
	if subcommand != "CREATE" {
		args = args[:len(args)-1]
	}
	c.LogAs(args...)
}

func createGroup(c *engine.Call) error {
	p, err := parseGroupOptions(c, true)
	if err != nil {
		return err
	}
	k, s, err := find(c, c.Args[2])
	var id stream.ID
	switch {
	case err != nil:
	case s == nil && !p.makesStream:
		err = errNoStream
	case len(c.Args) > 8:
		err = c.SubcommandError()
	case !is(c.Args[4], '$'):
		id, err = parseID(c.Args[4])
	case s != nil:
		id = s.LastID
	}
	if err != nil {
		return err
	}
	if s.Group(c.Args[3]) != nil {
		return spec.Error("BUSYGROUP Consumer Group name already exists")
	}
	addGroup(c, k, id, p)
	c.Out.OK()
	return nil
}

func addGroup(c *engine.Call, k *engine.Key, id stream.ID, p position) {
	isNew := !k.Exists()
	if isNew {
		create(c, k)
	}
	s := edit(c, k)
	logPosition(c, "CREATE", k, s.CreateGroup(c.Args[3], id, p.readOf(c, s)).Group)
	if isNew {
		logWindow(c, k)
		c.Store(k, "")
	} else {
		c.StoreQuietly(k)
	}
	c.Notify(config.EventStream, "xgroup-create", k)
}

func moveGroup(c *engine.Call) error {
	p, err := parseGroupOptions(c, false)
	if err != nil {
		return err
	}
	k, s, err := findManaged(c)
	var id stream.ID
	switch {
	case err != nil:
	case len(c.Args) > 7:
		err = c.SubcommandError()
	case is(c.Args[4], '$'):
		id = s.LastID
	default:
		id, err = parseBound(c.Args[4], 0)
	}
	if err != nil {
		return err
	}
	g := edit(c, k).EditGroup(c.Args[3])
	g.LastID, g.EntriesRead = id, p.readOf(c, s)
	logPosition(c, "SETID", k, g.Group)
	storeQuietly(c, k, "xgroup-setid")
	wakeGroup(c, k, c.Args[3])
	c.Out.OK()
	return nil
}

func destroyGroup(c *engine.Call) error {
	k, s, err := find(c, c.Args[2])
	if !k.Exists() {
		err = errNoStream
	}
	if err != nil {
		return err
	}
	exists := s.Group(c.Args[3]) != nil
	if exists {
		edit(c, k).DestroyGroup(c.Args[3])
		storeQuietly(c, k, "xgroup-destroy")
		wakeGroup(c, k, c.Args[3])
	}
	c.Out.Flag(exists)
	return nil
}

func createConsumer(c *engine.Call) error {
	k, s, err := findManaged(c)
	if err != nil {
		return err
	}
	isNew := s.Group(c.Args[3]).Consumer(c.Args[4]) == nil
	if isNew {
		d := beginDelivery(c, k, c.Args[3], c.Args[4])
		d.end()
	}
	c.Out.Flag(isNew)
	return nil
}

func deleteConsumer(c *engine.Call) error {
	k, s, err := findManaged(c)
	if err != nil {
		return err
	}
	pending := 0
	if s.Group(c.Args[3]).Consumer(c.Args[4]) != nil {
		pending = edit(c, k).EditGroup(c.Args[3]).DeleteConsumer(c.Args[4])
		storeQuietly(c, k, "xgroup-delconsumer")
	}
	c.Out.Count(pending)
	return nil
}
