package streams

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value/stream"
)

const (
	policySyntax = "[KEEPREF | DELREF | ACKED]"
	trimSyntax   = "<MAXLEN | MINID> [= | ~] threshold [LIMIT count]"
)

var trimCommands = []engine.Command{
	{Name: "XTRIM", Arity: -4, Group: spec.StreamGroup, Flags: spec.Write | spec.Shrinks, Keys: prunedKey, Tips: unpredictable, Run: xtrim,
		Since: "5.0.0", Syntax: "key " + trimSyntax + " " + policySyntax, Summary: "Removes the oldest entries, down to a length or up to an ID."},
}

var policyWords = [...]string{stream.KeepRef: "KEEPREF", stream.DelRef: "DELREF", stream.Acked: "ACKED"}

// policyOption is one of the policy's words, which may come only once.
type policyOption struct {
	policy    stream.Policy
	hasPolicy bool
}

func (o *policyOption) takePolicy(arg []byte) bool {
	for policy, text := range policyWords {
		if !o.hasPolicy && spec.Is(arg, text) {
			o.policy = stream.Policy(policy)
			o.hasPolicy = true
			return true
		}
	}
	return false
}

// trimOptions are those that XADD and XTRIM share.
type trimOptions struct {
	policyOption
	trimming        stream.Trimming
	given, hasLimit bool
}

// parseOption returns how many arguments it took, which is none if they start with no option of its own.
func (o *trimOptions) parseOption(args [][]byte) (int, error) {
	switch {
	case o.takePolicy(args[0]):
		return 1, nil
	case len(args) < 2:
	case spec.Is(args[0], "MAXLEN") || spec.Is(args[0], "MINID"):
		return o.parseThreshold(args)
	case spec.Is(args[0], "LIMIT"):
		limit, err := parseAtLeast(args[1], 0, "ERR The LIMIT argument must be >= 0.")
		o.trimming.Limit = int(limit)
		o.hasLimit = true
		return 2, err
	}
	return 0, nil
}

func (o *trimOptions) parseThreshold(args [][]byte) (taken int, err error) {
	if o.given {
		return 0, spec.Error("ERR syntax error, MAXLEN and MINID options at the same time are not compatible")
	}
	t := &o.trimming
	o.given, t.ByID, taken = true, spec.Is(args[0], "MINID"), 2
	if len(args) > 2 && (is(args[1], '~') || is(args[1], '=')) {
		t.Approximate = is(args[1], '~')
		taken = 3
	}
	if t.ByID {
		t.MinID, err = parseID(args[taken-1])
		return taken, err
	}
	length, err := parseAtLeast(args[taken-1], 0, "ERR The MAXLEN argument must be >= 0.")
	t.MaxLen = int(length)
	return taken, err
}

// settle checks the options as a whole, and fills in the defaults.
func (o *trimOptions) settle(c *engine.Call, needsThreshold bool) error {
	const defaultLimit, mostByDefault = 10_000, 1_000_000
	t := &o.trimming
	t.Policy = o.policy
	switch {
	case t.Limit != 0 && !o.given:
		return spec.Error("ERR syntax error, LIMIT cannot be used without specifying a trimming strategy")
	case needsThreshold && !o.given:
		return spec.Error("ERR syntax error, XTRIM must be called with a trimming strategy")
	case c.Source != spec.FromClient: // Redis's own log keeps a LIMIT beside the exact threshold.
		t.Limit = 0
	case o.hasLimit && !t.Approximate:
		return spec.Error("ERR syntax error, LIMIT cannot be used without the special ~ option")
	case o.hasLimit || !t.Approximate:
	case c.Limits().StreamEntries == 0:
		t.Limit = defaultLimit
	default:
		t.Limit = int(100 * min(c.Limits().StreamEntries, mostByDefault/100))
	}
	return nil
}

// trim trims a key that is being edited, and logs that in a form that does not depend on the nodes.
func (o *trimOptions) trim(c *engine.Call, k *engine.Key) int {
	s := stream.Of(&k.Value)
	trimming := o.trimming
	if o.policy == stream.DelRef {
		trimming.Acked = func(group []byte, id stream.ID) { logAck(c, k, group, id) }
	}
	removed, last := s.Trim(&trimming)
	switch next, hasNext := last.Next(); {
	case removed == 0:
	case s.Len() == 0 || last.Before(s.FirstID()):
		c.LogAs(word(c, "XTRIM"), k.Name, word(c, "MAXLEN"), c.IntArg(int64(s.Len())))
	// ACKED has spared entries, so the length does not say how far it went.
	case hasNext:
		c.LogAs(word(c, "XTRIM"), k.Name, word(c, "MINID"), idArg(c, next), word(c, "ACKED"))
	default:
		c.LogAs(word(c, "XTRIM"), k.Name, word(c, "MAXLEN"), c.IntArg(0), word(c, "ACKED"))
	}
	return removed
}

func xtrim(c *engine.Call) error {
	var o trimOptions
	for args := c.Args[2:]; len(args) > 0; {
		taken, err := o.parseOption(args)
		if err != nil {
			return err
		}
		args = args[taken:]
		if taken == 0 {
			return spec.ErrSyntax
		}
	}
	if err := o.settle(c, true); err != nil {
		return err
	}
	k, s, err := find(c, c.Args[1])
	if err != nil {
		return err
	}
	removed := 0
	if s != nil {
		c.Edit(k)
		removed = o.trim(c, k)
	}
	storeRemovals(c, k, "xtrim", removed)
	c.Out.Count(removed)
	return nil
}

func storeRemovals(c *engine.Call, k *engine.Key, event string, removed int) {
	if removed > 0 {
		c.Store(k, event)
		c.CountChanges(removed - 1)
	}
}
