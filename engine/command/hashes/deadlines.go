package hashes

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/pack"
)

const (
	fieldsSyntax = "FIELDS numfields field [field ...]"
	expireSyntax = " [NX | XX | GT | LT] " + fieldsSyntax
)

var deadlineCommands = []engine.Command{
	{Name: "HEXPIRE", Arity: -6, Group: spec.HashGroup, Flags: quickWrite, Keys: updateKey, Run: unit(spec.EX).expire,
		Since: "7.4.0", Syntax: "key seconds" + expireSyntax, Summary: "Gives fields a number of seconds to live."},
	{Name: "HPEXPIRE", Arity: -6, Group: spec.HashGroup, Flags: quickWrite, Keys: updateKey, Run: unit(spec.PX).expire,
		Since: "7.4.0", Syntax: "key milliseconds" + expireSyntax, Summary: "Gives fields a number of milliseconds to live."},
	{Name: "HEXPIREAT", Arity: -6, Group: spec.HashGroup, Flags: quickWrite, Keys: updateKey, Run: unit(spec.EXAT).expire,
		Since: "7.4.0", Syntax: "key unix-time-seconds" + expireSyntax, Summary: "Gives fields a deadline in Unix seconds."},
	{Name: "HPEXPIREAT", Arity: -6, Group: spec.HashGroup, Flags: quickWrite, Keys: updateKey, Run: unit(spec.PXAT).expire,
		Since: "7.4.0", Syntax: "key unix-time-milliseconds" + expireSyntax, Summary: "Gives fields a deadline in Unix milliseconds."},
	{Name: "HPERSIST", Arity: -5, Group: spec.HashGroup, Flags: quickWrite, Keys: updateKey, Run: hpersist,
		Since: "7.4.0", Syntax: "key " + fieldsSyntax, Summary: "Clears the deadlines of fields."},
	{Name: "HTTL", Arity: -5, Group: spec.HashGroup, Flags: quickRead, Keys: readKey, Run: unit(spec.EX).report, Tips: anyReply,
		Since: "7.4.0", Syntax: "key " + fieldsSyntax, Summary: "Tells how many seconds fields have left."},
	{Name: "HPTTL", Arity: -5, Group: spec.HashGroup, Flags: quickRead, Keys: readKey, Run: unit(spec.PX).report, Tips: anyReply,
		Since: "7.4.0", Syntax: "key " + fieldsSyntax, Summary: "Tells how many milliseconds fields have left."},
	{Name: "HEXPIRETIME", Arity: -5, Group: spec.HashGroup, Flags: quickRead, Keys: readKey, Run: unit(spec.EXAT).report,
		Since: "7.4.0", Syntax: "key " + fieldsSyntax, Summary: "Tells the deadlines of fields in Unix seconds."},
	{Name: "HPEXPIRETIME", Arity: -5, Group: spec.HashGroup, Flags: quickRead, Keys: readKey, Run: unit(spec.PXAT).report,
		Since: "7.4.0", Syntax: "key " + fieldsSyntax, Summary: "Tells the deadlines of fields in Unix milliseconds."},
}

// What these commands reply for each field.
const (
	noField    = -2
	noDeadline = -1
	refused    = 0
	changed    = 1
	deleted    = 2
)

// unit is how a command gives or reports a deadline.
type unit spec.TimeUnit

// condition says which deadlines may be replaced.
type condition uint8

const (
	always condition = iota
	ifNone
	ifAny
	ifLater
	ifSooner
	conflicting
)

func (cond *condition) option(args [][]byte) (int, error) {
	for i, word := range [...]string{"NX", "XX", "GT", "LT"} {
		if !spec.Is(args[0], word) {
			continue
		}
		if given := ifNone + condition(i); *cond == always || *cond == given {
			*cond = given
		} else {
			*cond = conflicting
		}
		return 1, nil
	}
	return 0, unknownArgument(args[0])
}

func (cond condition) allows(old, next int64) bool {
	if old == value.NoDeadline {
		return cond != ifAny && cond != ifLater
	}
	return cond == always || cond == ifAny || cond == ifLater && next > old || cond == ifSooner && next < old
}

func (u unit) expire(c *engine.Call) error {
	t, err := open(c)
	if err != nil {
		return err
	}
	deadline, err := parseDeadline(c, c.Args[2], spec.TimeUnit(u))
	if err != nil {
		return err
	}
	var cond condition
	fields := fieldList{each(nil), errCountTooLow, "ERR FIELDS requires at least numfields and one field argument"}
	if err := fields.parse(c, c.Args[3:], cond.option); err != nil {
		return err
	}
	if cond == conflicting {
		return spec.Error("ERR Multiple condition flags specified")
	}
	t.expire(fields.names)
	wasPlain := t.prepareForDeadlines()
	var few fewNames
	affected := few[:0]
	c.Out.Array(len(fields.args))
	for _, name := range fields.args {
		outcome := t.applyDeadline(name, deadline, cond)
		c.Out.Int(outcome)
		if outcome > refused {
			affected = append(affected, name)
		}
	}
	t.storeDeadlines(affected, deadline, wasPlain)
	return nil
}

// prepareForDeadlines edits the hash, and reports whether that changed its encoding.
func (t target) prepareForDeadlines() (wasPlain bool) {
	h := t.edit()
	wasPlain = h.Kind == value.HashListpack
	h.AllowDeadlines()
	return wasPlain
}

// applyDeadline gives a field of the edited hash a deadline, or deletes it if that has passed.
func (t target) applyDeadline(name []byte, deadline int64, cond condition) int64 {
	var room pack.Buffer
	h := t.hash()
	field := room.Encode(name)
	switch {
	case h.Get(field) == nil:
		return noField
	case cond != always && !cond.allows(h.Deadline(field), deadline):
		return refused
	case t.c.AlreadyPast(deadline):
		h.Delete(field)
		return deleted
	}
	h.SetDeadline(field, deadline)
	return changed
}

// storeDeadlines stores and logs what applyDeadline did to some fields.
func (t target) storeDeadlines(affected [][]byte, deadline int64, wasPlain bool) {
	if len(affected) > 0 && !t.c.AlreadyPast(deadline) {
		t.store("hexpire", each(affected))
		t.logFields(wordHPEXPIREAT, each(affected), t.c.IntArg(deadline))
		return
	}
	if len(affected) > 0 {
		t.storeDeletion("hdel", affected)
	}
	t.keepEncoding(wasPlain)
}

// keepEncoding makes the change to "listpackex" last although no field got a
// deadline. XX matches no field of such a hash, so the logged command does only that.
func (t target) keepEncoding(wasPlain bool) {
	switch {
	case !wasPlain || !t.k.Exists():
	case t.c.Replicated():
		// A replica that lacks the command would discard the whole transaction, for the sake of a name.
		t.c.Recode(t.k)
	default:
		t.c.StoreQuietly(t.k)
		t.logFields(wordHPEXPIREAT, each([][]byte{nil}), t.c.IntArg(latestDeadline), wordXX)
	}
}

func hpersist(c *engine.Call) error {
	t, fields, err := openWithFields(c)
	if err != nil {
		return err
	}
	h := t.edit()
	var room pack.Buffer
	var few fewNames
	affected := few[:0]
	c.Out.Array(len(fields))
	for _, name := range fields {
		switch {
		case t.get(name) == nil:
			c.Out.Int(noField)
		case h.Persist(room.Encode(name)):
			c.Out.Int(changed)
			affected = append(affected, name)
		default:
			c.Out.Int(noDeadline)
		}
	}
	t.storePersisted(affected)
	return nil
}

func (t target) storePersisted(affected [][]byte) {
	if len(affected) == 0 {
		return
	}
	t.store("hpersist", each(affected))
	if !t.c.Replicated() {
		t.logFields(wordHPERSIST, each(affected))
		return
	}
	// A Redis replica ignores HPERSIST once its own clock is past the deadline, and the field would be lost to it.
	var digits pack.Buffer
	for _, name := range affected {
		t.c.LogAs(wordHSET, t.k.Name, name, t.get(name).Text(&digits))
	}
}

func (u unit) report(c *engine.Call) error {
	t, fields, err := openWithFields(c)
	if err != nil {
		return err
	}
	origin := c.Now
	if u.Absolute {
		origin = 0
	}
	var room pack.Buffer
	c.Out.Array(len(fields))
	for _, name := range fields {
		switch deadline := t.hash().Deadline(room.Encode(name)); {
		case deadline > cutoff(c):
			c.Out.Int((deadline - origin + u.Millis - 1) / u.Millis)
		case deadline == value.NoDeadline && t.get(name) != nil:
			c.Out.Int(noDeadline)
		default:
			c.Out.Int(noField)
		}
	}
	return nil
}
