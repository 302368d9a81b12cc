package value

// leastCapacity spares a slice that grows from nothing its first few steps.
const leastCapacity = 16

// Grow is slices.Grow for a slice that may take many megabytes. The runtime's own growing cannot
// be preempted: the collector would wait for it, and every client for the collector.
func Grow[T any](s []T, more int) []T {
	if more <= cap(s)-len(s) {
		return s
	}
	grown := make([]T, len(s), max(len(s)+more, cap(s)+cap(s)/2, leastCapacity))
	for i := range s { //nolint:staticcheck // copy cannot be preempted either
		grown[i] = s[i]
	}
	return grown
}
