// Package durability tests the built binary against kills, full disks and
// damaged files, and the tools that rewind, back up and repair its data.
package durability
