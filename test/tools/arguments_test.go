package tools

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

func TestArgumentsKeepBytesThatAreNotUTF8(t *testing.T) {
	t.Parallel()
	const odd = "caf\xe9"
	home := filepath.Join(t.TempDir(), odd)
	if err := os.Mkdir(home, 0o700); err != nil {
		t.Skipf("this file system has only names in UTF-8: %v", err)
	}
	in := func(name string) string { return filepath.Join(home, name) }
	node := harness.NewCairn(t, "--requirepass", odd)
	node.Dir = in("data")
	harness.Check(t, node.Start())
	node.AwaitOutput("Ready to accept")
	c := node.Client()
	if !c.Do("AUTH", "caf\ufffd").IsError() {
		t.Error("another password is accepted")
	}
	c.Must("AUTH", odd)
	c.Must("SET", odd, "value")

	expectAll(t, cairn(t, "log", node.Dir, "--key", odd), "SET")
	expectAll(t, cairn(t, "get", node.Dir, odd), `"value"`)
	expectAll(t, cairn(t, "dump", node.Dir, "--match="+odd), `"value"`)
	expectAll(t, cairn(t, "export", node.Dir, "--out", in("dump.rdb")), `caf\xe9/dump.rdb`)
	cairn(t, "backup", node.Dir, "--out="+in("backup"))
	cairn(t, "restore", in("backup"), "--to", in("restored"))
	cairn(t, "repair", in("restored"), "--to", in("repaired"))
	cairn(t, "verify", in("repaired"))
	cairn(t, "inspect", in("repaired"))
	cairn(t, "diff", in("repaired"), in("dump.rdb"))
	cairn(t, "analyze", in("repaired"), in("dump.rdb"), "--html", in("report.html"))
	read(t, in("report.html"))
	cairn(t, "crashtest", "--mode", "simulated", "--points", "1", "--dir", home)
}
