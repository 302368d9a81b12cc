package restore

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/keyspace"
	"github.com/cairn/cairn/recovery"
	"github.com/cairn/cairn/tools/source"
)

// merge reads several sources into one node, each in its turn, so that only one of them is in memory twice.
// It adjusts their deadlines on the way.
func merge(o Options, r *Result) (*recovery.Node, io.Closer, error) {
	node, err := source.EmptyNode()
	if err != nil {
		return nil, nil, err
	}
	m := merger{Options: o, result: r, now: time.Now(), engine: node.Engine, libraries: map[string]bool{}}
	for _, path := range o.Sources {
		if err := m.add(path); err != nil {
			return nil, nil, errors.Join(err, node.Close())
		}
	}
	return node, node, nil
}

type merger struct {
	Options
	result    *Result
	now       time.Time
	engine    *engine.Engine
	libraries map[string]bool // The shards of a cluster have the same ones.
}

func (m *merger) add(path string) error {
	src, err := m.open(path)
	if err != nil {
		return err
	}
	adjuster := newAdjuster(m.result, m.now)
	adjust := func(item *keyspace.Item) {
		// Each source has its own moment, which it tells before its first key.
		adjuster.thenMs = src.Time.UnixMilli()
		adjuster.adjust(item)
	}
	err = errors.Join(src.ImportKeys(m.engine, m.DropUnsupported, adjust), src.Close())
	if err == nil {
		err = m.addLibraries(src)
	}
	if err != nil && m.result.Source != "" {
		return fmt.Errorf("after %s: %w", m.result.Source, err)
	}
	if err != nil {
		return err
	}
	return m.result.note(src)
}

func (m *merger) addLibraries(src *source.Source) error {
	for _, library := range src.Libraries {
		if m.libraries[string(library)] {
			continue
		}
		m.libraries[string(library)] = true
		if err := m.engine.LoadLibrary(library); err != nil {
			return fmt.Errorf("%s: the function library %.60q: %w", src.Path, library, err)
		}
	}
	return nil
}
