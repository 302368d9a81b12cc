package dump

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/tools/source"
)

func (w *commandWriter) id(id rdb.StreamID) *commandWriter {
	w.digits = id.Append(w.digits[:0])
	return w.arg(w.digits)
}

func (w *commandWriter) unsigned(n uint64) *commandWriter { return w.word(strconv.FormatUint(n, 10)) }

// stream reads the value twice, because its state comes last. Servers let only
// an entry that exists be claimed, so one that is pending but gone gets a stand-in for a while.
func (w *commandWriter) stream(k *source.Key) error {
	if err := k.Value.Skip(); err != nil {
		return err
	}
	state := k.Value.Stream()
	if err := k.Rewind(); err != nil {
		return err
	}
	w.onKey("DEL").end()
	standIns := w.entries(k.Value, referredTo(state))
	if state.Length == 0 && len(standIns) == 0 {
		w.onKey("XADD").word("MAXLEN", "0", "0-1", "-", "-").end()
	}
	for i := range state.Groups {
		w.group(&state.Groups[i])
	}
	w.idempotence(&state.Idempotence)
	w.removeStandIns(standIns, state)
	w.onKey("XSETID").id(state.LastID).word("ENTRIESADDED").unsigned(state.EntriesAdded).word("MAXDELETEDID").id(state.MaxDeletedID).end()
	return nil
}

// referredTo lists, in order, the ids that groups and producers hold on to.
func referredTo(state *rdb.StreamState) (ids []rdb.StreamID) {
	for _, g := range state.Groups {
		for _, p := range g.Pending {
			ids = append(ids, p.ID)
		}
	}
	for _, p := range state.Idempotence.Producers {
		for _, m := range p.Messages {
			ids = append(ids, m.ID)
		}
	}
	slices.SortFunc(ids, rdb.StreamID.Compare)
	return slices.Compact(ids)
}

// entries adds v's entries, and returns the wanted ids for which it had to add stand-ins.
func (w *commandWriter) entries(v *rdb.Decoder, wanted []rdb.StreamID) (standIns []rdb.StreamID) {
	for more := true; more && w.err == nil; {
		more = v.Next()
		for ; len(wanted) > 0 && (!more || wanted[0].Compare(v.ID) <= 0); wanted = wanted[1:] {
			if !more || wanted[0] != v.ID {
				standIns = append(standIns, wanted[0])
				w.onKey("XADD").id(wanted[0]).word("-", "-").end()
			}
		}
		if more {
			w.onKey("XADD").id(v.ID).arg(v.Fields...).end()
		}
	}
	return standIns
}

// removeStandIns trims where it can, since a deletion is remembered and makes a group's lag unknown.
func (w *commandWriter) removeStandIns(standIns []rdb.StreamID, state *rdb.StreamState) {
	for _, id := range standIns {
		if id.Compare(state.MaxDeletedID) <= 0 || state.Length > 0 && id.Compare(state.FirstID) > 0 {
			w.onKey("XDEL").id(id).end()
		}
	}
	if len(standIns) > 0 {
		w.onKey("XTRIM").word("MAXLEN").unsigned(state.Length).end()
	}
}

func (w *commandWriter) group(g *rdb.Group) {
	w.onKey("XGROUP", "CREATE").arg(g.Name).id(g.LastID).word("ENTRIESREAD").number(g.EntriesRead).end()
	for _, c := range g.Consumers {
		w.onKey("XGROUP", "CREATECONSUMER").arg(g.Name, c.Name).end()
	}
	released := map[rdb.StreamID]uint64{}
	for _, p := range g.Pending {
		if p.Consumer == rdb.NoConsumer {
			released[p.ID] = p.Deliveries
			continue
		}
		w.onKey("XCLAIM").arg(g.Name, g.Consumers[p.Consumer].Name).number(0).id(p.ID).
			word("TIME").number(p.DeliveredMs).word("RETRYCOUNT").unsigned(p.Deliveries).word("FORCE", "JUSTID").end()
	}
	for _, id := range g.Released {
		w.onKey("XNACK").arg(g.Name).word("FAIL", "IDS", "1").id(id).word("RETRYCOUNT").unsigned(released[id]).word("FORCE").end()
	}
}

func (w *commandWriter) idempotence(state *rdb.Idempotence) {
	if !state.InUse() {
		return
	}
	w.onKey("XCFGSET").word("IDMP-DURATION").unsigned(cmp.Or(state.DurationSeconds, rdb.DefaultIdempotence)).
		word("IDMP-MAXSIZE").unsigned(cmp.Or(state.MaxSize, rdb.DefaultIdempotence)).end()
	for _, p := range state.Producers {
		for _, m := range p.Messages {
			w.onKey("XIDMPRECORD").arg(p.Name, m.Name).id(m.ID).end()
		}
	}
}
