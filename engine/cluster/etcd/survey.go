package etcd

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// answer is the outcome of the last call to an address: a card, or else an error, or neither before the first has ended.
type answer struct {
	card *card
	err  error
}

// survey has the latest answer from each address, this node's own included.
type survey map[string]answer

// cards returns those that there are, in the order of their addresses.
func (s survey) cards() (all []*card) {
	for _, address := range slices.Sorted(maps.Keys(s)) {
		if shown := s[address].card; shown != nil {
			all = append(all, shown)
		}
	}
	return all
}

// cardOf returns nil if the node does not answer.
func (s survey) cardOf(node string) *card {
	for _, latest := range s {
		if latest.card != nil && latest.card.Node == node {
			return latest.card
		}
	}
	return nil
}

// existingEtcd returns the founding of the etcd to which other nodes belong, or nil if there is none.
func (s survey) existingEtcd() (*founding, error) {
	var first *card
	for _, shown := range s.cards() {
		switch {
		case !shown.Established:
		case first == nil:
			first = shown
		case !shown.sharesEtcdWith(first):
			return nil, fmt.Errorf("%s and %s belong to groups that were founded apart, and this node cannot tell which to join", first.Address, shown.Address)
		}
	}
	if first == nil {
		return nil, nil
	}
	return &first.Founding, nil
}

// missing names those of the addresses that do not answer.
func (s survey) missing(addresses []string) error {
	var parts []string
	for _, address := range addresses {
		if s[address].card == nil {
			parts = append(parts, s.silenceOf(address))
		}
	}
	if parts == nil {
		return nil
	}
	return errors.New(strings.Join(parts, "; "))
}

func (s survey) silenceOf(address string) string {
	if err := s[address].err; err != nil {
		return fmt.Sprintf("%s has not answered (%v)", address, err)
	}
	return address + " has not answered"
}

// absenceOf says why a member takes no part in etcd, or nothing if it seems to.
func (s survey) absenceOf(member seat) string {
	shown := s.cardOf(member.Node)
	switch {
	case shown == nil && s[member.Address].card == nil:
		return s.silenceOf(member.Address)
	case shown == nil || shown.Member != member.Member:
		return member.Address + " has lost the files with which it voted"
	case !shown.Serving:
		return shown.Address + " does not run its member, and its log says why"
	}
	return ""
}
