package protocol_test

import (
	"fmt"
	"time"

	"github.com/cairn/cairn/engine/cluster/protocol"
)

// process is one run of a node: its machine, and the runtime that carries out the plans.
type process struct {
	*node
	machine *protocol.Machine
	plan    protocol.Plan
	// cpu is shut while it is frozen, and engine during a long script.
	cpu, engine gate

	sent   protocol.Report
	sentAt protocol.Instant

	storeIsUp bool
	// One piece of work of each kind is under way at a time.
	isWaking, isSwapping, isSaving, isTaking, isSyncing bool

	data
}

func newProcess(n *node) *process {
	w := n.w
	settings := protocol.Settings{
		ID: n.self.ID, Timeout: timeout, MinCopies: w.minCopies, Founders: w.founders, Token: fmt.Sprint("group", w.newName()),
	}
	return &process{node: n, machine: protocol.New(settings, n.saved, n.clock())}
}

func (p *process) isAlive() bool { return p.process == p }

// after does work later, unless the process has ended by then, and not while it is frozen.
func (p *process) after(delay time.Duration, do func()) {
	p.w.after(delay, func() { p.do(do) })
}

func (p *process) do(work func()) {
	switch {
	case !p.isAlive():
	case p.cpu.isShut:
		p.cpu.pass(func() { p.do(work) })
	default:
		work()
	}
}

// through does work after a latency, once a gate is open.
func (p *process) through(g *gate, work func()) {
	p.w.after(p.w.latency(), func() { g.pass(func() { p.do(work) }) })
}

func (p *process) tick() {
	p.step()
	p.keepFeed()
	p.after(beat*45/100, p.tick)
}

// wake asks for a step. More may happen before it comes.
func (p *process) wake() {
	if p.isWaking {
		return
	}
	p.isWaking = true
	p.after(p.w.upTo(time.Millisecond), func() {
		p.isWaking = false
		p.step()
	})
}

func (p *process) step() {
	plan := p.machine.Step(p.facts(), p.clock())
	if plan.Stance != p.plan.Stance && *trace {
		p.w.note(fmt.Sprintf("%s plans %+v, with a log of %d", p, plan.Stance, len(p.log)))
	}
	p.plan = plan
	if plan.Refusal != nil {
		p.refusal = plan.Refusal
		p.crash()
		return
	}
	p.w.checkPlan(p)
	p.commit()
	p.report()
	p.swap()
	p.save()
	p.takeStance()
}

func (p *process) facts() protocol.Facts {
	facts := protocol.Facts{
		Self: p.self, Stance: p.stance, Fault: p.fault(), HasData: len(p.log) > 0, StoreIsUp: p.storeIsUp,
		End: int64(len(p.log)), Committed: int64(p.committed), Acked: p.acked,
	}
	if p.saved != nil {
		facts.Saved = p.saved.Epoch
	}
	return facts
}

func (p *process) save() {
	record := p.plan.Record
	if p.isSaving || record == nil || record == p.saved {
		return
	}
	p.isSaving = true
	p.through(&p.disk, func() {
		p.isSaving = false
		p.saved = record
		p.wake()
	})
}

func (p *process) hasLease() bool { return p.clock() < p.plan.Lease }

func (p *process) serves() bool { return p.stance.Role == protocol.Leading && p.hasLease() }
