package blackbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

func TestTheProbesShowAFrozenDisk(t *testing.T) {
	t.Parallel()
	disk := harness.FreezableDisk(t)
	_, port, _ := strings.Cut(harness.FreeAddr(t), ":")
	node := harness.NewCairn(t, "--http-port", port, "--disk-stall-threshold", "100")
	node.Dir = filepath.Join(disk.Dir, "data")
	file := filepath.Join(disk.Dir, "cairn.conf")
	harness.Check(t, os.WriteFile(file, nil, 0o600))
	node.Command = append(node.Command, file)
	harness.Check(t, node.Start())
	writer := node.Client()

	thaw := disk.Freeze()
	harness.Check(t, writer.Send("SET", "k", "v"))
	harness.Check(t, node.Client().Send("BGSAVE"))
	awaitPage(t, port, "/ready", "503 cannot write: the disk has been stalled for")
	expectPrefix(t, node.Client().Do("CONFIG", "REWRITE"), "ERR Rewriting config file: the disk is stalled", nil)
	if info := node.Client().Must("INFO", "everything").Text; !strings.Contains(string(info), "can_write:0") {
		t.Errorf("INFO is %s", info)
	}
	expectPage(t, port, "/live", "200 live")
	awaitPage(t, port, "/metrics", "cairn_engine_responsive 1")
	expectPage(t, port, "/metrics", "cairn_can_write 0", "cairn_ready 0")

	thaw()
	if reply := writer.Receive(); reply.IsError() {
		t.Fatalf("the write that waited gets %q", reply.Text)
	}
	awaitPage(t, port, "/ready", "200 ready")
	harness.Eventually(t, "the file is written after all", func() bool {
		text, err := os.ReadFile(file)
		return err == nil && strings.Contains(string(text), "disk-stall-threshold 100")
	})
}
