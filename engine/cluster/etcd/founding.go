package etcd

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// founding is how an etcd began.
type founding struct {
	// Token becomes etcd's cluster id. It is a hash of the ids of all founders, so each works
	// out the same by itself, and one that is wiped meanwhile makes it another.
	Token  uint64 `json:"token"`
	Voters []seat `json:"voters"`
}

func foundingOf(founders []seat) founding {
	slices.SortFunc(founders, func(a, b seat) int { return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(a.Node, b.Node)) })
	founders = slices.Compact(founders) // a node may be listed under two names
	hash := sha256.New()
	for _, founder := range founders {
		fmt.Fprintln(hash, founder.Node, founder.Member, founder.Address)
	}
	return founding{binary.BigEndian.Uint64(hash.Sum(nil)), founders[:votersFor(len(founders))]}
}

// votersFor is how many of a group's nodes vote.
func votersFor(nodes int) int {
	switch {
	case nodes >= 5:
		return 5
	case nodes >= 3:
		return 3
	}
	return 1
}

var errNotAFounder = errors.New("waiting for the nodes of cluster-peers to found the group, since this node is not one of them")

// nextIdentity takes a node that belongs to no etcd one step towards one, or says what it must wait for.
// The peers are the addresses of cluster-peers.
//
//  1. If any node that answers belongs to an etcd, this one belongs to it too.
//  2. If every peer answers that it belongs to none, the node stores the token.
//  3. If every peer answers that it has stored that token, the etcd is founded.
//
// A majority would not do for the second step: two wiped nodes of three would found a second etcd beside the first.
func nextIdentity(own *card, peers []string, heard survey) (identity, error) {
	next := own.identity
	existing, err := heard.existingEtcd()
	if err != nil {
		return next, err
	}
	if existing != nil {
		next.Founding = *existing
		next.Established = true
		return next, nil
	}
	if err := heard.missing(peers); err != nil {
		return next, fmt.Errorf("waiting for every node of cluster-peers, to found the group or to join it: %w", err)
	}
	var founders []seat
	for _, address := range peers {
		founders = append(founders, heard[address].card.seat())
	}
	if !hasMember(founders, own.Member) {
		return next, errNotAFounder
	}
	next.Founding = foundingOf(founders)
	if next.Founding.Token != own.Founding.Token {
		return next, nil
	}
	undecided := slices.DeleteFunc(slices.Clone(peers), func(address string) bool { return heard[address].card.Founding.Token == next.Founding.Token })
	if len(undecided) > 0 {
		return next, fmt.Errorf("waiting for %s to agree to found the group: every founder must have the same cluster-peers, "+
			"and reach all of them", strings.Join(undecided, " and "))
	}
	next.Established = true
	return next, nil
}
