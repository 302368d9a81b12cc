package cluster_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/aof/disk/sim"
	tool "github.com/cairn/cairn/tools/group"
)

// powerCutsDuring returns the disk as a power cut could leave it before each change that work makes to a directory's part in a group, and after the last.
func powerCutsDuring(fs *sim.FS, work func()) []*sim.FS {
	var (
		mu     sync.Mutex
		images []*sim.FS
	)
	cut := func() {
		mu.Lock()
		defer mu.Unlock()
		for seed := range uint64(2) {
			images = append(images, fs.AfterPowerCut(seed))
		}
	}
	fs.Intercept(func(op sim.Op) error {
		if op.Mutates() && (op.Path == "/data" || strings.Contains(op.Path, "IDENTITY") || strings.Contains(op.Path, "MEMBER")) {
			cut()
		}
		return nil
	})
	work()
	fs.Intercept(nil)
	cut()
	mu.Lock()
	defer mu.Unlock()
	return slices.Clone(images) // an operation that has begun may still add to them
}

// expectDataAlone serves each image alone, and detaches it first only if the refusal says so.
func (m *machine) expectDataAlone(images []*sim.FS) {
	m.t.Helper()
	var detached int
	for i, image := range images {
		m.fs = image
		err := m.startWith()
		if err != nil && strings.Contains(err.Error(), "cairn cluster detach") {
			detached++
			m.expectVersion("2")
			_, err = tool.Detach(m.fs, "/data")
			must(m.t, err)
			err = m.startWith()
		}
		if err != nil {
			m.t.Fatalf("power cut %d of %d: %v", i, len(images), err)
		}
		m.await("GET k", "v")
		m.expectVersion("1")
		m.cutPower()
	}
	if detached == 0 || detached == len(images) {
		m.t.Errorf("%d of %d power cuts left a member, so they do not span the change", detached, len(images))
	}
}

func TestPowerMayFailAtAnyStepOfJoiningOrDetaching(t *testing.T) {
	m := newGroup(t).nodes[0]
	m.fill("SET k v")
	joining := powerCutsDuring(m.fs, func() {
		must(t, m.startWith("--cluster-peers", fmt.Sprint(m.address(), "@", m.busPort), "--cluster-port", fmt.Sprint(m.busPort)))
		m.await("GET k", "v")
	})
	m.cutPower()
	detaching := powerCutsDuring(m.fs, func() {
		_, err := tool.Detach(m.fs, "/data")
		must(t, err)
	})
	m.expectDataAlone(joining)
	m.expectDataAlone(detaching)
}

func TestAFolderOfAnotherEtcdIsLeftAlone(t *testing.T) {
	m := newGroup(t).nodes[0]
	m.fill("SET k v")
	must(t, m.fs.Mkdir("/data/etcd"))
	must(t, disk.WriteFile(m.fs, "/data/etcd/db", []byte("theirs")))
	m.start()
	must(t, m.Halt())
	m.Assembly = nil
	_, err := tool.Detach(m.fs, "/data")
	must(t, err)
	if got, err := disk.ReadFile(m.fs, "/data/etcd/db"); string(got) != "theirs" {
		t.Errorf("its file has %q: %v", got, err)
	}
}
