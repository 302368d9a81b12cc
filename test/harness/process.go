package harness

import "github.com/cairn/cairn/tools/process"

// Tests start and reach servers in the way that `cairn crashtest` does.
type (
	Server = process.Server
	Conn   = process.Conn
)

// Patience bounds every wait.
const Patience = process.Patience

// Dial connects to a server.
func Dial(addr string) (*Conn, error) { return process.Dial(addr) }

// FreePort returns a loopback port that no other test, in any package, gets while this one's process lives.
func FreePort() (int, error) { return process.FreePort() }
