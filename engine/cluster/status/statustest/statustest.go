// Package statustest stands in for a group, in tests of what shows one or operates on it.
package statustest

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/cairn/cairn/engine/cluster/status"
)

// The ids of the members of Healthy.
var (
	A = strings.Repeat("a", 40)
	B = strings.Repeat("b", 40)
	C = strings.Repeat("c", 40)
)

// Healthy is a group of three, whose primary is A, as one of them sees it.
func Healthy(self string) status.Group {
	g := status.Group{
		Name: "cairn", State: status.OK, Epoch: 7, Self: self, Primary: A, Copies: 3, MinCopies: 2, CanLose: 1,
		Etcd: status.Etcd{Embedded: true, Reachable: true},
	}
	for i, id := range []string{A, B, C} {
		g.Members = append(g.Members, status.Member{ID: id, Host: "127.0.0.1", Port: 7001 + i, InSync: true, Up: true, Offset: 100, Votes: true})
	}
	return g
}

// Operator is a status.Operator that does what a test tells it to.
type Operator struct {
	// Do gets each operation, as in "remove ID".
	Do func(operation string) error

	mu    sync.Mutex
	group status.Group
}

// New returns a member of Healthy.
func New(self string) *Operator { return &Operator{group: Healthy(self)} }

// Change edits what Status returns.
func (o *Operator) Change(edit func(*status.Group)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.group.Members = slices.Clone(o.group.Members)
	edit(&o.group)
}

// Status implements status.Operator.
func (o *Operator) Status() status.Group {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.group
}

// Switchover implements status.Operator.
func (o *Operator) Switchover(_ context.Context, to string) error { return o.Do("switchover " + to) }

// Remove implements status.Operator.
func (o *Operator) Remove(_ context.Context, member string) error { return o.Do("remove " + member) }

// Promote implements status.Operator.
func (o *Operator) Promote(context.Context) error { return o.Do("promote") }
