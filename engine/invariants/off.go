//go:build !invariants

package invariants

// Enabled says that the build has the tag `invariants`.
const Enabled = false
