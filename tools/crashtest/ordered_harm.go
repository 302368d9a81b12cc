package crashtest

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/disk/sim"
)

// harms is how many files are harmed at the end of a story, each in a copy of its own.
const harms = 20

// harmFiles stops the server cleanly, and then flips a bit in one of its files,
// shortens it or deletes it. All data must come back, or the refusal must name the file.
func (o *ordered) harmFiles(from crashPoint) error {
	sound := from.image.AfterKill(0)
	sound.SetCapacity(0)
	want, err := o.readBack(sound)
	if err != nil {
		return err
	}
	paths, err := filesUnder(sound, simulatedDir)
	for i := 0; i < harms && err == nil; i++ {
		harmed := sound.AfterKill(0)
		path := pick(o.random, paths)
		var what string
		if what, err = o.harm(harmed, path); err == nil {
			o.counts.HarmedFiles++
			err = o.withEvidence(o.judgeHarm(sound, harmed, path+" "+what, want), harmed)
		}
	}
	return err
}

func (o *ordered) harm(fsys *sim.FS, path string) (string, error) {
	data, err := disk.ReadFile(fsys, path)
	if err != nil {
		return "", err
	}
	if len(data) == 0 || o.oneIn(5) {
		return "deleted", fsys.Remove(path)
	}
	f, err := fsys.Edit(path) // in place, so that all its hard links suffer
	if err != nil {
		return "", err
	}
	defer f.Close()
	at := o.random.IntN(len(data))
	if o.oneIn(4) {
		return fmt.Sprintf("cut to %d bytes", at), f.Truncate(int64(at))
	}
	_, err = f.WriteAt([]byte{data[at] ^ 1<<o.random.IntN(8)}, int64(at))
	return fmt.Sprintf("flipped at byte %d", at), err
}

func (o *ordered) judgeHarm(sound, harmed *sim.FS, what string, want state) error {
	got, refusal := o.readBack(harmed.AfterKill(0))
	if refusal == nil {
		if now := o.nowMs.Load(); len(got.differing(want, now)) > 0 {
			return failf("With %s, the server serves wrong data: %s", what, got.explain(want, now))
		}
		return nil
	}
	paths, err := damagedPaths(sound, harmed)
	if err == nil && !namesAny(refusal, paths) {
		return failf("With %s, the refusal does not name it: %v", what, refusal)
	}
	return err
}

// damagedPaths returns the paths that no longer give what they did. A change
// to a file shows at each of its hard links, and a deletion only at one.
func damagedPaths(sound, harmed disk.FS) (damaged []string, err error) {
	paths, err := filesUnder(sound, simulatedDir)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		before, err := disk.ReadFile(sound, path)
		if err != nil {
			return nil, err
		}
		after, err := disk.ReadFile(harmed, path)
		deleted := errors.Is(err, fs.ErrNotExist)
		if err != nil && !deleted {
			return nil, err
		}
		if deleted || !bytes.Equal(before, after) {
			damaged = append(damaged, path)
		}
		// Nothing tells the server that a segment which is gone had been compressed.
		if stem, compressed := strings.CutSuffix(path, ".logz"); deleted && compressed {
			damaged = append(damaged, stem+".log")
		}
	}
	return damaged, nil
}

// pathInText matches a whole path, without the full stop that may follow it.
var pathInText = regexp.MustCompile(`[\w./-]*\w`)

func namesAny(refusal error, paths []string) bool {
	named := pathInText.FindAllString(refusal.Error(), -1)
	return slices.ContainsFunc(paths, func(path string) bool { return slices.Contains(named, path) })
}
