package streams

import (
	"math"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value/stream"
)

const idsSyntax = "IDS numids id [id ...]"

var deleteCommands = []engine.Command{
	{Name: "XDEL", Arity: -3, Group: spec.StreamGroup, Flags: fastWrite | spec.Shrinks, Keys: prunedKey, Run: xdel,
		Since: "5.0.0", Syntax: "key id [id ...]", Summary: "Deletes entries."},
	{Name: "XDELEX", Arity: -5, Group: spec.StreamGroup, Flags: fastWrite | spec.Shrinks, Keys: prunedKey, Run: xdelex,
		Since: "8.2.0", Syntax: "key " + policySyntax + " " + idsSyntax, Summary: "Deletes entries, with a say in what happens if groups still need them."},
	{Name: "XACKDEL", Arity: -6, Group: spec.StreamGroup, Flags: fastWrite | spec.Shrinks, Run: xackdel,
		Keys:  spec.KeyAt(1, spec.RW|spec.Update|spec.Delete),
		Since: "8.2.0", Syntax: "key group " + policySyntax + " " + idsSyntax, Summary: "Acknowledges entries, and deletes them as XDELEX does."},
}

// What XDELEX and XACKDEL say of each ID.
const (
	unknownID = -1
	deletedID = 1
	neededID  = 2
)

func xdel(c *engine.Call) error {
	k, s, err := find(c, c.Args[1])
	var room fewIDs
	ids, deleted := room[:0], 0
	if s != nil {
		ids, err = parseIDs(ids, c.Args[2:])
	}
	if err != nil {
		return err
	}
	for _, id := range ids {
		if edit(c, k).Delete(id) {
			deleted++
		}
	}
	storeRemovals(c, k, "xdel", deleted)
	c.Out.Count(deleted)
	return nil
}

func parseDeletion(args [][]byte) (policy stream.Policy, ids [][]byte, err error) {
	var o policyOption
	for len(args) > 0 {
		switch {
		case o.takePolicy(args[0]):
			args = args[1:]
		case len(args) > 1 && spec.Is(args[0], "IDS"):
			ids, args, err = cutIDs(args[1:], "ERR Number of IDs must be a positive integer", "ERR The `numids` parameter must match the number of arguments")
			if err != nil {
				return 0, nil, err
			}
		default:
			return 0, nil, spec.ErrSyntax
		}
	}
	if ids == nil {
		err = spec.Error("ERR IDS option is required")
	}
	return o.policy, ids, err
}

// cutIDs takes a number and so many arguments.
func cutIDs(args [][]byte, badCount, tooFew spec.Error) (ids, rest [][]byte, err error) {
	count, err := spec.IntBetween(args[0], 1, math.MaxInt64, badCount)
	if err == nil && count >= int64(len(args)) {
		err = tooFew
	}
	if err != nil {
		return nil, nil, err
	}
	return args[1 : 1+count], args[1+count:], nil
}

func xdelex(c *engine.Call) error  { return deleteEach(c, false, c.Args[2:]) }
func xackdel(c *engine.Call) error { return deleteEach(c, true, c.Args[3:]) }

func deleteEach(c *engine.Call, acks bool, options [][]byte) error {
	k, s, err := find(c, c.Args[1])
	if err != nil {
		return err
	}
	policy, texts, err := parseDeletion(options)
	if err != nil {
		return err
	}
	if s == nil || acks && s.Group(c.Args[2]) == nil {
		c.Out.Array(len(texts))
		for range texts {
			c.Out.Int(unknownID)
		}
		return nil
	}
	var room fewIDs
	ids, err := parseIDs(room[:0], texts)
	if err != nil {
		return err
	}
	s = edit(c, k)
	length, changed := s.Len(), false
	c.Out.Array(len(ids))
	for _, id := range ids {
		if acks && !s.EditGroup(c.Args[2]).Ack(id) {
			c.Out.Int(unknownID)
			continue
		}
		if acks {
			logAck(c, k, c.Args[2], id)
		}
		changed = changed || acks || policy == stream.DelRef && s.IsPending(id)
		c.Out.Int(deleteOne(c, k, id, policy, acks))
	}
	storeRemovals(c, k, "xdel", length-s.Len())
	if changed && length == s.Len() {
		c.StoreQuietly(k)
	}
	return nil
}

// deleteOne logs XACK and XDEL, which every replica knows.
func deleteOne(c *engine.Call, k *engine.Key, id stream.ID, policy stream.Policy, wasPending bool) int64 {
	s := stream.Of(&k.Value)
	if !s.Release(id, policy, func(group []byte, id stream.ID) { logAck(c, k, group, id) }) {
		return neededID
	}
	if s.Delete(id) {
		c.LogAs(word(c, "XDEL"), k.Name, idArg(c, id))
	} else if !wasPending {
		return unknownID
	}
	return deletedID
}
