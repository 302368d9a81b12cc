package config

import (
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestEveryValueComesBackAsItWasSaved(t *testing.T) {
	const seed = 1
	random := rand.New(rand.NewPCG(seed, 0))
	pieces := []string{
		"", " ", " ", "\t", "\n", "\r", "\x00", "\u3000", "\ufeff", "\xff", `"`, `'`, `\`, "#", "-", "%", "/", "1", "7", "0", "1 2", "1 2 3", "kb", "d",
		"yes", "no", "now", "save", "KE", "An", "TLSv1.3", "pubsub 1 2 3", "99.5", "C", "absolute", "a",
	}
	name := file(t, "")
	for range 20 {
		c := load(t, write(t, name, ""))
		for _, d := range c.table() {
			for range 10 {
				var text string
				for range 1 + random.IntN(3) {
					text += pieces[random.IntN(len(pieces))]
				}
				before := d.value.String()
				if d.value.Set(text) == nil && d.name != "dir" {
					c.noteGiven(&d)
					break
				}
				_ = d.value.Set(before)
			}
		}
		if err := c.Rewrite(nil); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		saved := load(t, name).table()
		for i, d := range c.table() {
			if got := saved[i].value.String(); got != d.value.String() {
				t.Fatalf("seed %d: %s %q came back as %q", seed, d.name, d.value, got)
			}
		}
	}
}

func TestRewriteNeverLeavesAFileThatDoesNotLoad(t *testing.T) {
	name := file(t, "port 1\n")
	err := load(t, name).WithPrimary(Address{"two words", 1}).Rewrite(nil)
	if err == nil || !strings.Contains(err.Error(), "would not load") {
		t.Errorf("got %v", err)
	}
	expect(t, load(t, name), "port", "1")
}

func TestRewriteKeepsTheOwnersAndHidesANewSecret(t *testing.T) {
	name := file(t, "")
	if err := os.Chown(name, 1234, 5678); err != nil {
		t.Skip("only root can give a file away")
	}
	if err := os.Chmod(name, 0o664); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		directive string
		mode      os.FileMode
	}{{"--timeout=1", 0o664}, {"--masterauth=secret", 0o660}} {
		if err := load(t, name, step.directive).Rewrite(nil); err != nil {
			t.Fatal(err)
		}
		info, err := os.Stat(name)
		if err != nil {
			t.Fatal(err)
		}
		if ids := info.Sys().(*syscall.Stat_t); ids.Uid != 1234 || ids.Gid != 5678 || info.Mode() != step.mode {
			t.Errorf("after %s the file is %v, of %d:%d", step.directive, info.Mode(), ids.Uid, ids.Gid)
		}
	}
}
