// Package spec describes commands: their flags, groups and ACL categories, where
// their keys are, how their arguments are parsed, and the errors that they share.
// It knows nothing of a running server.
package spec

import "strings"

// Flag is a set of properties of a command.
type Flag uint64

// The flags that COMMAND INFO shows, in its order, and then the rest.
const (
	Write Flag = 1 << iota
	ReadOnly
	Grows // refused when memory is full
	Admin
	PubSub
	NoScript
	Blocking
	Loading // allowed while loading
	Stale
	SkipMonitor
	SkipSlowlog
	Fast
	NoAuth
	NoMandatoryKeys
	NoAsyncLoading
	NoMulti
	MovableKeys // set by NewTable
	AllowBusy

	MayWrite   // not Write, yet it can add to the log or publish, as EVAL can
	Protected  // needs enable-debug-command
	NoData     // its reply shows no data, so it never waits for the disk
	Immediate  // runs at once inside MULTI
	Subscribed // allowed to a RESP2 client that has subscriptions
	Shrinks    // only deletes, so it may use the reserve when the disk is full
	Quick      // as brief as a Fast command, though Redis does not call it one
	Lookup     // reads only the elements that it names, so it is brief in a collection of any size
	Probes     // asks whether the node is well, so it is refused while the node cannot write
	Observes   // only shows counters, so it is answered beside a busy script, though Redis refuses it

	RunsQueue    // runs the commands of a transaction, and so has their flags
	ActsOutside  // reaches beyond the data, as all Admin commands do, so it is never replayed
	InFeed       // may come from a primary or from Redis's AOF, although it touches no data
	FromReplica  // may come from a connection that has become a replica's
	KeepsCaching // does not use up CLIENT CACHING
	Touches      // counts as a use of its keys even under CLIENT NO-TOUCH

	NamesChannel  // its first argument is a channel, which ACLs check
	NamesChannels // so are all of its arguments
	NamesPatterns // all of its arguments are patterns of channels
)

// Names lists the flags that COMMAND INFO shows.
func (f Flag) Names() []string {
	return namesOfBits(uint64(f), "write readonly denyoom admin pubsub noscript blocking loading stale "+
		"skip_monitor skip_slowlog fast no_auth no_mandatory_keys no_async_loading no_multi movablekeys allow_busy")
}

func namesOfBits(set uint64, all string) (names []string) {
	for bit, name := range strings.Fields(all) {
		if set&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return names
}
