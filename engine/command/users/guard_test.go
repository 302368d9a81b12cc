package users_test

import (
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
		settings, err := config.Load(strings.Fields(test.settings))
		if err != nil {
			t.Fatal(err)
		}
		e := engine.New(engine.Options{Config: settings, Commands: command.Table()})
		if err := e.Setup(); err != nil {
			t.Fatal(err)
		}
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
