// Package blocking keeps the clients that run no commands for now: in lines, those that are
// blocked on keys, and at a gate, those whose writes are postponed. The engine lock guards all of it.
package blocking

// Kind is what a client waits for.
type Kind uint8

// The kinds of wait.
const (
	// None is no wait.
	None Kind = iota

	// In these three, a command has run and its reply is owed.

	// ForKeys is BLPOP and its kin.
	ForKeys
	// ForReplicas is WAIT and WAITAOF.
	ForReplicas
	// ForOutcome is SAVE and others whose work goes on elsewhere.
	ForOutcome

	// In the rest, the request is still in the input, and runs from its admission on when the wait is over.

	// ForPause is CLIENT PAUSE, or the server's own pause during a failover or a stop.
	ForPause
	// ForDisk is a write that waits until the log or a snapshot has caught up.
	ForDisk
	// ForOffload is a long write whose value is being made, or a write that waits for one.
	ForOffload
	// ForDial is a command whose connection to another server is being made.
	ForDial
)

// IsInterruptible reports whether a timeout, CLIENT UNBLOCK or a change of role can end the wait.
func (k Kind) IsInterruptible() bool { return k == ForKeys || k == ForReplicas }

// Throttles reports whether the wait is only the server's way to pace the client. No more is read
// from the client meanwhile, and once it has sent all that it will, the wait has no use and ends.
func (k Kind) Throttles() bool { return k == ForDisk || k == ForOffload }

// IsOptional reports whether the request could also run at once, as it does in Redis.
func (k Kind) IsOptional() bool { return k.Throttles() || k == ForDial }

// OutlastsInput reports whether a client that has ended its input is still answered.
// Redis does not wait in these cases, so it would have answered before it saw the end.
func (k Kind) OutlastsInput() bool { return k == ForOutcome || k == ForDial }
