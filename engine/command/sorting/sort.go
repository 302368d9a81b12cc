// Package sorting holds SORT, which orders a list, a set or a sorted set.
package sorting

import (
	"bytes"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/list"
)

const (
	syntax     = "key [BY pattern] [LIMIT offset count] [GET pattern [GET pattern ...]] [ASC | DESC] [ALPHA]"
	categories = spec.SetCategory | spec.SortedSetCategory | spec.ListCategory | spec.DangerousCategory

	read        = spec.RO | spec.Access
	overwritten = spec.OW | spec.Update
)

// readKeys are the source, and the keys that patterns name.
var readKeys = spec.KeyAt(1, read).And(spec.KeySpecs{{Flags: read}})

// Commands are SORT and SORT_RO.
var Commands = []engine.Command{
	{Name: "SORT", Arity: -2, Group: spec.GenericGroup, Flags: spec.Write | spec.Grows, Categories: categories,
		Keys: readKeys.And(spec.KeySpecs{{Flags: overwritten}}), FindKeys: findKeys, Run: run,
		Since: "1.0.0", Syntax: syntax + " [STORE destination]",
		Summary: "Orders a list, set or sorted set by its elements or by other keys, and lists or stores the result."},
	{Name: "SORT_RO", Arity: -2, Group: spec.GenericGroup, Flags: spec.ReadOnly, Categories: categories,
		Keys: readKeys, FindKeys: func([][]byte) []spec.KeyArg { return []spec.KeyArg{{Index: 1, Flags: read}} }, Run: run,
		Since: "7.0.0", Syntax: syntax, Summary: "SORT that cannot store."},
}

// findKeys returns the source and the last destination, which is the one written.
func findKeys(args [][]byte) []spec.KeyArg {
	keys := []spec.KeyArg{{Index: 1, Flags: read}}
	for i := 2; i < len(args)-1; i++ {
		switch word := args[i]; {
		case spec.Is(word, "LIMIT"):
			i += 2
		case spec.Is(word, "BY"), spec.Is(word, "GET"):
			i++
		case spec.Is(word, "STORE"):
			i++
			keys = append(keys[:1], spec.KeyArg{Index: i, Flags: overwritten})
		}
	}
	return keys
}

type request struct {
	descending, alpha bool
	unsorted          bool // BY had a pattern that names no key
	by                *pattern
	gets              []pattern
	offset, count     int64
	stores            bool
	destination       []byte
}

func (r *request) parse(c *engine.Call) error {
	r.count = -1
	for args := c.Args[2:]; len(args) > 0; {
		used, err := r.parseOption(c, args[0], args[1:])
		if err != nil {
			return err
		}
		args = args[1+used:]
	}
	return nil
}

// parseOption returns how many of the arguments after word it used.
func (r *request) parseOption(c *engine.Call, word []byte, rest [][]byte) (used int, err error) {
	switch {
	case spec.Is(word, "ASC"), spec.Is(word, "DESC"):
		r.descending = spec.Is(word, "DESC")
		return 0, nil
	case spec.Is(word, "ALPHA"):
		r.alpha = true
		return 0, nil
	case len(rest) == 0:
	case spec.Is(word, "LIMIT") && len(rest) > 1:
		if r.offset, err = spec.Int(rest[0]); err == nil {
			r.count, err = spec.Int(rest[1])
		}
		return 2, err
	case spec.Is(word, "STORE") && c.Command.Is(spec.Write):
		r.stores = true
		r.destination = rest[0]
		return 1, nil
	case spec.Is(word, "BY"):
		r.by = new(parsePattern(rest[0]))
		if !r.by.hasStar {
			r.unsorted = true
			return 1, nil
		}
		return 1, checkAccess(c, "BY")
	case spec.Is(word, "GET"):
		r.gets = append(r.gets, parsePattern(rest[0]))
		return 1, checkAccess(c, "GET")
	}
	return 0, spec.ErrSyntax
}

// checkAccess refuses patterns to a user whose keys are restricted, since they can name any key.
func checkAccess(c *engine.Call, option string) error {
	if c.MayReadAnyKey() {
		return nil
	}
	return spec.Errorf("ERR %s option of SORT denied due to insufficient ACL permissions.", option)
}

func run(c *engine.Call) error {
	r := new(request)
	if err := r.parse(c); err != nil {
		return err
	}
	k := c.CountSource(c.Use(c.Args[1]))
	if t := k.Type(); k.Exists() && t != value.List && t != value.Set && t != value.ZSet {
		return spec.ErrWrongType
	}
	if r.unsorted {
		r.by = nil
		// A set has no order of its own that could be stored or given to a script.
		if k.Type() == value.Set && (r.stores || c.InScript()) {
			r.unsorted = false
			r.alpha = true
		}
	}
	readsOtherKeys := r.by != nil || r.gets != nil
	if !readsOtherKeys && !r.stores && c.Long(length(&k.Value)) {
		frozen := k.Value.Clone()
		c.ReplyLazily(func(w *resp.Writer) { r.replyAlone(w, &frozen) })
		return nil
	}
	if !readsOtherKeys && r.stores && c.ShouldOffload(length(&k.Value)) {
		r.offload(c, k.Value.Clone())
		return nil
	}
	if result, made := c.Offloaded(); made {
		r.store(c, result, false)
		return nil
	}
	return r.answer(c, &k.Value, readsOtherKeys)
}

func (r *request) answer(c *engine.Call, source *value.Value, readsOtherKeys bool) error {
	keys := &reader{call: c}
	space := newWorkspace()
	defer space.release()
	items, err := r.order(source, keys, space)
	switch {
	case err != nil:
		return err
	case r.stores:
		result := r.list(items, keys, c.Limits())
		if readsOtherKeys && result.Object != nil {
			if err := c.ReserveLog(int(result.Object.Size())); err != nil {
				return err
			}
		}
		r.store(c, result, readsOtherKeys)
	default:
		r.reply(c.Out, items, keys)
	}
	return nil
}

// replyAlone answers a request that reads no other key.
func (r *request) replyAlone(w *resp.Writer, source *value.Value) {
	if items, err := r.order(source, nil, new(workspace)); err != nil {
		w.Error(err.Error())
	} else {
		r.reply(w, items, nil)
	}
}

// offload makes the list of a request that reads no other key.
func (r *request) offload(c *engine.Call, frozen value.Value) {
	limits := c.Limits()
	c.Offload(c.Args[1:2], func() (value.Value, bool) {
		items, err := r.order(&frozen, nil, new(workspace))
		return r.list(items, nil, limits), err == nil
	})
}

// outputs visits each item or, with GET, what its patterns name. Each text lasts until the next.
func (r *request) outputs(items []item, keys *reader, visit func(text []byte, found bool)) {
	for i := range items {
		if r.gets == nil {
			visit(items[i].element, true)
		}
		for g := range r.gets {
			visit(keys.read(&r.gets[g], items[i].element))
		}
	}
}

func (r *request) outputCount(items []item) int { return len(items) * max(len(r.gets), 1) }

func (r *request) reply(w *resp.Writer, items []item, keys *reader) {
	w.Array(r.outputCount(items))
	r.outputs(items, keys, func(text []byte, found bool) {
		if found {
			w.Bulk(text)
		} else {
			w.Null()
		}
	})
}

func (r *request) list(items []item, keys *reader, limits *value.Limits) value.Value {
	var b list.Builder
	b.Reset(limits, r.outputCount(items))
	r.outputs(items, keys, func(text []byte, _ bool) { b.Add(text) })
	return b.Value()
}

func (r *request) store(c *engine.Call, result value.Value, logsEffect bool) {
	k := c.Use(r.destination)
	count := length(&result)
	if logsEffect {
		logList(c, k, &result)
	}
	c.StoreResult(k, result, "")
	if result.Exists() {
		c.Notify(config.EventList, "sortstore", k)
		c.CountChanges(count - 1)
	}
	c.Out.Count(count)
}

// logList logs what a sort with patterns stores. That can depend on a set's
// order, where weights tie, and on the deadlines of hash fields.
func logList(c *engine.Call, k *engine.Key, result *value.Value) {
	if k.Exists() {
		c.LogAs([]byte("DEL"), k.Name)
	}
	args := [][]byte{[]byte("RPUSH"), k.Name}
	left := length(result)
	walk(result, 0, left, false, func(text []byte) {
		args = append(args, bytes.Clone(text))
		left--
		if left == 0 || c.Long(len(args)) {
			c.LogAs(args...)
			args = args[:2]
		}
	})
}
