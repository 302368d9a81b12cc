//go:build !race

package harness

// Race says that the tests were built with -race, and that Cairn therefore is too.
const Race = false
