package analyze

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"time"

	"github.com/cairn/cairn/rdb"
)

// maxGroups bounds the databases and the modules' types that get a row of their own.
const maxGroups = 1024

const day = 24 * time.Hour

// spans are the upper ends of the bars of a timeline, which has one more for the rest.
var spans = [...]time.Duration{
	time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute, time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour,
	day, 3 * day, 7 * day, 14 * day, 30 * day, 90 * day, 365 * day,
}

type timeline [len(spans) + 1]Totals

func (t *timeline) add(k *key, ms int64) {
	bar := 0
	for bar < len(spans) && ms > spans[bar].Milliseconds() {
		bar++
	}
	t[bar].add(k)
}

func (t *timeline) groups() []Group {
	return bars(t[:], func(bar int) string {
		if bar == len(spans) {
			return "> " + Span(spans[bar-1].Seconds())
		}
		return "≤ " + Span(spans[bar].Seconds())
	})
}

// doublings is a histogram whose bar n is for the sizes up to 2^n.
type doublings [64]Totals

func (d *doublings) add(k *key, size int64) { d[bits.Len64(uint64(max(size, 1)-1))].add(k) }

func (d *doublings) groups(show func(int64) string) []Group {
	return bars(d[:], func(bar int) string { return "≤ " + show(1<<bar) })
}

// bars leaves out the empty ones at both ends.
func bars(totals []Totals, name func(bar int) string) []Group {
	groups, end := []Group{}, 0
	for bar, t := range totals {
		if t.Keys > 0 || len(groups) > 0 {
			groups = append(groups, Group{name(bar), t})
		}
		if t.Keys > 0 {
			end = len(groups)
		}
	}
	return groups[:end]
}

type encodingTotals struct {
	typeName, encoding string
	Totals
}

// counts holds the totals by database, by encoding and by bar.
type counts struct {
	databases      map[int]*Totals
	db             int
	database       *Totals // of db
	encodings      [rdb.TypeLimit][]encodingTotals
	sizes, lengths doublings
	expiry, idle   timeline
	overdue        Totals
}

func (c *counts) add(k *key, nowMs int64) {
	if c.database == nil || k.DB != c.db {
		c.selectDB(k.DB)
	}
	c.database.add(k)
	c.encoding(k).add(k)
	c.sizes.add(k, k.Redis)
	if k.isCollection() {
		c.lengths.add(k, k.Elements)
	}
	switch {
	case k.Deadline == 0:
	case k.Deadline < nowMs:
		c.overdue.add(k)
	default:
		c.expiry.add(k, k.Deadline-nowMs)
	}
	if k.HasIdle {
		c.idle.add(k, int64(min(k.IdleSeconds, 1<<40))*1000)
	}
}

func (k *key) isCollection() bool { return k.of != rdb.String && k.of != rdb.Module }

const otherDatabases = -1

func (c *counts) selectDB(db int) {
	c.db = db
	if c.databases == nil {
		c.databases = map[int]*Totals{}
	}
	if c.databases[db] == nil && len(c.databases) >= maxGroups {
		db = otherDatabases
	}
	if c.databases[db] == nil {
		c.databases[db] = new(Totals)
	}
	c.database = c.databases[db]
}

func (c *counts) encoding(k *key) *Totals {
	rows := &c.encodings[k.of]
	typeName := k.typeName
	if len(*rows) >= maxGroups {
		typeName = k.of.String()
	}
	for i := range *rows {
		if row := &(*rows)[i]; row.encoding == k.encoding && row.typeName == typeName {
			return &row.Totals
		}
	}
	*rows = append(*rows, encodingTotals{typeName: typeName, encoding: k.encoding})
	return &(*rows)[len(*rows)-1].Totals
}

func (c *counts) report(r *Report) {
	r.Databases = []Group{}
	r.Types = []Group{}
	r.Encodings = []Group{}
	for _, db := range slices.Sorted(maps.Keys(c.databases)) {
		name := "db" + strconv.Itoa(db)
		if db == otherDatabases {
			name = "others"
		}
		r.Databases = append(r.Databases, Group{name, *c.databases[db]})
	}
	for _, row := range slices.Concat(c.encodings[:]...) {
		if n := len(r.Types); n == 0 || r.Types[n-1].Name != row.typeName {
			r.Types = append(r.Types, Group{Name: row.typeName})
		}
		r.Types[len(r.Types)-1].merge(&row.Totals)
		r.Encodings = append(r.Encodings, Group{row.typeName + " " + row.encoding, row.Totals})
	}
	for _, groups := range [][]Group{r.Types, r.Encodings} {
		slices.SortFunc(groups, func(a, b Group) int {
			return cmp.Or(cmp.Compare(b.RedisBytes, a.RedisBytes), cmp.Compare(a.Name, b.Name))
		})
	}
	r.Sizes, r.Lengths = c.sizes.groups(Bytes), c.lengths.groups(Count)
	r.Expiry, r.Idle = c.expiry.groups(), c.idle.groups()
	if c.overdue.Keys > 0 {
		r.Expiry = slices.Insert(r.Expiry, 0, Group{"past", c.overdue})
	}
}
