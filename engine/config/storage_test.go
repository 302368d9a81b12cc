package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAGivenAppendfsyncIsObeyedAndShown(t *testing.T) {
	for args, want := range map[string]string{
		"":                                     "always",
		"--appendonly no":                      "everysec",
		"--appendonly no --appendfsync always": "always",
		"--appendfsync no --appendonly no":     "no",
		"--appendonly yes --appendfsync no":    "no",
	} {
		c := load(t, strings.Fields(args)...)
		if shown := c.Get("appendfsync")[0].Value; c.Fsync().String() != want || shown != want {
			t.Errorf("%q syncs %v and shows %s, not %s", args, c.Fsync(), shown, want)
		}
	}
}

// A directive that says more than its value must be in the rewritten file, and one that was not given must stay out.
func TestRewriteKeepsWhatWasGiven(t *testing.T) {
	for args, want := range map[string]string{
		"--appendonly no --appendfsync always": "appendonly no\nappendfsync always",
		"--appendonly no":                      "appendonly no",
		"--dbfilename dump.rdb":                "dbfilename dump.rdb",
	} {
		path := filepath.Join(t.TempDir(), "cairn.conf")
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		if err := load(t, append([]string{path}, strings.Fields(args)...)...).Rewrite(nil); err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(path); err != nil || strings.TrimSpace(string(got)) != want {
			t.Errorf("%q is saved as %q (%v)", args, got, err)
		}
	}
}
