package users_test

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"net/url"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/conn"
)

type quietPeer struct{}

func (quietPeer) Wake()       {}
func (quietPeer) Alive() bool { return true }
func (quietPeer) Detach()     {}

func newEngine(t *testing.T, args string) *engine.Engine {
	settings, err := config.Load(strings.Fields(args))
	if err != nil {
		t.Fatal(err)
	}
	e := engine.New(engine.Options{Config: settings, Commands: command.Table()})
	if err := e.Setup(); err != nil {
		t.Fatal(err)
	}
	return e
}

func TestProtectedModeTurnsAwayOtherMachinesWhileThereIsNoPassword(t *testing.T) {
	for _, test := range []struct {
		settings string
		local    bool
		want     string
	}{
		{"", false, "-DENIED Redis is running in protected mode"},
		{"--bind *", false, "-DENIED Redis is running in protected mode"},
		{"", true, "$2\r\nhi\r\n"},
		{"--protected-mode no", false, "$2\r\nhi\r\n"},
		{"--requirepass secret", false, "-NOAUTH"},
	} {
		e := newEngine(t, test.settings)
		client := e.Connect(quietPeer{}, conn.Origin{Local: test.local})
		client.Feed([]byte("ECHO hi\r\n"))
		got, _ := client.Output(e.Journal.Safe())
		if !strings.HasPrefix(string(got), test.want) {
			t.Errorf("%+v got %q", test, got)
		}
		client.Sent(len(got))
		if client.Done() != strings.HasPrefix(test.want, "-DENIED") {
			t.Errorf("%+v: done is %v", test, client.Done())
		}
	}
}

func TestACertificateNamesItsUser(t *testing.T) {
	certificate := &x509.Certificate{
		Subject: pkix.Name{CommonName: "common"},
		URIs:    []*url.URL{{Scheme: "urn", Opaque: "unknown"}, {Scheme: "urn", Opaque: "off"}, {Scheme: "urn", Opaque: "app"}},
	}
	for field, want := range map[string]string{"off": "default", "CN": "common", "URI": "urn:app"} {
		e := newEngine(t, "--user common on --user urn:off off --user urn:app on --tls-auth-clients-user "+field)
		if got := e.Connect(quietPeer{}, conn.Origin{Local: true, Certificate: certificate}).User.Name(); got != want {
			t.Errorf("under %s the user is %s", field, got)
		}
	}
}
