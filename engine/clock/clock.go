// Package clock is an engine's sense of time, which a test can replace.
package clock

// Timer is a call that is waiting for its time. A *time.Timer is one.
type Timer interface {
	// Stop cancels the call, and reports false if it has been made already.
	Stop() bool
}
