package cluster

import (
	"net"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/cairn/cairn/tools/process"
)

// endpoint is where a machine listens: for clients, and on a second port, which is Cairn's bus or Sentinel's.
type endpoint struct {
	host             string
	port, secondPort int
}

func (e endpoint) addr() string       { return net.JoinHostPort(e.host, strconv.Itoa(e.port)) }
func (e endpoint) secondAddr() string { return net.JoinHostPort(e.host, strconv.Itoa(e.secondPort)) }

// machine is one node's processes, addresses and disk. Clients use only its name and addresses, which never change.
type machine struct {
	index int
	name  string
	// The machine listens on private, and connects from that host. The others know it by public, where its proxies are.
	private, public endpoint
	// dir holds its configuration, which no fault touches, and its disk.
	dir  string
	disk disk

	server process.Server
	// sentinel is nil for Cairn.
	sentinel *process.Server
	// up says that the processes were started and have not been killed.
	up bool
	// wiped says that it has not been started since it lost its disk.
	wiped bool
}

func (m *machine) processes() []*process.Server {
	if m.sentinel == nil {
		return []*process.Server{&m.server}
	}
	return []*process.Server{&m.server, m.sentinel}
}

// start starts whichever of its processes do not run.
func (m *machine) start() error {
	m.up = true
	m.wiped = false
	for _, p := range m.processes() {
		if p.Running() {
			continue
		}
		if err := p.Launch(); err != nil {
			return err
		}
	}
	return nil
}

func (m *machine) writeFile(name, text string) (path string, err error) {
	path = filepath.Join(m.dir, name)
	return path, os.WriteFile(path, []byte(text), 0o600)
}

// kill ends machines at one moment, so that none has time to notice the end of another.
func kill(machines ...*machine) {
	var processes []*process.Server
	for _, m := range machines {
		m.up = false
		processes = append(processes, m.processes()...)
	}
	for _, p := range processes {
		p.Signal(syscall.SIGKILL)
	}
	for _, p := range processes {
		p.Kill()
	}
}
