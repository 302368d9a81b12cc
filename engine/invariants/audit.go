// Package invariants catches, in a build with the tag `invariants`, the two mistakes of a handler that no reply shows:
//
//  1. It changes a value without Edit before, or without Store after. A snapshot could then get the wrong value.
//     So each key is fingerprinted when it is found, and compared before each step that may change it.
//  2. What it logs does not lead to the same data, for want of LogAs. A restart or a replica would then differ.
//     So the logged commands are replayed on copies of the keys, in another engine with other chance.
//
// A mistake panics, with the command and the key. Without the tag, the compiler removes every call of this package.
package invariants

import (
	"fmt"
	"slices"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
)

const (
	// maxValue bounds the values that are checked, as each check reads a whole one. Every type has its large form below that.
	maxValue = 256 << 10
	// laterMs is how much later than the original the second replay runs.
	laterMs = 3_600_000
)

// Key is a key as it was before a command.
type Key struct {
	DB       int
	Name     []byte
	Value    value.Value
	Deadline int64
}

// Replay stores keys in a new engine, runs logged commands there, and has inspect look at the result.
type Replay func(settings *config.Config, keys []Key, commands []aof.Command, inspect func(*keyspace.Space)) error

// Audit follows one run of a handler. Its methods do nothing if it is nil.
type Audit struct {
	command [][]byte
	space   *keyspace.Space
	keys    map[address]*followed
	logged  []aof.Command
	// unrepeatable says that the keys which were found do not suffice to repeat the command.
	unrepeatable bool
}

type address struct {
	db   int
	name string
}

type followed struct {
	before Key
	// stored is the key as it was found, or as it was last stored.
	stored  fingerprint
	editing bool
}

// Begin starts the audit of a command.
func Begin(command [][]byte, space *keyspace.Space) *Audit {
	return &Audit{command: spec.CloneArgs(command), space: space, keys: map[address]*followed{}}
}

// Found says that the handler has looked a key up.
func (a *Audit) Found(db int, entry *keyspace.Entry) {
	at := address{db, string(entry.Name)}
	if a == nil || a.keys[at] != nil {
		return
	}
	if isLarge(&entry.Value) {
		a.unrepeatable = true
		return
	}
	before := Key{DB: db, Name: []byte(at.name), Value: entry.Value.Clone(), Deadline: entry.Deadline}
	a.keys[at] = &followed{before: before, stored: fingerprintOf(entry)}
}

func isLarge(v *value.Value) bool { return v.Object != nil && v.Object.Size() > maxValue }

// Edits says that the handler is about to change a stored value in place.
func (a *Audit) Edits(db int, name []byte) {
	if k := a.verify(db, name); k != nil {
		k.editing = true
	}
}

// Stores says that a key is about to be stored or deleted. The result must be called after that.
func (a *Audit) Stores(db int, name []byte) (stored func()) {
	k := a.verify(db, name)
	if k == nil {
		return func() {}
	}
	return func() { k.stored = k.in(a.space) }
}

// verify checks that a key has not changed unannounced, and returns it unless it is not followed.
func (a *Audit) verify(db int, name []byte) *followed {
	if a == nil {
		return nil
	}
	k := a.keys[address{db, string(name)}]
	if k != nil && !k.editing && k.in(a.space) != k.stored {
		a.fail(k, "has changed it without Edit")
	}
	return k
}

// Replaces says that the command empties or swaps whole databases.
func (a *Audit) Replaces() {
	if a != nil {
		clear(a.keys)
		a.unrepeatable = true
	}
}

// Logs says that a command has been added to the log.
func (a *Audit) Logs(db int, clockMs int64, cause aof.Cause, args [][]byte) {
	if a != nil {
		a.logged = append(a.logged, aof.Command{DB: db, Clock: clockMs, Cause: cause, Args: spec.CloneArgs(args)})
	}
}

// End follows the handler, and all that is logged for it.
func (a *Audit) End(settings *config.Config, replay Replay) {
	if a == nil {
		return
	}
	for at, k := range a.keys {
		a.verify(at.db, k.before.Name)
		if k.in(a.space) != k.stored {
			a.fail(k, "has changed it without a Store afterwards")
		}
	}
	if a.unrepeatable || len(a.logged) == 0 {
		return
	}
	// A restart replays a command at the time that it first ran, and must give all the same.
	a.compare(replay, settings, a.logged, func(got, want fingerprint) bool { return got == want })

	// A replica has its own clock and settings, which may show in the form of a value but not in its content.
	later := slices.Clone(a.logged)
	for i := range later {
		later[i].Clock += laterMs
	}
	defaults := config.Default()
	defaults.Databases = settings.Databases
	a.compare(replay, defaults, later, func(got, want fingerprint) bool { return got.content == want.content })
}

func (a *Audit) compare(replay Replay, settings *config.Config, logged []aof.Command, same func(got, want fingerprint) bool) {
	var keys []Key
	for _, k := range a.keys {
		if copied := k.before; copied.Value.Exists() {
			copied.Value = copied.Value.Clone()
			keys = append(keys, copied)
		}
	}
	err := replay(settings, keys, logged, func(replayed *keyspace.Space) {
		for _, k := range a.keys {
			if !same(k.in(replayed), k.stored) {
				a.fail(k, "has logged what gives another value in a replay; it needs LogAs")
			}
		}
	})
	if err != nil {
		panic(fmt.Sprintf("invariants: %.100q has logged what cannot be replayed: %v", a.command, err))
	}
}

func (a *Audit) fail(k *followed, mistake string) {
	panic(fmt.Sprintf("invariants: key %.100q: %.100q %s", k.before.Name, a.command, mistake))
}

// in returns the fingerprint that the key has in a keyspace now.
func (k *followed) in(space *keyspace.Space) fingerprint {
	entry := keyspace.Entry{Name: k.before.Name, Hash: space.Hash(k.before.Name)}
	space.Table(k.before.DB).Find(&entry, nil)
	return fingerprintOf(&entry)
}
