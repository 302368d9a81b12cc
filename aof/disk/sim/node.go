package sim

import (
	"bytes"
	"io/fs"
	"maps"
	"time"

	"github.com/cairn/cairn/aof/disk"
)

// node is a file or a directory: what a process sees, what the disk is sure to
// hold, and the changes that lie between the two.
type node struct {
	data, durable []byte
	edits         []edit
	shared        bool // with a crash image, so the bytes are copied before they change

	entries, durableEntries map[string]*node // nil for a file
	changes                 []change
}

// edit writes bytes at an offset or, without bytes, sets the size to it.
type edit struct {
	offset int
	bytes  []byte
}

// change sets a name in a directory or, without a node, removes it.
type change struct {
	name string
	node *node
	step *step
}

// step is shared by changes that survive a power cut together or not at all.
type step struct{ synced bool }

func newDirectory() *node {
	return &node{entries: map[string]*node{}, durableEntries: map[string]*node{}}
}

func (n *node) isDir() bool { return n.entries != nil }

func blocks(size int) int64 {
	return int64(size+disk.BlockSize-1) / disk.BlockSize * disk.BlockSize
}

func (n *node) space(seen map[*node]bool) int64 {
	if seen[n] {
		return 0
	}
	seen[n] = true
	total := blocks(len(n.data))
	for _, child := range n.entries {
		total += child.space(seen)
	}
	return total
}

func resized(b []byte, size int) []byte {
	if size <= len(b) {
		return b[:size]
	}
	return append(b, make([]byte, size-len(b))...)
}

func (e edit) applyTo(b []byte) []byte {
	if e.bytes == nil {
		return resized(b, e.offset)
	}
	b = resized(b, max(len(b), e.offset+len(e.bytes)))
	copy(b[e.offset:], e.bytes)
	return b
}

func (c change) applyTo(entries map[string]*node) {
	if c.node == nil {
		delete(entries, c.name)
	} else {
		entries[c.name] = c.node
	}
}

func (n *node) own() {
	if n.shared {
		n.data, n.durable, n.shared = bytes.Clone(n.data), bytes.Clone(n.durable), false
	}
}

func (n *node) edit(e edit) {
	n.own()
	n.data = e.applyTo(n.data)
	n.edits = append(n.edits, e)
}

func (n *node) write(offset int64, p []byte) {
	if len(p) > 0 {
		n.edit(edit{int(offset), bytes.Clone(p)})
	}
}

func (n *node) change(name string, to *node, s *step) {
	c := change{name, to, s}
	c.applyTo(n.entries)
	n.changes = append(n.changes, c)
}

// sync applies the edits rather than copying the data, so that pages lost by a failed sync stay lost.
func (n *node) sync() {
	n.own()
	for _, e := range n.edits {
		n.durable = e.applyTo(n.durable)
	}
	n.durable = resized(n.durable, len(n.data))
	n.edits = nil
}

// syncRange makes one range durable, as a direct write does.
func (n *node) syncRange(from, to int) {
	n.own()
	n.durable = edit{from, n.data[from:to]}.applyTo(n.durable)
	var outside []edit
	for _, e := range n.edits {
		end := e.offset + len(e.bytes)
		if e.bytes == nil {
			outside = append(outside, e)
			continue
		}
		if e.offset < from {
			outside = append(outside, edit{e.offset, e.bytes[:min(end, from)-e.offset]})
		}
		if start := max(e.offset, to); start < end {
			outside = append(outside, edit{start, e.bytes[start-e.offset:]})
		}
	}
	n.edits = outside
}

func (n *node) syncEntries() {
	for _, c := range n.changes {
		c.step.synced = true
	}
	n.durableEntries = maps.Clone(n.entries)
	n.changes = nil
}

type info struct {
	name string
	size int64
	dir  bool
}

func (n *node) info(name string) fs.FileInfo { return info{name, int64(len(n.data)), n.isDir()} }

func (i info) Name() string     { return i.name }
func (i info) Size() int64      { return i.size }
func (i info) IsDir() bool      { return i.dir }
func (info) ModTime() time.Time { return time.Time{} }
func (info) Sys() any           { return nil }

func (i info) Mode() fs.FileMode {
	if i.dir {
		return fs.ModeDir | 0o700
	}
	return 0o600
}
