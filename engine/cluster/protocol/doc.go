// Package protocol makes the decisions of one member of a replicated group. It has no I/O, no clock and no goroutine.
//
// The group is described by one Record, which only a compare-and-swap in etcd changes. Nodes tell each other how they
// stand in Reports, which may be lost, repeated, late or out of order. The caller gives a Machine those, and the Facts of
// its own data, and carries out the Plan that it gets back.
//
// A write is committed once the primary and every other in-sync member have synced it. An epoch has these stages:
//
//  1. An in-sync member swaps the record to the next epoch, with itself as the primary.
//  2. Each member that learns of the epoch saves it, and takes nothing more from an earlier primary. It is then fenced.
//  3. If a fenced in-sync member has a longer log, the primary hands the next epoch to that one.
//  4. The primary feeds the others up to the end of its log, and drops from the set those that do not answer.
//     If too few would be left, it first catches up a member from outside the set, and adds it.
//  5. Once the leases of earlier primaries have run out, it leads: it takes writes, for as long as it has a lease itself.
//
// These are always true:
//
//  1. Every in-sync member has every committed write. The primary waits for a member from before it proposes to add it,
//     and until the record shows that it is dropped. A proposal may land at any time until the record's version moves.
//  2. Of any two in-sync members, one's log is the start of the other's, so offsets alone say which is longer.
//     A primary writes nothing before every member of the set is fenced and has exactly its log.
//  3. One node at most has a lease. A lease needs a recent confirmation from every in-sync member, so also from
//     whoever succeeds, and that one stays quiet for longer than a lease lasts after its last confirmation.
//  4. One run of one process at most acts as the primary of an epoch. A restart may have lost a tail that others have.
//
// Only the third depends on clocks, and only on their running at nearly one rate.
//
// Damage that cuts committed writes off one member's log breaks the first, but stage 3 finds them on another member. That needs
// a minimum of two copies, and has one limit: a damaged primary that must go on with members from outside the set, because too
// few of the set answer, cannot know what it lacks. The promises also end with Promote, by which an operator accepts a loss.
//
// The tests run machines in a seeded simulation of all that surrounds them. For a long run: go test -run Random -seeds 5000
package protocol
