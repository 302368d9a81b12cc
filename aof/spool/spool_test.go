package spool

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"syscall"
	"testing"
)

// drive makes scratch files in memory.
type drive struct {
	open map[*file]bool
	full bool
}

type file struct {
	*drive
	data []byte
}

func (d *drive) create() (Scratch, error) {
	f := &file{drive: d}
	d.open[f] = true
	return f, nil
}

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(f.data).ReadAt(p, offset)
}

func (f *file) WriteAt(p []byte, offset int64) (int, error) {
	if f.full {
		return 0, syscall.ENOSPC
	}
	f.data = append(f.data[:offset], p...)
	return len(p), nil
}

func (f *file) Close() error {
	delete(f.open, f)
	return nil
}

func TestASpoolKeepsOrderInLittleMemory(t *testing.T) {
	seed := rand.Uint64()
	t.Log("seed", seed)
	random := rand.New(rand.NewPCG(seed, 0))
	d := &drive{open: map[*file]bool{}}
	s := New(d.create)
	source := noise(random, 1<<10)
	source = bytes.Repeat(source, 1+PieceSize/len(source))
	var unread []byte
	for step := range 1200 {
		// The writer is ahead for a while, and then the reader.
		d.full = random.IntN(10) == 0
		if random.IntN(10) < []int{9, 1}[step/100%2] {
			data := source[random.IntN(PieceSize):]
			n, err := s.Write(data)
			unread = append(unread, data[:n]...)
			if n != len(data) && (n != 0 || !d.full || !errors.Is(err, ErrNoRoom)) {
				t.Fatalf("wrote %d of %d bytes: %v", n, len(data), err)
			}
		} else {
			piece, err := s.Next(nil)
			if err != nil || !bytes.HasPrefix(unread, piece) || len(piece) == 0 && len(unread) > 0 {
				t.Fatalf("step %d: got %d wrong bytes of %d: %v", step, len(piece), len(unread), err)
			}
			unread = unread[len(piece):]
		}
		if s.Len() != int64(len(unread)) || s.memory.Len() > spoolMemory+len(source) {
			t.Fatalf("step %d: %d bytes, %d of them in memory, for %d", step, s.Len(), s.memory.Len(), len(unread))
		}
	}
	s.Close()
	if len(d.open) > 0 {
		t.Errorf("%d files stay open", len(d.open))
	}
}

func TestASpoolFindsDamage(t *testing.T) {
	d := &drive{open: map[*file]bool{}}
	s := New(d.create)
	_, _ = s.Write(make([]byte, spoolMemory))
	_, _ = s.Write([]byte("on disk"))
	for f := range d.open {
		f.data[0]++
	}
	var err error
	for err == nil && s.Len() > 0 {
		_, err = s.Next(nil)
	}
	if !errors.Is(err, ErrDamaged) {
		t.Error("the damaged bytes were delivered")
	}
}
func noise(random *rand.Rand, most int) []byte {
	data := make([]byte, 1+random.IntN(most))
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return data
}
