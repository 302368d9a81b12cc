package configure_test

import (
	"errors"
	"net"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/command/commandtest"
	"github.com/cairn/cairn/engine/config"
)

func TestSecretsStayOutOfTheSlowLog(t *testing.T) {
	node := commandtest.Start(t, "--slowlog-log-slower-than", "0")
	node.Expect("CONFIG SET timeout 77 MasterAuth hunter2", "OK")
	node.Run("CONFIG SET requirepass hunter2 nosuch 1")
	node.Run("CONFIG SET requirepass hunter2 odd")
	if log := node.Run("SLOWLOG GET").String(); strings.Contains(log, "hunter2") || strings.Count(log, "(redacted)") != 3 || !strings.Contains(log, "timeout 77") {
		t.Errorf("slow log: %s", log)
	}
	node.Expect("CONFIG GET masterauth", "[masterauth hunter2]")
}

func TestChangeThatCannotBeAppliedIsBlamedAndUndone(t *testing.T) {
	node := commandtest.Start(t)
	node.Engine.Settings.Follow(func(*config.Config) error { return &net.OpError{Op: "listen", Err: errors.New("in use")} })
	node.Expect("CONFIG SET timeout 5 port 1",
		"ERR CONFIG SET failed (possibly related to argument 'port') - Unable to listen on this port: listen: in use")
	node.Expect("CONFIG GET timeout", "[timeout 0]")
}
