package monitoring

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/cluster/status"
	"github.com/cairn/cairn/engine/replication"
)

// The values of role. In a group, asEither leaves out a node that is not in sync, so a rolling restart can wait for it.
const (
	asPrimary = "primary"
	asReplica = "replica"
	asEither  = "any"
)

// serveReady answers /ready, which with ?role= also asks that the node serves in that role.
func serveReady(e *engine.Engine, w http.ResponseWriter, r *http.Request) {
	// A slip must not pass for no role, or a load balancer would send writes to every node.
	query, err := url.ParseQuery(r.URL.RawQuery)
	role := query.Get("role")
	isKnown := role == asPrimary || role == asReplica || role == asEither
	if err != nil || query.Has("role") && (!isKnown || len(query["role"]) > 1) {
		http.Error(w, "role is primary, replica or any", http.StatusBadRequest)
		return
	}
	reason := e.Health().Unready
	if reason == nil && isKnown {
		reason = checkRole(e, role)
	}
	if reason != nil {
		http.Error(w, reason.Error(), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ready")
}

func checkRole(e *engine.Engine, role string) error {
	isPrimary := e.Role() == engine.Primary
	if operator := replication.Of(e).Operator(); operator != nil {
		g := operator.Status()
		if g.State != status.OK {
			return fmt.Errorf("the group is %s: %s", g.State, cmp.Or(g.Reason, "it has no primary"))
		}
		if !g.Leads() && !g.Follows() {
			return errors.New("this node is not in sync")
		}
		isPrimary = g.Leads()
	}
	switch {
	case role == asPrimary && !isPrimary:
		return errors.New("this node is a replica")
	case role == asReplica && isPrimary:
		return errors.New("this node is the primary")
	}
	return nil
}
