package streams

import (
	"bytes"
	"math"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value/stream"
)

var addCommands = []engine.Command{
	{Name: "XADD", Arity: -5, Group: spec.StreamGroup, Flags: fastWrite | spec.Grows, Keys: updatedKey, Tips: unpredictable, Run: xadd,
		Since: "5.0.0", Syntax: "key [NOMKSTREAM] " + policySyntax + " [IDMPAUTO producer | IDMP producer message] [" + trimSyntax + "] <* | id> field value [field value ...]",
		Summary: "Appends an entry, and may trim the stream. With IDMP, a message that comes again adds nothing."},
	{Name: "XSETID", Arity: -3, Group: spec.StreamGroup, Flags: fastWrite | spec.Grows, Keys: updatedKey, Run: xsetid,
		Since: "5.0.0", Syntax: "key last-id [ENTRIESADDED count] [MAXDELETEDID id]", Summary: "Sets a stream's last ID and its counters."},
}

var wordXADD = []byte("XADD")

// addition is what XADD's arguments ask for.
type addition struct {
	trimOptions
	idempotence
	mustExist bool
	// id's parts are chosen by the server where autoMs and autoSeq say so.
	id              stream.ID
	autoMs, autoSeq bool
	fields          [][]byte
}

func (a *addition) parse(c *engine.Call) (err error) {
	args := c.Args[2:]
	for taken := 1; taken > 0 && len(args) > 0; args = args[taken:] {
		if taken, err = a.parseOption(args); err != nil {
			return err
		}
	}
	if len(args) > 0 {
		a.fields, err = args[1:], a.parseID(c, args[0])
		if err != nil {
			return err
		}
	}
	switch err := a.settle(c, false); {
	case err != nil:
		return err
	case len(a.fields) == 0 || len(a.fields)%2 != 0:
		return c.ArityError()
	case a.id.IsZero() && !a.autoSeq:
		return spec.Error("ERR The ID specified in XADD must be greater than 0-0")
	}
	return nil
}

// parseOption returns how many arguments it took, which is none if they start with no option.
func (a *addition) parseOption(args [][]byte) (int, error) {
	if len(args[0]) == 0 || args[0][0] <= '9' { // an ID, or *
		return 0, nil
	}
	if spec.Is(args[0], "NOMKSTREAM") {
		a.mustExist = true
		return 1, nil
	}
	if taken, err := a.trimOptions.parseOption(args); taken > 0 || err != nil {
		return taken, err
	}
	return a.idempotence.parseOption(args)
}

func (a *addition) parseID(c *engine.Call, arg []byte) (err error) {
	if is(arg, '*') {
		a.autoMs = true
		a.autoSeq = true
		return nil
	}
	if ms, seq, _ := bytes.Cut(arg, []byte("-")); is(seq, '*') {
		arg = ms
		a.autoSeq = true
	}
	// Redis logs the option beside the ID that it chose.
	if a.id, err = parseID(arg); err == nil && a.producer != nil && !c.Source.IsForeign() {
		err = spec.Error("ERR syntax error, IDMP/IDMPAUTO can be used only with auto-generated IDs")
	}
	return err
}

// chooseID completes the ID of an entry that is to follow last.
func (a *addition) chooseID(last stream.ID, nowMs int64) error {
	if a.autoMs {
		a.id.Ms = max(uint64(nowMs), last.Ms)
	}
	if a.autoSeq && a.id.Ms == last.Ms && (a.autoMs || last.Seq < math.MaxUint64) {
		a.id, _ = last.Next()
	}
	switch {
	case last == stream.MaxID:
		return spec.Error("ERR The stream has exhausted the last possible ID, unable to add more items")
	case !last.Before(a.id):
		return spec.Error("ERR The ID specified in XADD is equal or smaller than the target stream top item")
	}
	return nil
}

func xadd(c *engine.Call) error {
	var a addition
	if err := a.parse(c); err != nil {
		return err
	}
	k, s, err := find(c, c.Args[1])
	isNew := s == nil
	switch {
	case err != nil:
		return err
	case isNew && a.mustExist:
		c.Out.Null()
		return nil
	case isNew:
		s = create(c, k)
	}
	if a.producer != nil && a.answerDuplicate(c, k, a.fields) {
		return nil
	}
	if err := a.chooseID(s.LastID, c.Now); err != nil {
		return err
	}
	a.apply(c, k, isNew)
	return nil
}

func (a *addition) apply(c *engine.Call, k *engine.Key, isNew bool) {
	s := edit(c, k)
	id := idArg(c, a.id)
	s.Add(a.id, a.fields, c.Limits())
	c.LogAs(append(append(make([][]byte, 0, 24), wordXADD, k.Name, id), a.fields...)...)
	if isNew {
		logWindow(c, k)
	}
	s.ForgetOld(c.Now)
	if a.producer != nil {
		s.Remember(a.producer, a.message, a.id)
		c.LogAs(word(c, "XIDMPRECORD"), k.Name, a.producer, a.message, id)
	}
	trimmed := a.given && a.trim(c, k) > 0
	c.Store(k, "xadd")
	c.Wake(k)
	if trimmed {
		c.Notify(config.EventStream, "xtrim", k)
	}
	c.Out.Bulk(id)
}

// counters is what XSETID sets. A negative added and a zero maxDeleted leave theirs alone.
type counters struct {
	last, maxDeleted stream.ID
	added            int64
}

func parseCounters(args [][]byte) (n counters, err error) {
	n.added = -1
	n.last, err = parseID(args[0])
	for args = args[1:]; err == nil && len(args) > 0; args = args[2:] {
		switch {
		case len(args) > 1 && spec.Is(args[0], "ENTRIESADDED"):
			n.added, err = parseAtLeast(args[1], 0, "ERR entries_added must be positive")
		case len(args) > 1 && spec.Is(args[0], "MAXDELETEDID"):
			if n.maxDeleted, err = parseID(args[1]); n.last.Before(n.maxDeleted) {
				err = spec.Error("ERR The ID specified in XSETID is smaller than the provided max_deleted_entry_id")
			}
		default:
			return n, spec.ErrSyntax
		}
	}
	return n, err
}

func xsetid(c *engine.Call) error {
	n, err := parseCounters(c.Args[2:])
	if err != nil {
		return err
	}
	k, s, err := findExisting(c, c.Args[1])
	switch {
	case err != nil:
		return err
	case n.last.Before(s.MaxDeletedID):
		return spec.Error("ERR The ID specified in XSETID is smaller than current max_deleted_entry_id")
	case n.last.Before(s.TopID()):
		return spec.Error("ERR The ID specified in XSETID is smaller than the target stream top item")
	case n.added >= 0 && n.added < int64(s.Len()):
		return spec.Error("ERR The entries_added specified in XSETID is smaller than the target stream length")
	}
	s = edit(c, k)
	s.LastID = n.last
	if n.added >= 0 {
		s.EntriesAdded = n.added
	}
	if !n.maxDeleted.IsZero() {
		s.MaxDeletedID = n.maxDeleted
	}
	storeQuietly(c, k, "xsetid")
	c.Out.OK()
	return nil
}
