package hashes

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/elements"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/expiry"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/hash"
	"github.com/cairn/cairn/engine/value/pack"
)

// target is the hash that a command works on.
type target struct {
	c *engine.Call
	k *engine.Key
	// mayShare is what Hash.MayShare said before any change.
	mayShare bool
}

// names are fields as a client gave them: every step-th of args.
type names struct {
	args [][]byte
	step int
}

func each(args [][]byte) names    { return names{args, 1} }
func ofPairs(args [][]byte) names { return names{args, 2} }

func (n names) all(yield func(name []byte) bool) {
	for i := 0; i < len(n.args) && yield(n.args[i]); {
		i += n.step
	}
}

// fewNames is room on the stack for the fields that a command changed.
type fewNames [8][]byte

// valueRoom is room on the stack for an encoded value. A longer one is allocated anyway.
type valueRoom [512]byte

func open(c *engine.Call) (target, error) {
	k, err := c.UseAs(c.Args[1], value.Hash)
	return target{c, k, hash.Of(&k.Value).MayShare()}, err
}

// openLive is open, after which none of the fields is past its deadline, unless writes are held.
func openLive(c *engine.Call, fields names) (target, error) {
	t, err := open(c)
	if err == nil {
		t.expire(fields)
	}
	return t, err
}

func warm(v *value.Value, run [][][]byte) { elements.Warm(hash.Of(v).Table(), run) }

func (t target) hash() *hash.Hash { return hash.Of(&t.k.Value) }

func (t target) edit() *hash.Hash { return hash.Of(t.c.Edit(t.k)) }

// cutoff is the time that a deadline must precede to be past.
func cutoff(c *engine.Call) int64 {
	if c.Expiry() == expiry.Keep {
		return 0
	}
	return c.Now
}

func (t target) hasDue() bool {
	return keyspace.IsPast(t.hash().NextDeadline(), t.c.Now) && t.c.Expiry() != expiry.Keep
}

func isDue(h *hash.Hash, field pack.Element, now int64) bool {
	return keyspace.IsPast(h.NextDeadline(), now) && keyspace.IsPast(h.Deadline(field), now)
}

// get returns a field's value, or nil if it is missing or past its deadline.
func (t target) get(name []byte) pack.Element {
	var room pack.Buffer
	field := room.Encode(name)
	if t.hasDue() && isDue(t.hash(), field, t.c.Now) {
		return nil
	}
	return t.hash().Get(field)
}

// store is Call.Store that also announces the fields concerned.
func (t target) store(event string, fields names) {
	if t.k.Exists() {
		if t.mayShare {
			t.hash().Share()
		}
		t.c.Store(t.k, event)
		t.announce(event, fields)
	} else if t.c.Delete(t.k) {
		t.c.Notify(config.EventHash, event, t.k)
		t.announce(event, fields)
		t.c.Notify(config.EventGeneric, "del", t.k)
	}
}

// The words of logged commands.
var (
	wordHDEL       = []byte("HDEL")
	wordHPERSIST   = []byte("HPERSIST")
	wordHPEXPIREAT = []byte("HPEXPIREAT")
	wordHSET       = []byte("HSET")
	wordHSETEX     = []byte("HSETEX")
	wordFIELDS     = []byte("FIELDS")
	wordKEEPTTL    = []byte("KEEPTTL")
	wordPXAT       = []byte("PXAT")
	wordXX         = []byte("XX")
)

// logFields logs "command key options FIELDS count fields".
func (t target) logFields(command []byte, fields names, options ...[]byte) {
	var room [16][]byte
	args := append(append(room[:0], command, t.k.Name), options...)
	args = append(args, wordFIELDS, t.c.IntArg(int64(len(fields.args)/fields.step)))
	t.c.LogAs(append(args, fields.args...)...)
}

// storeDeletion stores the hash after some fields have gone, and logs that as HDEL.
func (t target) storeDeletion(event string, gone [][]byte) {
	var room [16][]byte
	t.store(event, each(gone))
	t.c.LogAs(append(append(room[:0], wordHDEL, t.k.Name), gone...)...)
}
