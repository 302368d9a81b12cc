package snapshot

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/sstable/block"
)

// buffersPerTable is for two levels of index and the data. One more is needed before decompression.
const buffersPerTable = 3

// A merger reads layers as one. It stands in for Pebble's iterator, which
// without cgo leaves every block to the collector, and whose errors do not say
// which table failed. Most rows come from one layer, and cost one comparison.
type merger struct {
	buffers block.BufferPool
	all     []*cursor
	live    []*cursor // by key, and the newer layer first
	started bool
	err     error

	salvaging bool // what cannot be read is passed over, and noted in gaps
	gaps      []*Gap
}

type cursor struct {
	iterator   sstable.Iterator
	table      openTable
	age        int
	key, value []byte
	deleted    bool
	passed     []byte // when salvaging, a copy of the key before
}

func mergeTables(tables []openTable, lower, upper []byte) *merger {
	m := &merger{}
	m.buffers.Init(buffersPerTable*len(tables) + 1)
	for i, t := range tables {
		m.add(t, len(tables)-i, lower, upper)
	}
	return m
}

func (m *merger) add(t openTable, age int, lower, upper []byte) {
	iterator, err := t.reader.NewPointIter(context.Background(), sstable.IterOptions{
		Lower:                lower,
		Upper:                upper,
		FilterBlockSizeLimit: sstable.NeverUseFilterBlock,
		Env:                  sstable.ReadEnv{Block: block.ReadEnv{BufferPool: &m.buffers}},
		ReaderProvider:       sstable.MakeTrivialReaderProvider(t.reader),
	})
	switch {
	case err == nil:
		c := &cursor{iterator: iterator, table: t, age: age}
		m.all, m.live = append(m.all, c), slices.Insert(m.live, 0, c)
		m.move(0, lower)
	case m.salvaging:
		m.gaps = append(m.gaps, &Gap{Path: t.file.path, Err: err, age: age})
	default:
		m.fail(t, err)
	}
}

func (m *merger) next() (key, value []byte, ok bool) {
	for {
		if m.started && len(m.live) > 0 {
			for len(m.live) > 1 && bytes.Equal(m.live[1].key, m.live[0].key) {
				m.move(1, nil) // hidden by the newer layer
			}
			m.move(0, nil)
		}
		m.started = true
		if len(m.live) == 0 || m.err != nil {
			return nil, nil, false
		}
		if c := m.live[0]; !c.deleted {
			return c.key, c.value, true
		}
	}
}

// move takes live[i] to its next row, or to the first from seek on, and restores the order.
func (m *merger) move(i int, seek []byte) {
	c := m.live[i]
	if m.salvaging {
		c.passed = append(c.passed[:0], c.key...)
	}
	if !c.step(seek) && !m.resume(c) {
		m.live = slices.Delete(m.live, i, i+1)
		return
	}
	for ; i+1 < len(m.live) && m.live[i+1].before(c); i++ {
		m.live[i], m.live[i+1] = m.live[i+1], c
	}
}

// resume reports whether a cursor that has stopped can go on after all.
func (m *merger) resume(c *cursor) bool {
	err := c.iterator.Error()
	if err != nil && m.salvaging {
		return m.bridge(c, err)
	}
	if err != nil {
		m.fail(c.table, err)
	}
	return false
}

func (c *cursor) step(seek []byte) bool {
	if seek != nil {
		row := c.iterator.SeekGE(seek, 0)
		return row != nil && c.take(row.K, row.InPlaceValue())
	}
	row := c.iterator.Next()
	return row != nil && c.take(row.K, row.InPlaceValue())
}

func (c *cursor) take(key sstable.InternalKey, value []byte) bool {
	c.key = key.UserKey
	c.value = value
	// A compaction gives the second kind to a value that lay on a deletion.
	c.deleted = key.Kind() != sstable.InternalKeyKindSet && key.Kind() != sstable.InternalKeyKindSetWithDelete
	return true
}

func (c *cursor) before(other *cursor) bool {
	order := bytes.Compare(c.key, other.key)
	return order < 0 || order == 0 && c.age < other.age
}

func (m *merger) fail(t openTable, err error) {
	if m.err == nil {
		m.err = fmt.Errorf("%s: %w", t.file.path, err)
	}
}

func (m *merger) failure() error { return m.err }

func (m *merger) close() {
	for _, c := range m.all {
		_ = c.iterator.Close() // it would repeat the error that is in m.err
	}
	m.buffers.Release()
}
