package etcd

import (
	"context"
	"os/exec"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/test/harness"
)

// startOutside runs a real etcd, and returns the address for its clients.
func startOutside(t *testing.T, scheme string, flags ...string) string {
	address := harness.FreeAddr(t)
	clients := scheme + "://" + address
	peers := "http://" + harness.FreeAddr(t)
	flags = append(flags, "--data-dir", t.TempDir(), "--name=only", "--initial-cluster=only="+peers, "--bcrypt-cost=4",
		"--listen-client-urls", clients, "--advertise-client-urls", clients, "--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers)
	harness.Launch(t, exec.Command(harness.Tool(t, "etcd", "etcd"), flags...))
	return address
}

func TestAnOutsideEtcdKeepsARecordForEachGroup(t *testing.T) {
	t.Parallel()
	_, cert, key := harness.SelfSigned(t, "etcd")
	address := startOutside(t, "https", "--cert-file", cert, "--key-file", key, "--trusted-ca-file", cert, "--client-cert-auth")
	dead := harness.FreeAddr(t)
	connect := func(more ...string) *node {
		directives := []string{"cluster-etcd=https://" + dead + ",https://" + address, "tls-cert-file=" + cert, "tls-key-file=" + key, "tls-ca-cert-file=" + cert}
		n := newNode(t, append(directives, more...)...)
		start(n)
		return n
	}
	first := connect()
	checkRecord(t, first, connect())
	connect("cluster-name=other").expect("")
	if first.Voters() != nil || first.Forget(t.Context(), first.id) != nil {
		t.Error("an outside etcd's members are not left alone")
	}
	_, otherAuthority, _ := harness.SelfSigned(t, "other")
	connect("tls-ca-cert-file=" + otherAuthority).expectToAwait("unknown authority")
}

func TestAnOutsideEtcdMayAskForAPassword(t *testing.T) {
	t.Parallel()
	address := startOutside(t, "http")
	admin := newNode(t, "cluster-etcd="+address)
	start(admin)
	admin.insist(func(ctx context.Context) error {
		found, err := admin.read(ctx)
		if err != nil {
			return err
		}
		// If one of these fails, so does the last.
		_, _ = found.through.UserAdd(ctx, "root", "sesame")
		_, _ = found.through.UserGrantRole(ctx, "root", "root")
		_, err = found.through.AuthEnable(ctx)
		return err
	})
	right, wrong := newNode(t, "cluster-etcd=http://root:sesame@"+address), newNode(t, "cluster-etcd=http://root:barley@"+address)
	start(right, wrong)
	checkRecord(t, right, right)
	wrong.expectToAwait(": " + address + ": etcdserver: authentication failed")
}

func TestBadEndpointsAreRefusedWithoutQuotingThem(t *testing.T) {
	for endpoint, want := range map[string]string{
		"http://root:sesame@etcd.invalid:2379":  "only on loopback",
		"https://root:sesame@etcd.invalid:2379": "tls-ca-cert-file",
		"https://root:sesame@etcd.invalid":      "has the form",
		"https://root:sesame%@etcd.invalid:1":   "has the form",
		"unix://root:sesame@etcd.invalid:1":     "has the form",
	} {
		_, err := outsideServer(endpoint, config.Default(), timing{})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%s gives %v", endpoint, err)
		}
	}
}
