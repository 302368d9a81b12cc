package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/spool"
	"github.com/cairn/cairn/engine/keyspace"
)

// Walker delivers the items of a cut, as engine.Cut does.
type Walker interface {
	// Next delivers some, and returns the place before which none remain.
	Next(visit func(*keyspace.Item)) (reached keyspace.Place, more bool)
	// SetAside delivers those that writers have put in its way.
	SetAside(visit func(*keyspace.Item))
}

// Builder makes one snapshot, in a disposable directory beside its final one.
// The steps are Begin, perhaps Inherit, Write and Publish; Discard undoes them.
type Builder struct {
	fsys    disk.FS
	temp    string
	proceed func() error
	layers  []Layer
	budget  int // for the sorter; 0 leaves it to the size of the content
}

// Begin starts a snapshot in the new directory temp. It calls proceed after about
// every megabyte that it writes or reads, and stops if that fails.
func Begin(fsys disk.FS, temp string, proceed func() error) (*Builder, error) {
	b := &Builder{fsys: fsys, temp: temp, proceed: proceed}
	return b, fsys.Mkdir(b.temp)
}

// Inherit links the layers of the snapshot before. If it fails, as it does on
// a file system without hard links, the snapshot has to be a full one.
func (b *Builder) Inherit(base *Descriptor) error {
	for _, layer := range base.Layers {
		source := filepath.Join(base.Path, layer.Name)
		layer.Name = layerName(layer.Generation)
		if err := b.fsys.Link(source, filepath.Join(b.temp, layer.Name)); err != nil {
			return err
		}
		b.layers = append(b.layers, layer)
	}
	return nil
}

// layerName is what a layer is called until Pebble has named it.
func layerName(generation uint64) string { return fmt.Sprintf("layer-%d", generation) }

// Content is the keyspace at a cut.
type Content struct {
	Walker Walker
	Full   bool  // whether Walker delivers every key, or those changed since the inherited snapshot
	Size   int64 // about how many bytes the whole keyspace takes
	Hurry  bool  // whether to take several cores, because the data cannot be served before
	// Wrote, unless nil, is called after each ChunkSize of the layer.
	Wrote func()
}

// Write stores content, reads it back and makes it durable. It completes d,
// whose Keys must have an element for every database.
func (b *Builder) Write(d *Descriptor, content Content) error {
	for ; content.Full && len(b.layers) > 0; b.layers = b.layers[1:] {
		if err := b.fsys.Remove(filepath.Join(b.temp, b.layers[0].Name)); err != nil {
			return err
		}
	}
	if err := b.addLayer(d, content); err != nil {
		return err
	}
	catalog, err := ingest(b.fsys, b.temp, b.layers)
	if err != nil {
		return err
	}
	d.Path = b.temp
	d.Layers = b.layers
	for len(d.Keys) > 0 && d.Keys[len(d.Keys)-1] == 0 {
		d.Keys = d.Keys[:len(d.Keys)-1]
	}
	if err := Guard(b.fsys, b.temp); err != nil {
		return err
	}
	if err := b.writeCatalog(d, catalog); err != nil {
		return err
	}
	if err := b.readBack(content.Full); err != nil {
		return err
	}
	return b.fsys.SyncDir(b.temp)
}

func (b *Builder) addLayer(d *Descriptor, content Content) error {
	name := layerName(d.Generation)
	proceed := func() error {
		if content.Wrote != nil {
			content.Wrote()
		}
		return b.proceed()
	}
	t, err := createTable(b.fsys, filepath.Join(b.temp, name), proceed, content.Hurry)
	if err != nil {
		return err
	}
	if err := b.fill(t, d.Keys, content); err != nil || t.values+t.deletions == 0 {
		t.abandon()
		return errors.Join(err, b.fsys.Remove(filepath.Join(b.temp, name)))
	}
	layer, err := t.finish()
	layer.Name = name
	layer.Generation = d.Generation
	b.layers = append(b.layers, layer)
	return err
}

func (b *Builder) fill(t *table, keys []int64, content Content) error {
	s := &sorter{content: content, table: t, budget: b.budget}
	s.scratch = b.newScratch("scratch-small")
	s.large.scratch = b.newScratch("scratch-large")
	s.layOut(keys)
	err := s.run()
	if errors.Is(err, spool.ErrDamaged) {
		err = fmt.Errorf("%s: %w", b.temp, err)
	}
	return errors.Join(err, s.scratch.Close(), s.large.scratch.Close())
}

// writeCatalog writes Pebble's own files and the descriptor. All are written
// before any is synced, so that one commit of the journal can serve them all.
func (b *Builder) writeCatalog(d *Descriptor, files map[string][]byte) (err error) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		f := File{Name: name}
		f.extend(files[name])
		d.Catalog = append(d.Catalog, f)
	}
	if files[DescriptorName], err = d.Encode(); err != nil {
		return err
	}
	var handles []disk.File
	for _, name := range slices.Sorted(maps.Keys(files)) {
		var handle disk.File
		if handle, err = b.fsys.Create(filepath.Join(b.temp, name)); err == nil {
			handles = append(handles, handle)
			_, err = handle.Write(files[name])
		}
		if err != nil {
			break
		}
	}
	for _, handle := range handles {
		if err == nil {
			err = handle.Sync()
		}
		err = cmp.Or(err, handle.Close())
	}
	return err
}

// readBack checks the files that this snapshot wrote. The inherited ones are
// left to the scrubber, or an incremental snapshot would cost as much as a full one.
func (b *Builder) readBack(full bool) error {
	d, err := ReadDescriptor(b.fsys, b.temp)
	if err != nil {
		return err
	}
	d.Layers = slices.DeleteFunc(d.Layers, func(layer Layer) bool { return layer.Generation != d.Generation })
	for _, f := range d.Files() {
		if err := f.Check(b.fsys, b.temp, FromCache, b.proceed); err != nil {
			return err
		}
	}
	var values int64
	for _, layer := range d.Layers {
		values += layer.Values
	}
	if full && values != d.KeyCount() {
		return fmt.Errorf("%s holds %d keys instead of %d", b.temp, values, d.KeyCount())
	}
	return nil
}

// Publish gives the snapshot its name, durably. The log must be durable up to its position.
func (b *Builder) Publish(d *Descriptor, path string) error {
	if err := b.fsys.Rename(b.temp, path); err != nil {
		return err
	}
	if err := b.fsys.SyncDir(filepath.Dir(path)); err != nil {
		return errors.Join(err, b.fsys.Rename(path, b.temp))
	}
	d.Path = path
	return nil
}

// Discard removes what is left of a snapshot that was not published.
func (b *Builder) Discard() error { return disk.RemoveAll(b.fsys, b.temp) }
