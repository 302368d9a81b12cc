//go:build !invariants

package intern

// patience is how often one of the first texts must be asked for before it gets a number.
const patience = 128
