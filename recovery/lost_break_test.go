package recovery

import (
	"bytes"
	"strings"
	"testing"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/persist"
)

// damageBreak flips a bit in the record that commits the last full sync.
func (m machine) damageBreak() {
	for _, name := range m.list(persist.LogName) {
		path := dataDir + "/" + persist.LogName + "/" + name
		data, err := disk.ReadFile(m.fs, path)
		must(m.t, err)
		if strings.HasSuffix(name, ".log") && bytes.Contains(data, []byte("BREAK")) {
			m.edit(path, flipping("BREAK"))
			return
		}
	}
	m.t.Fatal("the log has no break")
}

// repaired starts a node on what Salvage saves.
func (m machine) repaired() (*testNode, *Losses) {
	saved, losses, err := Salvage(m.setup(), false)
	must(m.t, err)
	defer saved.Close()
	must(m.t, saved.SaveAs("/repaired", nil))
	m.directives = []string{"--dir", "/repaired"}
	return m.start(), losses
}

func TestRepairSavesAFullSyncWhoseBreakIsDamaged(t *testing.T) {
	for _, laterWrites := range []int{0, 3} {
		n, _ := newMachine(t, "--history-retention", "0").withOldData()
		n.Log.Tick() // for a spare segment, so that the old log can go
		p := newPrimary(t)
		p.lead(n)
		p.sync(50)
		eventually(t, "the old data is pruned", func() bool { return len(n.generations()) == 1 })
		for range laterWrites {
			p.commit("INCR count")
		}
		want := n.contents()
		damaged := n.killed()
		damaged.damageBreak()
		damaged.refuses("cairn repair")

		repaired, losses := damaged.repaired()
		want.expect(t, repaired.contents())
		mentions(t, strings.Join(losses.Damage, "\n"), ".log at byte")
	}
}
