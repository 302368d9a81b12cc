package cluster

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/cairn/cairn/tools/crashtest/network"
	"github.com/cairn/cairn/tools/process"
)

const groupSize = 3

// group is three machines and the network between them.
type group struct {
	system   system
	diary    *diary
	machines []*machine
	network  *network.Network
	claims   []*process.Claim
}

// build prepares all but the processes. Whether or not it succeeds, halt and release undo it.
func (g *group) build(dir string, subnet int, fillable bool) error {
	var hosts []string
	for i := range groupSize {
		m := &machine{index: i, name: fmt.Sprintf("node%d", i+1)}
		m.private.host = fmt.Sprintf("127.%d.1.%d", subnet, i+1)
		m.public.host = fmt.Sprintf("127.%d.2.%d", subnet, i+1)
		m.dir = filepath.Join(dir, m.name)
		m.disk.dir = filepath.Join(m.dir, "data")
		g.machines = append(g.machines, m)
		hosts = append(hosts, m.private.host)
	}
	g.network = network.New(hosts)
	for _, m := range g.machines {
		if err := errors.Join(m.disk.create(fillable), g.connect(m)); err != nil {
			return err
		}
		m.server = process.Server{Host: m.private.host, Port: m.private.port, Dir: m.disk.dir}
		g.diary.note(fmt.Sprintf("%s listens on %v, and is known as %v", m.name, m.private, m.public))
	}
	return g.system.install(g.machines)
}

// connect gives a machine its ports and proxies.
func (g *group) connect(m *machine) error {
	for _, port := range []*int{&m.private.port, &m.private.secondPort, &m.public.port, &m.public.secondPort} {
		claim, err := process.ClaimPort()
		if err != nil {
			return err
		}
		g.claims = append(g.claims, claim)
		*port = claim.Port
	}
	return errors.Join(
		g.network.Proxy(m.index, m.public.addr(), m.private.addr()),
		g.network.Proxy(m.index, m.public.secondAddr(), m.private.secondAddr()),
	)
}

// heal undoes every fault, but for the loss of a disk.
func (g *group) heal(ctx context.Context) error {
	if err := g.checkAlive(); err != nil {
		return err
	}
	g.diary.note("heal")
	g.network.Mend()
	for _, m := range g.machines {
		if err := m.disk.free(); err != nil {
			return err
		}
		m.server.Signal(syscall.SIGCONT)
	}
	for _, m := range g.machines {
		if !m.wiped {
			if err := m.start(); err != nil {
				return err
			}
		}
	}
	for _, m := range g.machines {
		if m.wiped {
			g.system.awaitVacancy(ctx, g.others(m))
			return m.start()
		}
	}
	return nil
}

// checkAlive fails if a process has ended by itself. It lets a server end on a full disk where it does so by design.
func (g *group) checkAlive() error {
	for _, m := range g.machines {
		mayHaveEnded := !m.up || m.disk.full && g.system.endsOnFullDisk(m)
		for _, p := range m.processes() {
			if !p.Running() && !mayHaveEnded {
				return failure(fmt.Sprintf("A process of %s ended by itself:%s", m.name, p.LastWords()))
			}
		}
	}
	return nil
}

func (g *group) others(m *machine) []*machine {
	return slices.Delete(slices.Clone(g.machines), m.index, m.index+1)
}

func (g *group) halt() {
	kill(g.machines...)
	g.network.Close()
}

func (g *group) release() (err error) {
	for _, claim := range g.claims {
		err = errors.Join(err, claim.Release())
	}
	for _, m := range g.machines {
		err = errors.Join(err, m.disk.release())
	}
	return err
}
