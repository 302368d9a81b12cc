// Package bell wakes a goroutine without waiting for it.
package bell

// Bell is a signal that does not pile up: however often it has rung, its listener receives once.
type Bell chan struct{}

// New returns a bell that has not rung.
func New() Bell { return make(Bell, 1) }

// Ring never waits.
func (b Bell) Ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}
