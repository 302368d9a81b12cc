package packaging

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/persist"
	"github.com/cairn/cairn/test/harness"
)

func TestTheImageListensEverywhereButIsProtected(t *testing.T) {
	settings, err := config.Start{Defaults: readImage(t).env[config.DefaultsVariable]}.Load()
	harness.Check(t, err)
	if strings.Join(settings.Bind, " ") != allAddresses || settings.Dir != "/data" || !settings.ProtectedMode {
		t.Errorf("bind %q, dir %s, protected-mode %v", settings.Bind, settings.Dir, settings.ProtectedMode)
	}
}

func TestTheImageTakesTheOfficialArguments(t *testing.T) {
	t.Parallel()
	const fileBind = "127.0.0.1 -::1"
	for _, test := range []struct {
		args           []string
		replacesEntry  bool
		password, bind string
	}{
		{args: nil, bind: loopback},
		{args: []string{"redis-server"}, bind: loopback},
		{args: []string{"--requirepass", "a"}, password: "a", bind: loopback},
		{args: []string{"valkey-server", `--requirepass "a"`, `--save ""`}, password: "a", bind: loopback},
		{args: []string{"my.conf"}, password: "filed", bind: fileBind},
		{args: []string{"--include", "my.conf"}, password: "filed", bind: fileBind},
		{args: []string{"redis-server", "my.conf", "--bind", "127.0.0.1"}, password: "filed", bind: "127.0.0.1"},
		{args: []string{"/usr/local/bin/redis-server", "./my.conf"}, password: "filed", bind: fileBind},
		{args: []string{"cairn", "serve", "--requirepass", "a"}, password: "a", bind: loopback},
		{args: []string{"redis-server", "--requirepass", "a"}, replacesEntry: true, password: "a", bind: loopback},
		{args: []string{"valkey-server", "my.conf"}, replacesEntry: true, password: "filed", bind: fileBind},
	} {
		t.Run(strings.Join(test.args, " "), func(t *testing.T) {
			t.Parallel()
			c := newContainer(t)
			harness.Check(t, os.WriteFile(c.path("/data/my.conf"), []byte("requirepass filed\ndir ./\nbind "+fileBind), 0o600))
			launch := c.run
			if test.replacesEntry {
				launch = c.start
			}
			conn := launch(test.args...)
			for name, want := range map[string]string{"requirepass": test.password, "bind": test.bind} {
				if got := setting(t, conn, test.password, name); got != want {
					t.Errorf("%s is %q, want %q", name, got, want)
				}
			}
			if !persist.HasIdentity(disk.OS, c.path("/data")) {
				t.Error("the data is not in /data itself")
			}
		})
	}
}

func TestTheImageRunsToolsAndExplainsAShell(t *testing.T) {
	t.Parallel()
	c := newContainer(t)
	for command, want := range map[string]string{"version": "cairn ", "redis-server --version": "Redis server v=", "/bin/sh -c x": "the image has no sh"} {
		out, _ := c.command(slices.Concat(c.entryPoint, strings.Fields(command))...).CombinedOutput() // the output tells
		if !strings.Contains(string(out), want) {
			t.Errorf("%s: %s", command, out)
		}
	}
}
