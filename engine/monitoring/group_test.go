package monitoring

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/cluster/status"
	"github.com/cairn/cairn/engine/cluster/status/statustest"
	"github.com/cairn/cairn/engine/command/commandtest"
	"github.com/cairn/cairn/engine/replication"
)

func get(n *commandtest.Node, target string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	routes(n.Engine, nil).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, target, nil))
	return answer
}

// expectRole takes an empty role for neither.
func expectRole(t *testing.T, n *commandtest.Node, want string) {
	t.Helper()
	for role, isReady := range map[string]bool{"primary": want == "primary", "replica": want == "replica", "any": want != ""} {
		if answer := get(n, "/ready?role="+role); (answer.Code == http.StatusOK) != isReady {
			t.Errorf("role=%s gets %d %s, want the role %q", role, answer.Code, answer.Body, want)
		}
	}
}

func TestTheRoleOfALoneServer(t *testing.T) {
	n := commandtest.Start(t)
	expectRole(t, n, "primary")
	for _, query := range []string{"role=master", "role=", "role=primary&role=replica", "role=primary;x", "role=%"} {
		if code := get(n, "/ready?"+query).Code; code != http.StatusBadRequest {
			t.Errorf("%s gets %d", query, code)
		}
	}
	if strings.Contains(get(n, "/metrics").Body.String(), "cairn_group") {
		t.Error("it has the metrics of a group")
	}
}

func TestTheRoleOfAMember(t *testing.T) {
	n := commandtest.Start(t)
	operator := statustest.New(statustest.A)
	replication.Of(n.Engine).SetOperator(operator)
	expectRole(t, n, "primary")
	operator.Change(func(g *status.Group) { g.State = status.Down })
	expectRole(t, n, "")
	operator.Change(func(g *status.Group) { *g = statustest.Healthy(statustest.B) })
	expectRole(t, n, "replica")
	operator.Change(func(g *status.Group) { g.Members[1].InSync = false })
	expectRole(t, n, "")
}

func TestTheMetricsOfAMember(t *testing.T) {
	n := commandtest.Start(t)
	replication.Of(n.Engine).SetOperator(statustest.New(statustest.A))
	metrics := get(n, "/metrics").Body.String()
	for _, want := range []string{
		"cairn_group_ok 1\n", "cairn_group_can_lose 1\n", "cairn_group_epoch 7\n", "cairn_group_etcd_reachable 1\n",
		`cairn_group_member_in_sync{address="127.0.0.1:7003",id="` + statustest.C + "\"} 1\n",
	} {
		if !strings.Contains(metrics, want) {
			t.Errorf("the metrics lack %s", want)
		}
	}
}
