package hashes

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value/pack"
)

const timeSyntax = "EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds"

var combinedCommands = []engine.Command{
	{Name: "HGETDEL", Arity: -5, Group: spec.HashGroup, Flags: quickWrite | spec.Shrinks, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Delete), Run: hgetdel,
		Since: "8.0.0", Syntax: "key " + fieldsSyntax, Summary: "Reads fields and removes them."},
	{Name: "HGETEX", Arity: -5, Group: spec.HashGroup, Flags: quickWrite, Keys: readUpdateKey, Run: hgetex,
		Since: "8.0.0", Syntax: "key [" + timeSyntax + " | PERSIST] " + fieldsSyntax, Summary: "Reads fields, and can set or clear their deadlines."},
	{Name: "HSETEX", Arity: -6, Group: spec.HashGroup, Flags: quickGrow, Keys: updateKey, Run: hsetex,
		Since: "8.0.0", Syntax: "key [FNX | FXX] [" + timeSyntax + " | KEEPTTL] FIELDS numfields field value [field value ...]",
		Summary: "Sets fields with a deadline, if asked only when none of them, or all, are there."},
}

func hgetdel(c *engine.Call) error {
	t, fields, err := openWithFields(c)
	if err != nil {
		return err
	}
	t.expire(each(fields))
	h := t.edit()
	var room pack.Buffer
	var few fewNames
	gone := t.readAndChange(few[:0], fields, true, func(name []byte) bool { return h.Delete(room.Encode(name)) })
	if len(gone) > 0 {
		t.storeDeletion("hdel", gone)
	}
	return nil
}

// readAndChange replies with the fields' values, changes each, and appends
// those that change reports to affected. If it deletes, a repeated field reads as null.
func (t target) readAndChange(affected, fields [][]byte, deletes bool, change func(name []byte) bool) [][]byte {
	t.c.Out.Array(len(fields))
	if !deletes {
		t.replyValues(fields)
	}
	for i, name := range fields {
		if deletes {
			t.replyValues(fields[i : i+1])
		}
		if change(name) {
			affected = append(affected, name)
		}
	}
	return affected
}

func hgetex(c *engine.Call) error {
	t, err := open(c)
	if err != nil {
		return err
	}
	life := lifetime{word: "PERSIST"}
	fields := fieldList{names: each(nil), badCount: errCountInvalid}
	if err := fields.parse(c, c.Args[2:], func(args [][]byte) (int, error) { return life.option(c, args) }); err != nil {
		return err
	}
	t.expire(fields.names)
	if life.deadline == 0 && !life.hasWord {
		c.Out.Array(len(fields.args))
		t.replyValues(fields.args)
		return nil
	}
	wasPlain := t.prepareForDeadlines()
	var room pack.Buffer
	var few fewNames
	if life.hasWord {
		t.storePersisted(t.readAndChange(few[:0], fields.args, false, func(name []byte) bool { return t.hash().Persist(room.Encode(name)) }))
		t.keepEncoding(wasPlain)
		return nil
	}
	affected := t.readAndChange(few[:0], fields.args, c.AlreadyPast(life.deadline), func(name []byte) bool {
		return t.applyDeadline(name, life.deadline, always) > refused
	})
	t.storeDeadlines(affected, life.deadline, wasPlain)
	return nil
}

// setOptions are HSETEX's.
type setOptions struct {
	lifetime
	onlyNew, onlyExisting bool
}

func (o *setOptions) option(c *engine.Call, args [][]byte) (int, error) {
	onlyNew := spec.Is(args[0], "FNX")
	onlyExisting := spec.Is(args[0], "FXX")
	switch {
	case !onlyNew && !onlyExisting:
		return o.lifetime.option(c, args)
	case o.onlyNew || o.onlyExisting:
		return 0, spec.Error("ERR Only one of FXX or FNX arguments can be specified")
	}
	o.onlyNew = onlyNew
	o.onlyExisting = onlyExisting
	return 1, nil
}

func (o *setOptions) allow(t target, fields names) bool {
	if !o.onlyNew && !o.onlyExisting {
		return true
	}
	for name := range fields.all {
		if (t.get(name) == nil) != o.onlyNew {
			return false
		}
	}
	return true
}

func hsetex(c *engine.Call) error {
	options := setOptions{lifetime: lifetime{word: "KEEPTTL"}}
	pairs := fieldList{names: ofPairs(nil), badCount: errCountInvalid}
	if err := pairs.parse(c, c.Args[2:], func(args [][]byte) (int, error) { return options.option(c, args) }); err != nil {
		return err
	}
	t, err := open(c)
	if err != nil {
		return err
	}
	// A deadline that has passed must not be kept for the new value.
	if options.onlyNew || options.onlyExisting || options.hasWord {
		t.expire(pairs.names)
	}
	allowed := options.allow(t, pairs.names)
	if allowed {
		t.set(pairs.args, options.hasWord || options.deadline != 0)
	}
	switch {
	case !allowed:
	case options.deadline != 0:
		t.finishTimedSet(pairs.names, options.deadline)
	case options.hasWord:
		t.logKeepingSet(pairs.names)
	default:
		t.logSet(pairs.names)
	}
	c.Out.Flag(allowed)
	return nil
}

// finishTimedSet gives the fields that have just been set their deadline.
func (t target) finishTimedSet(pairs names, deadline int64) {
	t.logTimedSet(pairs, deadline)
	t.prepareForDeadlines()
	var few fewNames
	affected := few[:0]
	for name := range pairs.all {
		if t.applyDeadline(name, deadline, always) > refused {
			affected = append(affected, name)
		}
	}
	if t.c.AlreadyPast(deadline) {
		t.storeDeletion("hdel", affected)
	} else {
		t.store("hexpire", each(affected))
	}
}
