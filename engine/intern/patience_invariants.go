//go:build invariants

package intern

// patience is low here, so that tests with few keys meet the forms that many keys get.
const patience = 2
