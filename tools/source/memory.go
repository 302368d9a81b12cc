package source

import (
	"bytes"
	"io"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/codec"
	"github.com/cairn/cairn/engine/value/str"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/recovery"
)

// largestWhole is the size of a value above which its payload is made as it is read.
const largestWhole = 1 << 20

// Load returns a read-only node that holds all of the source in memory, and is closed with it. drop is as for Import.
func (s *Source) Load(drop bool) (*recovery.Node, error) {
	if s.Directory != nil {
		return s.readDirectory()
	}
	node, err := s.emptyNode()
	if err != nil {
		return nil, err
	}
	defer s.settleTime()
	return node, s.Import(node.Engine, drop)
}

// EmptyNode returns a node in memory that has enough databases for any source.
func EmptyNode() (*recovery.Node, error) { return recovery.InMemory(NodeOptions()) }

// NodeOptions are those of EmptyNode.
func NodeOptions() recovery.Options {
	c := config.Default()
	c.Databases = recovery.GenerousDatabases
	return recovery.Options{Config: c}
}

func (s *Source) emptyNode() (*recovery.Node, error) {
	node, err := EmptyNode()
	if err == nil {
		s.closers = append(s.closers, node.Close)
	}
	return node, err
}

// walkEngine visits the keys of an engine, or unless only is nil those of that
// name. It shows values as payloads, so that tools need know one form only.
func (s *Source) walkEngine(e *engine.Engine, only []byte) (err error) {
	total := e.Progress().Keys
	cut := e.Cut(true)
	defer cut.Close(false)
	s.Libraries = cut.Libraries
	var encoder codec.Encoder
	var payload []byte
	var done int64
	visit := func(item *keyspace.Item) {
		done++
		if err != nil || item.Deleted || only != nil && !bytes.Equal(item.Key, only) {
			return
		}
		k := &rdb.Key{DB: item.DB, Name: item.Key, Deadline: item.Deadline}
		encoding := str.KindUnder(len(item.Key), &item.Value).Encoding()
		if object := item.Value.Object; object != nil && object.Size() > largestWhole {
			err = s.visitLarge(k, encoding, item.Value)
			return
		}
		payload = encoder.AppendDump(payload[:0], &item.Value)
		err = s.visitPayload(k, encoding, payload, nil)
	}
	for more := true; more && err == nil; {
		_, more = cut.Next(visit)
		s.progress(done, total)
	}
	return err
}

func (s *Source) visitLarge(k *rdb.Key, encoding string, v value.Value) error {
	r, w := io.Pipe()
	defer r.Close()
	go func() { w.CloseWithError(codec.WriteDump(w, &v)) }()
	return s.visitPayload(k, encoding, nil, r)
}
