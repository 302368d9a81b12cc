//go:build race

package harness

// Race says that the tests were built with -race, and that Cairn therefore is too.
// It then takes several times the time and the memory, so no bound on either can be checked.
const Race = true
