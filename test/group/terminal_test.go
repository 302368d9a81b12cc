package group

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tidwall/redcon"

	"github.com/cairn/cairn/engine/cluster/status"
	"github.com/cairn/cairn/engine/cluster/status/statustest"
	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/tools/process"
)

func TestTextFromANodeStaysTextInATerminal(t *testing.T) {
	t.Parallel()
	const odd = "\x1b[2J\u009b\u202e\nforged"
	g := statustest.Healthy(statustest.A)
	g.Name = odd
	g.Warnings = []string{odd}
	g.Members[2] = status.Member{ID: odd, Host: odd, Fault: odd}
	text, err := json.Marshal(g)
	harness.Check(t, err)
	listener, err := process.Listen()
	harness.Check(t, err)
	defer listener.Close()
	answer := func(conn redcon.Conn, cmd redcon.Command) {
		switch string(cmd.Args[1]) {
		case "STATUS":
			conn.WriteBulk(text)
		case "SWITCHOVER":
			conn.WriteError("ERR " + odd)
		default:
			conn.WriteString("OK")
		}
	}
	go func() { _ = redcon.Serve(listener, answer, nil, nil) }() // It serves until the listener is closed.

	for _, args := range [][]string{{"status"}, {"status", "--json"}, {"switchover"}} {
		out, _ := cluster(t, append(args, listener.Addr().String())...) // the output tells
		if !strings.Contains(out, "forged") || strings.ContainsAny(out, "\x1b\u009b\u202e") || strings.Contains(out, "\nforged") {
			t.Errorf("%s prints %q", args, out)
		}
	}
}
