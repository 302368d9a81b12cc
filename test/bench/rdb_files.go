//go:build linux

package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/test/harness"
)

// rdbFile is an input for the tools.
type rdbFile struct {
	name  string
	write func(t *trial, path string) error
}

// mixedFile is written by Redis.
func mixedFile(keys int) rdbFile {
	return rdbFile{fmt.Sprintf("%g M mixed keys", float64(keys)/1e6), func(t *trial, path string) error {
		own := t.contender
		defer func() { t.contender = own }()
		redis, err := harness.FindTool("redis", "redis-server")
		if err != nil {
			return err
		}
		t.contender = contender{command: []string{redis}}
		if err := t.startSaved(mixedKeys(keys)); err != nil {
			return err
		}
		return errors.Join(os.Rename(filepath.Join(t.server.Dir, "dump.rdb"), path), t.cleanUp())
	}}
}

func encodedFile(name string, fill func(*trial, *rdb.Encoder)) rdbFile {
	return rdbFile{name, func(t *trial, path string) error {
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		e := rdb.WriteTo(file)
		e.BeginFile(rdb.Version11)
		fill(t, &e)
		return errors.Join(e.EndFile(), file.Sync(), file.Close())
	}}
}

// uniquePrefixes has names that start with random words, in which nothing looks like an id.
func uniquePrefixes(keys int) rdbFile {
	return encodedFile(fmt.Sprintf("%g M keys with unique prefixes", float64(keys)/1e6), func(t *trial, e *rdb.Encoder) {
		rng := rand.New(rand.NewPCG(1, 1))
		name := []byte("............:item:name")
		text := []byte("a value of middling length")
		for range t.scaled(keys) {
			for i := range 12 {
				name[i] = 'g' + byte(rng.IntN(20))
			}
			e.BeginKey(&rdb.Key{Name: name}, &rdb.Shape{Type: rdb.String, Len: uint64(len(text))})
			e.Piece(text)
		}
	})
}

const gigabyte = 1 << 30

var (
	hugeString = encodedFile("one string of 1 GB", func(t *trial, e *rdb.Encoder) {
		piece := make([]byte, 1<<20)
		pieces := t.scaled(gigabyte / len(piece))
		e.BeginKey(&rdb.Key{Name: []byte("huge")}, &rdb.Shape{Type: rdb.String, Len: uint64(pieces * len(piece))})
		for range pieces {
			e.Piece(piece)
		}
	})
	hugeHash = encodedFile("one hash of 1 GB", func(t *trial, e *rdb.Encoder) {
		text := fmt.Appendf(nil, "%120s", "value")
		fields := t.scaled(gigabyte / 128)
		e.BeginKey(&rdb.Key{Name: []byte("huge")}, &rdb.Shape{Type: rdb.Hash, Len: uint64(fields)})
		for i := range fields {
			e.Field(fmt.Appendf(nil, "f%07d", i), text, 0)
		}
	})
	hugeElements = encodedFile("one list of two 512 MB elements", func(t *trial, e *rdb.Encoder) {
		element := make([]byte, t.scaled(gigabyte/2))
		e.BeginKey(&rdb.Key{Name: []byte("huge")}, &rdb.Shape{Type: rdb.List, Len: 2})
		e.Member(element)
		e.Member(element)
	})
)
