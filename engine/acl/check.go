package acl

import (
	"slices"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/pubsub"
	"github.com/cairn/cairn/engine/spec"
)

// Reason is why something was denied. A later one tells the user more.
type Reason uint8

// The reasons.
const (
	Allowed Reason = iota
	ByDatabase
	ByCommand
	ByKey
	ByPassword
	ByChannel
)

// String is the reason's name in ACL LOG.
func (r Reason) String() string {
	return [...]string{"", "database", "command", "key", "auth", "channel"}[r]
}

// Verdict says whether a command may run and, if a key, a channel or a named database stands in the way, which argument that is.
type Verdict struct {
	Reason Reason
	Index  int
}

// Request is a command that a user wants to run.
type Request struct {
	Command *engine.Command
	Args    [][]byte
	// DB is the selected database, and Databases is how many there are.
	DB, Databases int
}

// Check judges a command. Of several denials it returns the one that got furthest.
func (u *User) Check(r Request) (worst Verdict) {
	for _, s := range u.selectors {
		switch verdict := s.check(r); {
		case verdict.Reason == Allowed:
			return verdict
		case verdict.Reason > worst.Reason || verdict.Reason == worst.Reason && verdict.Index > worst.Index:
			worst = verdict
		}
	}
	return worst
}

func (s *Selector) check(r Request) Verdict {
	if verdict := s.databases.check(r); verdict.Reason != Allowed {
		return verdict
	}
	cmd := r.Command
	args := r.Args
	if !s.allowsCommand(cmd, args) {
		return Verdict{Reason: ByCommand}
	}
	if !s.allKeys {
		// Where the keys cannot all be found, the command fails on its syntax before it touches one.
		var room [8]spec.KeyArg
		keys, _ := cmd.AppendKeys(room[:0], args)
		for _, key := range keys {
			if !s.allowsKey(args[key.Index], key.Flags) {
				return Verdict{ByKey, key.Index}
			}
		}
	}
	for at := 1; at <= lastChannel(cmd, args); at++ {
		if !s.allowsChannel(args[at], cmd.Is(spec.NamesPatterns)) {
			return Verdict{ByChannel, at}
		}
	}
	return Verdict{}
}

// lastChannel is the last argument that is a channel, or 0. Anyone may leave any channel.
func lastChannel(cmd *engine.Command, args [][]byte) int {
	switch {
	case cmd.Is(spec.NamesChannel):
		return 1
	case cmd.Is(spec.NamesChannels | spec.NamesPatterns):
		return len(args) - 1
	}
	return 0
}

// MayKeep reports whether the user may have all of a client's subscriptions.
func (u *User) MayKeep(client *engine.Client) bool {
	for _, kind := range []pubsub.Kind{pubsub.Channels, pubsub.Patterns, pubsub.ShardChannels} {
		for channel := range client.Subscriber.Of(kind) {
			if !slices.ContainsFunc(u.selectors, func(s *Selector) bool { return s.allowsChannel([]byte(channel), kind == pubsub.Patterns) }) {
				return false
			}
		}
	}
	return true
}
