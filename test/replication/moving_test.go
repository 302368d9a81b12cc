package replication

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/test/harness"
)

// keepDoing repeats a step on another goroutine until the returned function is called.
func keepDoing(t *testing.T, step func() error) (stop func()) {
	var stopped atomic.Bool
	var group errgroup.Group
	group.Go(func() (err error) {
		for err == nil && !stopped.Load() {
			err = step()
		}
		return err
	})
	stop = func() {
		t.Helper()
		stopped.Store(true)
		if err := group.Wait(); err != nil {
			t.Error(err)
		}
	}
	t.Cleanup(func() { stopped.Store(true) })
	return stop
}

// countOn increments a key on whichever of two servers takes writes, and checks that no increment is lost or doubled.
func countOn(conn, other *harness.Conn, count *atomic.Int64) func() error {
	return func() error {
		reply, err := conn.Do("INCR", "count")
		switch {
		case err != nil:
			return err
		case bytes.HasPrefix(reply.Text, []byte("READONLY")):
			conn, other = other, conn
		case reply.Int != count.Add(1):
			return fmt.Errorf("increment %d got the reply %d %s", count.Load(), reply.Int, reply.Text)
		}
		return nil
	}
}

// The how-to's commands are run as they are printed, but for the addresses.
func TestTheHowToMovesFromALivePeerAndBack(t *testing.T) {
	t.Parallel()
	blocks := harness.CodeBlocks(t, "moving.md", "sh")
	functions := blocks[1]
	copyData := blocks[2]
	move := blocks[3]
	moveBack := blocks[4]
	for _, peer := range harness.Peers {
		t.Run(string(peer), func(t *testing.T) {
			t.Parallel()
			old := startPeer(t, peer)
			cairn := harness.StartCairn(t)
			old.Client().FillVariety(peer)
			var count atomic.Int64
			stop := keepDoing(t, countOn(old.Client().Conn, cairn.Client().Conn, &count))
			step := func(commands string, primary, replica *harness.Node) {
				t.Helper()
				runShell(t, functions+commands, "redis="+hostAndPort(old), "cairn="+hostAndPort(cairn))
				awaitField(t, primary.Client(), "role", "master")
				awaitField(t, replica.Client(), "master_link_status", "up")
				before := count.Load()
				harness.Eventually(t, "the writer carries on", func() bool { return count.Load() > before+20 })
			}
			step(copyData, old, cairn)
			step(move, cairn, old)
			step(moveBack, old, cairn)
			stop()

			awaitSync(t, old.Client(), cairn.Client())
			for _, node := range []*harness.Node{old, cairn} {
				node.Client().Expect(fmt.Sprintf(`"%d"`, count.Load()), "GET", "count")
			}
			cairn.Client().Expect(fmt.Sprint(":", old.Client().Must("DBSIZE").Int), "DBSIZE")
			expectSyncs(t, cairn.Client(), 0, 1)
			expectSyncs(t, old.Client(), 1, 1)
		})
	}
}

func hostAndPort(node *harness.Node) string { return strings.Replace(node.Addr(), ":", " ", 1) }

func runShell(t *testing.T, script string, variables ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	shell := exec.CommandContext(ctx, "sh", "-e", "-c", script)
	shell.Env = append(variables, "PATH="+filepath.Dir(harness.Tool(t, "redis", "redis-cli"))+":"+os.Getenv("PATH"))
	if output, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%s\n%v: %s", script, err, output)
	}
}
