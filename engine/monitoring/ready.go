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

var roles = map[string]engine.Role{"primary": engine.Primary, "replica": engine.Replica}

// serveReady answers /ready, which with ?role= also asks that the node serves in that role.
func serveReady(e *engine.Engine, w http.ResponseWriter, r *http.Request) {
	// A slip must not pass for no role, or a load balancer would send writes to every node.
	query, err := url.ParseQuery(r.URL.RawQuery)
	role, isKnown := roles[query.Get("role")]
	if err != nil || query.Has("role") && (!isKnown || len(query["role"]) > 1) {
		http.Error(w, "role is primary or replica", http.StatusBadRequest)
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

var (
	errIsPrimary = errors.New("this node is the primary")
	errIsReplica = errors.New("this node is a replica")
)

func checkRole(e *engine.Engine, role engine.Role) error {
	switch operator := replication.Of(e).Operator(); {
	case operator != nil:
		return checkMemberRole(new(operator.Status()), role)
	case e.Role() == role:
		return nil
	case role == engine.Replica:
		return errIsPrimary
	}
	return errIsReplica
}

func checkMemberRole(g *status.Group, role engine.Role) error {
	switch {
	case role == engine.Primary && g.Leads(), role == engine.Replica && g.Follows():
		return nil
	case g.State != status.OK:
		return fmt.Errorf("the group is %s: %s", g.State, cmp.Or(g.Reason, "it has no primary"))
	case g.Leads():
		return errIsPrimary
	case role == engine.Primary:
		return errIsReplica
	}
	return errors.New("this node is not in sync")
}
