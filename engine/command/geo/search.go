package geo

import (
	"cmp"
	"math"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/elements"
	"github.com/cairn/cairn/engine/command/zsets"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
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
	ranges, candidates := q.candidates()
	if q.stores {
		return q.store(c, q.matches(ranges))
	}
	if q.polygon != nil {
		candidates *= len(q.polygon.runs)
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

// rankRanges are the ranks of the places in each cell to search.
type rankRanges [len(searchOrder)]struct{ from, to int }

func (q *query) candidates() (ranges rankRanges, count int) {
	if q.places.Len() == 0 {
		return ranges, 0
	}
	var room [len(searchOrder)]cell
	for i, c := range q.appendCells(room[:0]) {
		low, high := c.scores()
		ranges[i].from, ranges[i].to = q.places.CountByScore(low, false), q.places.CountByScore(high, false)
		count += ranges[i].to - ranges[i].from
	}
	return ranges, count
}

type match struct {
	zset.Entry
	metres float64
	order  int // of discovery, which settles ties
}

func (q *query) matches(ranges rankRanges) (found []match) {
	wantsMore := func() bool { return !q.takesAny || int64(len(found)) < q.count }
	for _, r := range ranges {
		if !wantsMore() {
			break
		}
		q.places.Walk(r.from, r.to, false, func(member []byte, score float64) bool {
			if metres, inside := q.distanceTo(pointOf(score)); inside {
				found = append(found, match{zset.Entry{Score: score, Member: member}, metres, len(found)})
			}
			return wantsMore()
		})
	}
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

func (q *query) store(c *engine.Call, found []match) error {
	for i := range found {
		if m := &found[i]; q.storesDistance {
			m.Score = rounded.distance(q.centre, pointOf(m.Score)) / q.metresPerUnit
		} else {
			m.Score = math.Abs(m.Score) // A cell's number is never -0.
		}
	}
	event := "georadiusstore"
	if q.dialect == byKeywords {
		event = "geosearchstore"
	}
	// Another processor's trigonometry could put a place on the other side of the edge.
	err := zsets.StoreEffect(c, c.Use(q.destination), event, func(b *zset.Builder) {
		for _, m := range found {
			b.Add(m.Member, m.Score)
		}
	})
	if err == nil {
		c.CountChanges(max(len(found)-1, 0))
	}
	return err
}
