package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/persist/sealed"
)

func flip(t *testing.T, fsys disk.FS, path string, offset int64) {
	t.Helper()
	f, err := fsys.Edit(path)
	must(t, err)
	var b [1]byte
	_, err = f.ReadAt(b[:], offset)
	must(t, err)
	_, err = f.WriteAt([]byte{b[0] ^ 1}, offset)
	must(t, errors.Join(err, f.Close()))
}

// twoLayers has 1,000 keys, of which the upper layer replaces every other one.
func twoLayers(t *testing.T) (*chain, *Descriptor) {
	c := newChain(t, sim.New(1), "", 1)
	for step := 1; step <= 2; step++ {
		for i := 0; i < 1000; i += step {
			c.set(name{i % testDatabases, fmt.Sprint(i)}, content{text: c.noise(1500)})
		}
		c.snapshot(step == 1)
	}
	return c, c.newest
}

func TestVerifyNamesTheFileAndTheOffset(t *testing.T) {
	c, d := twoLayers(t)
	path := filepath.Join(d.Path, d.Layers[0].Name)
	flip(t, c.fsys, path, ChunkSize+5)
	r, err := Open(c.fsys, d.Path)
	must(t, err)
	defer r.Close()
	if err := r.Verify(); !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), path+" is damaged between byte 1048576") {
		t.Errorf("Verify: %v", err)
	}
	if err := r.ScanAll(collect(map[name]content{})); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("ScanAll: %v", err)
	}
}

func TestSalvageLosesOneBlockAndDoubtsWhatItHid(t *testing.T) {
	for layer := range 2 {
		for _, where := range []int64{0, 1, 2} {
			c, d := twoLayers(t)
			flip(t, c.fsys, filepath.Join(d.Path, d.Layers[layer].Name), 10+where*(d.Layers[layer].Size-5000)/2)
			sure, doubted, gaps := c.salvage(d)
			for n, got := range sure {
				if got != c.keys[n] {
					t.Errorf("layer %d: %v is out of date, and not doubted", layer, n)
				}
			}
			const keysInABlock = blockSize/1500 + 1
			if lost := len(c.keys) - len(sure); len(gaps) != 1 || lost < 1 || lost > 3*keysInABlock || (len(doubted) > 0) != (layer == 1) {
				t.Errorf("layer %d, part %d: %d gaps, %d keys unsure, %d doubted", layer, where, len(gaps), lost, len(doubted))
			}
		}
	}
}

func TestADescriptorIsNotTrustedFurtherThanItsFiles(t *testing.T) {
	table := File{Name: "1.sst", Size: 100, Checksums: []uint32{0}}
	for what, d := range map[string]Descriptor{
		"a path for a name": {Layers: []Layer{{File: File{Name: "../IDENTITY"}}}},
		"too few checksums": {Catalog: []File{{Name: "MANIFEST", Size: 1}}},
		"too many keys":     {Layers: []Layer{{File: table}}, Keys: []int64{60, 60}},
		"a negative count":  {Layers: []Layer{{File: table}}, Keys: []int64{-1}},
	} {
		if d.validate() == nil {
			t.Errorf("%s is accepted", what)
		}
	}
}

func FuzzDescriptor(f *testing.F) {
	c := newChain(f, sim.New(1), "", 1)
	c.set(name{1, "k"}, content{text: "v"})
	sound, err := c.snapshot(true).Encode()
	must(f, err)
	f.Add(sound[:bytes.LastIndex(sound, []byte("crc32c "))])
	f.Fuzz(func(t *testing.T, text []byte) {
		c.t = t
		// With a checksum that fits, the text reaches what lies behind that.
		must(t, disk.WriteFile(c.fsys, filepath.Join(c.newest.Path, DescriptorName), sealed.Seal(bytes.Clone(text))))
		r, err := Open(c.fsys, c.newest.Path)
		if err != nil {
			return
		}
		defer r.Close()
		if r.Verify() == nil && len(r.Layers) > 0 {
			found := map[name]content{}
			must(t, r.ScanAll(collect(found)))
			c.expect("a verified table", found)
		}
	})
}

// listedRows is rows from a list of keys and values.
type listedRows [][]byte

func (l *listedRows) failure() error { return nil }

func (l *listedRows) next() (key, value []byte, ok bool) {
	ok = len(*l) >= 2
	if ok {
		key, value, *l = (*l)[0], (*l)[1], (*l)[2:]
	}
	return key, value, ok
}

func FuzzEntries(f *testing.F) {
	head := appendHeadKey(nil, 1, 2, []byte("key"))
	f.Add(head, append(appendHeadPrefix(nil, 99), "payload"...), []byte{}, []byte{})
	f.Add(head, []byte("\x01\x00first"), appendPieceKey(nil, head, 1), []byte("\x00second"))
	f.Fuzz(func(t *testing.T, key1, value1, key2, value2 []byte) {
		err := visitEntries(&listedRows{key1, value1, key2, value2}, "fuzz", func(e *Entry) error {
			if !bytes.HasSuffix(key1, e.Key) && !bytes.HasSuffix(key2, e.Key) {
				t.Fatalf("key %q comes from nowhere", e.Key)
			}
			if e.Pieces == nil {
				return nil
			}
			payload, err := io.ReadAll(e.Pieces)
			if err == nil && !bytes.HasSuffix(payload, value2[1:]) {
				t.Fatalf("payload %q lacks its last piece", payload)
			}
			return err
		})
		if err != nil && !errors.Is(err, ErrDamaged) {
			t.Fatalf("not reported as damage: %v", err)
		}
	})
}
