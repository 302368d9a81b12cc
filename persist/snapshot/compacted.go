package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/disk/pebblefs"
)

// findTables returns the names of the tables that hold a snapshot's keys, oldest first.
// They are its layers, unless Pebble has opened it for writing, as it can one without
// a guard. d may lack its layers, if the descriptor is lost. unordered says why the order
// is only a guess, if it is.
func findTables(fsys disk.FS, d *Descriptor) (names []string, unordered error) {
	for _, layer := range d.Layers {
		names = append(names, layer.Name)
	}
	present := tablesIn(fsys, d.Path)
	// A compaction removes its inputs only once its outputs are whole.
	if len(d.Layers) > 0 && containsAll(present, names) || containsAll(names, present) {
		return names, nil
	}
	listed, err := tablesByPebble(fsys, d.Path)
	// Pebble reads a damaged MANIFEST as an older one. With a descriptor, the count of keys shows that.
	if err == nil && (len(listed) == 0 || len(d.Layers) == 0 && !containsAll(listed, present)) {
		err = errors.New("the MANIFEST does not list them all")
	}
	switch {
	case err == nil:
		return listed, nil
	case len(present) == 1:
		return present, nil
	}
	return present, fmt.Errorf("the order of its tables is unknown: %w", err)
}

func containsAll(all, some []string) bool {
	return !slices.ContainsFunc(some, func(name string) bool { return !slices.Contains(all, name) })
}

// tablesIn lists tables by their numbers. Until Pebble compacts them, that is the order of their layers.
func tablesIn(fsys disk.FS, path string) []string {
	names, _ := fsys.List(path) // opening the layers meets the error again
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, ".sst") })
}

// tablesByPebble asks Pebble's MANIFEST, which alone knows how compacted tables lie on each other.
func tablesByPebble(fsys disk.FS, path string) (names []string, err error) {
	defer func() {
		if cause := recover(); cause != nil { // quietLogger's, where Pebble would end the process
			err = fmt.Errorf("%v", cause)
		}
	}()
	db, err := pebble.Open(path, &pebble.Options{
		FS: pebblefs.New(fsys), Logger: quietLogger{}, ReadOnly: true, DisableConsistencyCheck: true,
	})
	if err != nil {
		return nil, err
	}
	levels, err := db.SSTables()
	for _, level := range slices.Backward(levels) {
		// Only in the top level can tables overlap.
		slices.SortFunc(level, func(a, b pebble.SSTableInfo) int { return cmp.Compare(a.LargestSeqNum, b.LargestSeqNum) })
		for _, table := range level {
			names = append(names, table.BackingSSTNum.String()+".sst")
		}
	}
	return names, errors.Join(err, db.Close())
}
