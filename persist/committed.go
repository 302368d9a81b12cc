package persist

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/persist/sealed"
)

// A member's log may end in writes that a failover takes back, and no copy that a tool makes may show those. So the member notes
// the last record that is committed, and a tool that has read the log waits for that to reach the end of what it has read.
// The note is never synced: one that is old or unreadable only makes the tool wait.

// CommittedName is the file with the note.
const CommittedName = "COMMITTED"

// commitPatience outlasts a failover under the default timeout.
const commitPatience = 10 * time.Second

// UnsureEnd is the warning for a directory of which AwaitCommitted is not sure.
const UnsureEnd = "it is the directory of a group's member that is not running, so its last writes may be ones that were never acknowledged"

func committedNote(seq uint64) []byte { return sealed.Seal(fmt.Appendf(nil, "%020d\n", seq)) }

// NoteCommitted overwrites the note in place, so that it works on a full disk too.
func (d *Directory) NoteCommitted(seq uint64) error {
	file, err := d.FS.Edit(d.join(CommittedName))
	if err != nil {
		file, err = d.FS.Create(d.join(CommittedName))
	}
	if err != nil {
		return err
	}
	_, err = file.WriteAt(committedNote(seq), 0)
	return errors.Join(err, file.Close())
}

func (d *Directory) readCommitted() uint64 {
	note, _ := disk.ReadFile(d.FS, d.join(CommittedName)) // no note is as good as one of 0
	seq, _ := strconv.ParseUint(string(note[:min(len(note), 20)]), 10, 64)
	if !slices.Equal(note, committedNote(seq)) {
		return 0
	}
	return seq
}

// AwaitCommitted is for a tool that has read the log up to a record. It fails if that was, or may yet be, taken back. Where no
// server is running, nothing can tell: the records may as well be acknowledged ones, so they count, and it reports that it is not sure.
func (d *Directory) AwaitCommitted(seq uint64) (isSure bool, _ error) {
	if !d.InGroup {
		return true, nil
	}
	for deadline := time.Now().Add(commitPatience); d.readCommitted() < seq; time.Sleep(20 * time.Millisecond) {
		if !d.isServed() {
			return false, nil
		}
		if time.Now().After(deadline) {
			return false, fmt.Errorf("the group has not committed the last writes in %s: try again once it serves, or stop the node to read them all the same", d.Path)
		}
	}
	generations, err := d.Generations()
	if slices.ContainsFunc(generations, func(g Generation) bool { return g.Err == nil && g.Descriptor.Replaces && g.Seq >= seq }) {
		err = cmp.Or(err, fmt.Errorf("a full sync has replaced the data in %s while it was read: try again", d.Path))
	}
	return err == nil, err
}

func (d *Directory) isServed() bool {
	lock, err := d.FS.Lock(d.join(LockName))
	if err == nil {
		_ = lock.Close() // it was only a question
	}
	return errors.Is(err, disk.ErrLocked)
}
