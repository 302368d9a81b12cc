// Package hashes has the commands of Redis's hash group.
package hashes

import "slices"

// Commands are the rows of this family.
var Commands = slices.Concat(readCommands, writeCommands, wholeCommands, deadlineCommands, combinedCommands)
