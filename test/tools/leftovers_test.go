package tools

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

func TestAKilledToolLeavesNoCopyOfABackup(t *testing.T) {
	t.Parallel()
	noise := make([]byte, 10<<20) // more than is held in memory
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	node := harness.StartCairn(t, "--appendfsync", "no")
	node.Client().Must("SET", "secret", string(noise))
	backup := newPath(t, "backup.tar.zst")
	temp := t.TempDir()
	cairn(t, "backup", node.Dir, "--out", backup)

	dump := exec.Command(harness.Cairn(t), "dump", backup)
	dump.Env = []string{"TMPDIR=" + temp}
	output, err := dump.StdoutPipe()
	harness.Check(t, err)
	wait := harness.Launch(t, dump)
	_, err = output.Read(make([]byte, 1))
	harness.Check(t, err)
	harness.Check(t, dump.Process.Kill())
	if wait() == nil {
		t.Fatal("it ended before it was killed")
	}
	if left, err := os.ReadDir(temp); len(left) > 0 || err != nil {
		t.Errorf("it has left %v (%v)", left, err)
	}
}
