package snapshot

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"sort"

	"github.com/cockroachdb/pebble/v2/sstable"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/engine/keyspace"
)

// Gap is a part of a layer that cannot be read.
type Gap struct {
	Path string
	Err  error

	age      int
	from, to []byte // the table keys around it, or nil for no bound
}

// Whole reports whether nothing of the layer could be read.
func (g *Gap) Whole() bool { return g.from == nil && g.to == nil }

// Salvage visits every key that can still be read, going by the checksums of
// single blocks. A key is doubtful if a gap in a newer layer may have changed or deleted it.
// Where the descriptor is lost, one with only a Path will do.
func Salvage(fsys disk.FS, d *Descriptor, visit func(e *Entry, doubtful bool) error) ([]*Gap, error) {
	m := &merger{salvaging: true}
	r := &Reader{Descriptor: d}
	defer r.Close()
	names, unordered := findTables(fsys, d)
	if unordered != nil {
		m.gaps = append(m.gaps, &Gap{Path: d.Path, Err: unordered}) // of age 0, so it casts doubt on every key
	}
	m.buffers.Init(buffersPerTable*len(names) + 1)
	defer m.close()
	for i, name := range names {
		age := len(names) - i
		if err := r.addAsItIs(fsys, File{Name: name}); err != nil {
			m.gaps = append(m.gaps, &Gap{Path: filepath.Join(d.Path, name), Err: err, age: age})
			continue
		}
		m.add(r.tables[len(r.tables)-1], age, appendPlace(nil, 0, 0), nil)
	}
	err := visitEntries(ownRows{m}, d.Path, func(e *Entry) error { return visit(e, m.doubtful()) })
	return m.gaps, err
}

// ownRows passes over rows that someone has written through Pebble, and that are no keys of Redis.
type ownRows struct{ rows }

func (r ownRows) next() (key, value []byte, ok bool) {
	for {
		key, value, ok = r.rows.next()
		if _, err := new(Entry).parseKey(key); err == nil || !ok {
			return key, value, ok
		}
	}
}

func (r *Reader) addAsItIs(fsys disk.FS, f File) error {
	info, err := fsys.Stat(filepath.Join(r.Path, f.Name))
	if err != nil {
		return err
	}
	f.Size = info.Size()
	file, err := f.Open(fsys, r.Path)
	if err != nil {
		return err
	}
	return r.addTable(file)
}

// doubtful reports whether the current row lies in a gap of a newer layer.
func (m *merger) doubtful() bool {
	c := m.live[0]
	for _, gap := range m.gaps {
		if gap.age < c.age && bytes.Compare(c.key, gap.from) > 0 && (gap.to == nil || bytes.Compare(c.key, gap.to) < 0) {
			return true
		}
	}
	return false
}

// bridge moves a cursor that has failed to the next block that can be read, and reports whether there is one.
func (m *merger) bridge(c *cursor, cause error) bool {
	gap := &Gap{Path: c.table.file.path, Err: cause, age: c.age, from: bytes.Clone(c.passed)}
	m.gaps = append(m.gaps, gap)
	for at := placeOf(c.passed); ; {
		var ok bool
		at, ok = nextBlock(c.table.reader, at)
		if !ok {
			return false
		}
		if c.step(placeKey(at)) {
			gap.to = bytes.Clone(c.key)
			return true
		}
	}
}

// endOfPlaces is past the last position of the last database that a server can have.
const endOfPlaces = 1 << (16 + keyspace.PositionBits)

func placeKey(place int) []byte {
	return appendPlace(nil, place/keyspace.Positions, uint32(place%keyspace.Positions))
}

func placeOf(tableKey []byte) int {
	var padded [8]byte
	copy(padded[8-placeSize:], tableKey)
	return int(binary.BigEndian.Uint64(padded[:]))
}

// nextBlock finds the first place that lies in a later block than from does. It reads only the index.
func nextBlock(table *sstable.Reader, from int) (place int, ok bool) {
	span := func(to int) (uint64, error) {
		return table.EstimateDiskUsage(placeKey(from), placeKey(to), sstable.NoReadEnv)
	}
	first, err := span(from)
	if err != nil {
		return 0, false
	}
	place = from + sort.Search(endOfPlaces-from, func(ahead int) bool {
		size, err := span(from + ahead)
		return err != nil || size > first
	})
	return place, place < endOfPlaces
}

// String says what is wrong with the file.
func (g *Gap) String() string {
	if g.age == 0 {
		return fmt.Sprintf("%s: %v", g.Path, g.Err)
	}
	if g.Whole() {
		return fmt.Sprintf("%s cannot be read at all: %v", g.Path, g.Err)
	}
	return fmt.Sprintf("a part of %s cannot be read: %v", g.Path, g.Err)
}
