// Package group uses replicated groups of real processes as their users do: through stock clients
// in their Sentinel modes, through `cairn cluster`, and by the how-tos of the manual.
//
// The programs in testdata are applications that check their own results. They find the nodes in NODES
// and the password in PASSWORD. Each prints "ready" once it is at work, gets a line back when the
// primary has been killed, and prints "done" when it has carried on and found nothing lost.
//
// A busy machine can cause a failover at any time. So nothing here counts on who the primary is, or on a connection staying open.
package group
