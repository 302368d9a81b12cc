package protocol

import (
	"errors"
	"slices"
)

// The reasons for which a node can be no member.
var (
	ErrOtherData = errors.New("the group exists already, and this node has data of its own, which joining would replace")
	ErrOlderCopy = errors.New("this is an older copy of a member's directory, and may lack writes that the member has acknowledged")
	ErrRemoved   = errors.New("this node has been removed from its group")
)

// join takes the group that has been seen for the node's own, unless that could cost it data.
func (m *Machine) join() error {
	if m.record == nil {
		return nil
	}
	listed, isListed := m.record.Member(m.settings.ID)
	switch {
	case slices.Contains(m.record.Removed, m.settings.ID):
		return ErrRemoved
	case listed.Run != "" && !slices.Contains(m.settings.Runs, listed.Run):
		return ErrOlderCopy
	case !m.joined && !isListed && m.facts.HasData:
		return ErrOtherData
	}
	m.joined = true
	return nil
}

// found proposes the first record. If a founder has data, only that one does.
func (m *Machine) found() *Record {
	self := m.facts.Self
	founders := m.settings.Founders
	isFounder := len(founders) == 0 || slices.Contains(founders, self.Peer)
	if !m.vacant || !isFounder || self.Host == "" || m.facts.Fault != "" || m.awaitedFounder() != "" || m.otherWithData() != "" {
		return nil
	}
	return &Record{
		Group: m.settings.Token, Version: 1, Epoch: 1, Primary: self.ID, Members: []Member{self}, InSync: []ID{self.ID},
		Size: max(len(founders), 1), MinCopies: m.settings.MinCopies,
	}
}

// awaitedFounder is the address of one that has not been heard, or empty.
func (m *Machine) awaitedFounder() string {
	for _, founder := range m.settings.Founders {
		isHeard := founder == m.facts.Self.Peer
		for id, p := range m.peers {
			isHeard = isHeard || p.From.Peer == founder && m.isHeard(id)
		}
		if !isHeard {
			return founder.Address().String()
		}
	}
	return ""
}

// otherWithData is the address of another node that has data, or empty.
func (m *Machine) otherWithData() (address string) {
	for id, p := range m.peers {
		if p.HasData && m.isHeard(id) {
			address = max(address, p.From.Address().String())
		}
	}
	return address
}

// enrol proposes to list this node under its address and its run.
func (m *Machine) enrol() *Record {
	self := m.facts.Self
	if listed, _ := m.record.Member(self.ID); listed == self || self.Host == "" {
		return nil
	}
	return m.record.withMember(self)
}

// prune proposes to forget a member whose address another has taken, as after a wipe. It may still come back at a new one.
func (m *Machine) prune() *Record {
	members := m.record.Members
	for i, member := range members {
		isReplaced := slices.ContainsFunc(members[i+1:], func(later Member) bool { return later.Peer == member.Peer })
		if isReplaced && !m.record.IsInSync(member.ID) && !m.isHeard(member.ID) {
			return m.record.withoutMember(member.ID)
		}
	}
	return nil
}
