package group

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/tools/group"
)

// cluster runs `cairn cluster`, and returns all that it prints.
func cluster(t *testing.T, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), harness.Cairn(t), append([]string{"cluster"}, args...)...)
	cmd.Env = []string{"REDISCLI_AUTH=" + harness.GroupPassword}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func isReadyAs(t *testing.T, m *harness.Member, role string) bool {
	response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/ready?role=%s", m.HTTPPort, role))
	harness.Check(t, err)
	response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func othersThan(g *harness.Group, m *harness.Member) []*harness.Member {
	return slices.DeleteFunc(slices.Clone(g.Members), func(other *harness.Member) bool { return other == m })
}

func TestASwitchoverIsSeenByClientsAndLoadBalancers(t *testing.T) {
	t.Parallel()
	g := harness.StartGroup(t, "--cluster-node-timeout", "20000") // so that there is no other change of the primary
	w := startWriter(t, g)
	old := g.AwaitWhole()
	others := othersThan(g, old)
	heir := others[0]
	bystander := others[1]
	if out, err := cluster(t, "status", bystander.Addr(), "--wait", "--timeout", "1m"); err != nil || !strings.Contains(out, "It can lose 1 more node") {
		t.Fatalf("%v: %s", err, out)
	}
	subscriber := bystander.Client()
	subscriber.Must("SUBSCRIBE", "+switch-master")

	out, err := cluster(t, "switchover", bystander.Addr(), "--to", heir.Addr(), "--json", "--timeout", "1m")
	var done group.Handover
	if err != nil || json.Unmarshal([]byte(out), &done) != nil || done.From.Port != old.Port || done.To.Port != heir.Port {
		t.Fatalf("%v: %s", err, out)
	}
	want := fmt.Sprintf("[message +switch-master cairn 127.0.0.1 %d 127.0.0.1 %d]", old.Port, heir.Port)
	if got := subscriber.Receive().String(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	w.carryOn()
	harness.Eventually(t, "the probes show the new roles", func() bool {
		return isReadyAs(t, heir, "primary") && isReadyAs(t, old, "replica") && !isReadyAs(t, old, "primary")
	})
}
