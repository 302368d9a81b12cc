package node_test

import (
	"context"
	"io"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/cairn/cairn/aof/disk/sim"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/recovery"
	"github.com/cairn/cairn/recovery/node"
	"github.com/cairn/cairn/test/leaks"
)

func openOn(t *testing.T, disk *sim.FS, directives ...string) *node.Node {
	t.Helper()
	settings, err := config.Parse([]string{"port 0"}, directives)
	must(t, err)
	assembly, err := node.Start(t.Context(), node.Plan{Options: recovery.Options{Config: settings, FS: disk}})
	must(t, err)
	return assembly.Node
}

func TestCloseSyncsWhateverThePolicy(t *testing.T) {
	disk := sim.New(0)
	n := openOn(t, disk, "appendfsync no")
	expect(t, n, "SET k v", "OK")
	must(t, n.Close())
	for seed := range uint64(10) {
		n = openOn(t, disk.AfterPowerCut(seed))
		expect(t, n, "GET k", "v")
		must(t, n.Close())
	}
}

func TestAClosedNodeSaysSoToEveryCaller(t *testing.T) {
	n := open(t)
	must(t, n.Err())
	outcomes := make(chan error)
	go func() {
		_, err := n.Do(t.Context(), "BLPOP", "never", "0")
		outcomes <- err
	}()
	await(t, n, "INFO clients", "blocked_clients:1\r")
	var closers sync.WaitGroup
	for range 4 {
		closers.Go(func() {
			if err := n.Close(); err != nil || n.Err() == nil {
				t.Errorf("Close gives %v, and then Err gives %v", err, n.Err())
			}
		})
	}
	closers.Wait()
	expectError(t, <-outcomes, node.ErrClosed)
	_, err := n.Do(t.Context(), "PING")
	expectError(t, err, node.ErrClosed)
	_, err = n.Dial(t.Context(), "", "")
	expectError(t, err, node.ErrClosed)
	_, err = n.Listen("127.0.0.1:0")
	expectError(t, err, node.ErrClosed)
}

func TestShutdownClosesTheNodeAndFreesItsDirectory(t *testing.T) {
	dir := t.TempDir()
	n := open(t, "dir", dir)
	expect(t, n, "SET k v", "OK")
	if _, err := node.Open("dir", dir); err == nil {
		t.Fatal("two nodes have one directory")
	}
	_, err := n.Do(t.Context(), "SHUTDOWN", "SAVE")
	expectError(t, err, node.ErrClosed)
	<-n.Done()
	expect(t, open(t, "dir", dir), "GET k", "v")
}

func TestALostLogClosesTheNodeWithAnError(t *testing.T) {
	leaks.Check(t, 2, func() {
		disk := sim.New(0)
		n := openOn(t, disk)
		expect(t, n, "SET k acknowledged", "OK")
		disk.Intercept(func(op sim.Op) error {
			if op.Kind == sim.Write {
				return syscall.EIO
			}
			return nil
		})
		_, err := n.Do(t.Context(), "SET", "other", "v")
		expectError(t, err, node.ErrLogLost)
		<-n.Done()
		expectError(t, n.Err(), node.ErrClosed)
		expectError(t, n.Err(), syscall.EIO)
		expectError(t, n.Close(), node.ErrLogLost)

		disk.Intercept(nil)
		n = openOn(t, disk)
		expect(t, n, "GET k", "acknowledged")
		must(t, n.Close())
	})
}

func TestCloseDoesNotWaitForAFullDisk(t *testing.T) {
	disk := sim.New(0)
	n := openOn(t, disk)
	refused := make(chan struct{})
	noteRefusal := sync.OnceFunc(func() { close(refused) })
	disk.Intercept(func(op sim.Op) error {
		if op.Kind == sim.Write && n.Err() == nil {
			noteRefusal()
			return syscall.ENOSPC
		}
		return nil
	})
	writer := dialInProcess(t, n).send("SET k v")
	<-refused
	_ = n.Close() // whether it fails depends on which write met the full disk
	if reply, _ := io.ReadAll(writer); strings.Contains(string(reply), "+OK") {
		t.Error("a write was acknowledged that the disk does not have")
	}
}

func TestOpenGivesUpWithItsContext(t *testing.T) {
	dir := t.TempDir()
	n := open(t, "dir", dir)
	expect(t, n, "SET k v", "OK")
	must(t, n.Close())
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := node.OpenWith(ctx, node.Options{}, "dir", dir)
	expectError(t, err, context.Canceled)
	expect(t, open(t, "dir", dir), "GET k", "v")
}

func TestASecondNodeInOneProcessIsToldWhoMayHaveTheDirectory(t *testing.T) {
	dir := t.TempDir()
	open(t, "dir", dir)
	if _, err := node.Open("dir", dir); err == nil || !strings.Contains(err.Error(), "in this process") {
		t.Errorf("got %v", err)
	}
}
