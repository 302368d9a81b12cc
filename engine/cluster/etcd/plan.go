package etcd

import "slices"

// standing is a member as the leader sees it.
type standing struct {
	seat
	// live says that its node answers and runs it.
	live bool
	// forgotten says that its node has been removed from the group.
	forgotten bool
	// lost says that its files are known to be gone, and overdue that it has been away for long.
	lost, overdue bool
}

// situation is all that a change of membership depends on.
type situation struct {
	leader  uint64
	members []standing
	// spare has the nodes that are up and could take a seat.
	spare []seat
	// settled says that there have been too many members for long.
	settled bool
}

type action uint8

const (
	rest action = iota
	addLearner
	promote
	remove
	// abdicate has the leader hand over, so that the next one can remove it.
	abdicate
)

// plan returns the next change, by the first of these rules that applies:
//
//  1. Remove a member that is forgotten or lost, or overdue while a spare node waits. That comes before adding,
//     since a dead voter and a new one together raise the quorum, and the new one might fail to start.
//  2. Add a spare node as a learner, if there are too few voters and learners.
//  3. Promote a learner, if there are too few voters. Adding comes first, so that a group passes quickly through even numbers.
//  4. Remove a member if there have been too many for long, which leaves time to replace a node that was removed.
func (s situation) plan() (action, seat) {
	for _, m := range s.members {
		gone := m.lost || m.overdue && (m.Learner || len(s.spare) > 0)
		if (m.forgotten || gone) && s.canSpare(m) {
			return s.removal(m)
		}
	}
	voters, learners := s.staying()
	switch {
	case len(voters)+len(learners) < s.wanted() && len(s.spare) > 0:
		return addLearner, s.spare[0]
	case len(voters) < s.wanted() && len(learners) > 0:
		return promote, learners[0].seat
	case s.settled && s.hasSurplus():
		return s.shrink(slices.Concat(learners, voters))
	}
	return rest, seat{}
}

// staying returns the voters that are to stay, and those of the learners that are up.
func (s situation) staying() (voters, learners []standing) {
	for _, m := range s.members {
		switch {
		case m.forgotten:
		case !m.Learner:
			voters = append(voters, m)
		case m.live:
			learners = append(learners, m)
		}
	}
	return voters, learners
}

func (s situation) wanted() int {
	voters, learners := s.staying()
	return votersFor(len(voters) + len(learners) + len(s.spare))
}

func (s situation) hasSurplus() bool {
	voters, learners := s.staying()
	return len(voters)+len(learners) > s.wanted()
}

// shrink removes a member that is down, or else the first that does not lead.
func (s situation) shrink(members []standing) (action, seat) {
	for _, live := range []bool{false, true} {
		for _, m := range members {
			if m.live == live && m.Member != s.leader && s.canSpare(m) {
				return remove, m.seat
			}
		}
	}
	return rest, seat{}
}

// canSpare reports whether a majority of the other voters is up.
func (s situation) canSpare(leaving standing) bool {
	var voters, live int
	for _, m := range s.members {
		if m.Learner || m.Member == leaving.Member {
			continue
		}
		voters++
		if m.live {
			live++
		}
	}
	return 2*live > voters
}

func (s situation) removal(m standing) (action, seat) {
	if m.Member == s.leader {
		return abdicate, m.seat
	}
	return remove, m.seat
}
