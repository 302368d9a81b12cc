package packaging

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/test/harness"
)

// A member is the container of one node of a group. Ports of localhost stand in for its host, so it too must find itself by a name.
type member struct {
	*container
	host, busPort string
}

type members []member

func newMembers(t *testing.T, hosts []string) (all members) {
	for _, host := range hosts {
		busPort, err := harness.FreePort()
		harness.Check(t, err)
		all = append(all, member{newContainer(t), host, strconv.Itoa(busPort)})
	}
	return all
}

// launch does not wait, since founding needs all members. Only a member's own name is replaced where it stands alone.
func (all members) launch(index int, args []string) {
	own := all[index]
	var changes []string
	for _, m := range all {
		changes = append(changes, m.host+":6379", "localhost:"+m.port+"@"+m.busPort)
	}
	confine := strings.NewReplacer(append(changes, own.host, "localhost")...)
	confined := []string{"--cluster-port", own.busPort}
	for _, arg := range args {
		confined = append(confined, confine.Replace(arg))
	}
	settings, err := config.Load(confined)
	harness.Check(own.t, err)
	for _, peer := range append(settings.Peers(), settings.Cluster.Announce) {
		if peer.Host != "localhost" && peer.Host != "" {
			own.t.Fatalf("%s names %s, which is not the member that it should be", own.host, peer.Host)
		}
	}
	harness.Launch(own.t, own.command(slices.Concat(own.entryPoint, confined)...))
}

func (all members) expectWhole() {
	first := all[0]
	first.env["REDISCLI_AUTH"] = password
	out, err := first.command("cairn", "cluster", "status", "127.0.0.1:"+first.port, "--wait", "--timeout", "1m").CombinedOutput()
	if err != nil {
		first.t.Errorf("%v: %s", err, out)
	}
}
