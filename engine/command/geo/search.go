package geo

import (
	"cmp"
	"math"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/elements"
	"github.com/cairn/cairn/engine/command/zsets"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value/pack"
	"github.com/cairn/cairn/engine/value/zset"
)

const (
	unitSyntax    = "M | KM | FT | MI"
	choiceSyntax  = " [ASC | DESC] [COUNT count [ANY]]"
	detailsSyntax = " [WITHCOORD] [WITHDIST] [WITHHASH]"
	radiusSyntax  = " radius <" + unitSyntax + ">" + detailsSyntax + choiceSyntax
	storeSyntax   = " [STORE key | STOREDIST key]"
	aroundSyntax  = "<FROMMEMBER member | FROMLONLAT longitude latitude> <BYRADIUS radius | BYBOX width height> <" + unitSyntax + ">"
	areaSyntax    = " <" + aroundSyntax + " | BYPOLYGON count <longitude latitude ...>>" + choiceSyntax

	overwritten = spec.OW | spec.Update
)

var searchCommands = []engine.Command{
	{Name: "GEOSEARCH", Arity: -7, Group: spec.GeoGroup, Flags: spec.ReadOnly, Keys: readsKey, Run: byKeywords.search,
		Since: "6.2.0", Syntax: "key" + areaSyntax + detailsSyntax, Summary: "Lists the members within a circle, a box or, as in Valkey, a polygon."},
	{Name: "GEOSEARCHSTORE", Arity: -8, Group: spec.GeoGroup, Flags: spec.Write | spec.Grows,
		Keys: spec.KeyAt(1, overwritten).And(spec.KeyAt(2, spec.RO|spec.Access)), Run: byKeywords.search,
		Since: "6.2.0", Syntax: "destination source" + areaSyntax + " [STOREDIST]", Summary: "Replaces a key with what GEOSEARCH would list."},
	{Name: "GEORADIUS", Arity: -6, Group: spec.GeoGroup, Flags: spec.Write | spec.Grows,
		Keys: radiusKeySpecs(6), FindKeys: radiusKeys(6), Run: aroundPoint.search,
		Since: "3.2.0", Syntax: "key longitude latitude" + radiusSyntax + storeSyntax, Summary: "Lists or stores the members near a place."},
	{Name: "GEORADIUS_RO", Arity: -6, Group: spec.GeoGroup, Flags: spec.ReadOnly, Keys: readsKey, Run: aroundPoint.search,
		Since: "3.2.10", Syntax: "key longitude latitude" + radiusSyntax, Summary: "GEORADIUS that cannot store."},
	{Name: "GEORADIUSBYMEMBER", Arity: -5, Group: spec.GeoGroup, Flags: spec.Write | spec.Grows,
		Keys: radiusKeySpecs(5), FindKeys: radiusKeys(5), Run: aroundMember.search,
		Since: "3.2.0", Syntax: "key member" + radiusSyntax + storeSyntax, Summary: "Lists or stores the members near one of them."},
	{Name: "GEORADIUSBYMEMBER_RO", Arity: -5, Group: spec.GeoGroup, Flags: spec.ReadOnly, Keys: readsKey, Run: aroundMember.search,
		Since: "3.2.10", Syntax: "key member" + radiusSyntax, Summary: "GEORADIUSBYMEMBER that cannot store."},
}

func radiusKeySpecs(firstOption int) spec.KeySpecs {
	return readsKey.And(spec.KeyAfter("STORE", firstOption, overwritten)).And(spec.KeyAfter("STOREDIST", firstOption, overwritten))
}

// radiusKeys finds every destination. The key specifications stop at the first,
// but the last is the one written, and ACLs must see it.
func radiusKeys(firstOption int) func([][]byte) []spec.KeyArg {
	return func(args [][]byte) []spec.KeyArg {
		keys := []spec.KeyArg{{Index: 1, Flags: spec.RO | spec.Access}}
		for i := firstOption; i < len(args)-1; i++ {
			if isStoreOption(args[i]) {
				i++
				keys = append(keys, spec.KeyArg{Index: i, Flags: overwritten})
			}
		}
		return keys
	}
}

func (d dialect) search(c *engine.Call) (err error) {
	q := query{dialect: d, writes: c.Command.Is(spec.Write)}
	args := c.Args[1:]
	if d == byKeywords && q.writes {
		q.stores = true
		q.destination = args[0]
		args = args[1:]
	}
	if q.places, err = zsets.FindSource(c, args[0]); err != nil {
		return err
	}
	if err := q.parse(c, args[1:]); err != nil {
		return err
	}
	ranges := q.candidates()
	candidates := ranges.count()
	if q.polygon != nil {
		candidates *= len(q.polygon.runs)
	}
	if q.stores {
		return q.store(c, args[0], ranges, candidates)
	}
	if frozen := zsets.FreezeIfLong(c, q.places, candidates); frozen != nil {
		later := q
		later.places = frozen
		c.ReplyLazily(func(w *resp.Writer) { later.write(w, later.matches(ranges)) })
	} else {
		q.write(c.Out, q.matches(ranges))
	}
	return nil
}

// rankRanges are the cells to search, and the ranks of the places in each.
type rankRanges [len(searchOrder)]struct {
	cell     cell
	from, to int
}

func (ranges *rankRanges) count() (count int) {
	for _, r := range ranges {
		count += r.to - r.from
	}
	return count
}

func (q *query) candidates() (ranges rankRanges) {
	if q.places.Len() == 0 {
		return ranges
	}
	var room [len(searchOrder)]cell
	for i, c := range q.appendCells(room[:0]) {
		low, high := c.scores()
		ranges[i].cell = c
		ranges[i].from = q.places.CountByScore(low, false)
		ranges[i].to = q.places.CountByScore(high, false)
	}
	return ranges
}

type match struct {
	zset.Entry
	metres float64
	order  int // of discovery, which settles ties
}

func (q *query) matches(ranges rankRanges) (found []match) {
	if candidates := ranges.count(); candidates > engine.LongReply && !q.takesAny {
		// Growing a long slice cannot be preempted, and would hold up the collector.
		found = make([]match, 0, candidates)
	}
	var names pack.Copies
	wantsMore := func() bool { return !q.takesAny || int64(len(found)) < q.count }
	wantsNearest := q.direction > 0 && q.count > 0 && !q.takesAny
	horizon := q.horizon()
	order := 0
	for _, r := range ranges {
		if !wantsMore() {
			break
		}
		if horizon.hidesAll(r.cell.rectangle()) {
			continue
		}
		q.places.Walk(r.from, r.to, false, func(member []byte, score float64) bool {
			p := pointOf(score)
			if horizon.hides(p) {
				return true
			}
			if metres, inside := q.distanceTo(p); inside {
				found = append(found, match{zset.Entry{Score: score, Member: names.Keep(member)}, metres, order})
				order++
			}
			if wantsNearest && int64(len(found)/2) >= q.count {
				// What lies beyond the nearest so far will not be shown either.
				found = q.choose(found)
				horizon.metres = found[len(found)-1].metres
			}
			return wantsMore()
		})
	}
	return q.choose(found)
}

// choose returns the matches that are shown, in their order.
func (q *query) choose(found []match) []match {
	shown := len(found)
	if q.count > 0 {
		shown = int(min(q.count, int64(shown)))
	}
	if q.direction == 0 {
		return found[:shown]
	}
	return elements.SortFirst(found, shown, func(a, b match) int { return cmp.Or(q.direction*cmp.Compare(a.metres, b.metres), a.order-b.order) })
}

func (q *query) write(w *resp.Writer, found []match) {
	w.Array(len(found))
	details := q.details()
	for _, m := range found {
		if details > 0 {
			w.Array(1 + details)
		}
		w.Bulk(m.Member)
		if q.withDist {
			writeDistance(w, m.metres/q.metresPerUnit)
		}
		if q.withHash {
			w.Int(int64(m.Score))
		}
		if q.withCoord {
			writePoint(w, pointOf(m.Score))
		}
	}
}

// workPerCandidate is how many elements of another write take as long as a place takes to be judged, stored and logged.
const workPerCandidate = 8

func (q *query) store(c *engine.Call, source []byte, ranges rankRanges, candidates int) error {
	if c.ShouldOffload(candidates * workPerCandidate) {
		later := *q
		zsets.OffloadEffect(c, q.destination, source, q.places, func(b *zset.Builder, frozen *zset.ZSet) {
			later.places = frozen
			later.fill(b, ranges)
		})
		return nil
	}
	event := "georadiusstore"
	if q.dialect == byKeywords {
		event = "geosearchstore"
	}
	k := c.Use(q.destination)
	// Another processor's trigonometry could put a place on the other side of the edge.
	err := zsets.StoreEffect(c, k, event, func(b *zset.Builder) { q.fill(b, ranges) })
	if err == nil {
		c.CountChanges(max(zset.Of(&k.Value).Len()-1, 0))
	}
	return err
}

func (q *query) fill(b *zset.Builder, ranges rankRanges) {
	for _, m := range q.matches(ranges) {
		if q.storesDistance {
			b.Add(m.Member, rounded.distance(q.centre, pointOf(m.Score))/q.metresPerUnit)
		} else {
			b.Add(m.Member, math.Abs(m.Score)) // A cell's number is never -0.
		}
	}
}
