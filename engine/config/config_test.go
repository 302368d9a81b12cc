package config

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/cairn/cairn/aof"
)

func write(t testing.TB, name, content string) string {
	t.Helper()
	if err := os.WriteFile(name, []byte(content), 0o640); err != nil {
		t.Fatal(err)
	}
	return name
}

func file(t testing.TB, content string) string {
	t.Helper()
	return write(t, filepath.Join(t.TempDir(), "redis.conf"), content)
}

func load(t *testing.T, args ...string) *Config {
	t.Helper()
	c, err := Load(args)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// expect takes names and values in turn.
func expect(t *testing.T, c *Config, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got := c.Get(pair[0]); len(got) != 1 || got[0].Value != pair[1] {
			t.Errorf("%s is %q, want %q", pair[0], got, pair[1])
		}
	}
}

func TestDefaultsAreSafe(t *testing.T) {
	c := Default()
	expect(t, c, "bind", "127.0.0.1 -::1", "protected-mode", "yes", "http-port", "0", "enable-debug-command", "no")
	if c.Fsync() != aof.Always || c.Dir != "./cairn-data" || c.HistoryRetention != 24*time.Hour || len(c.Ignored()) > 0 {
		t.Errorf("defaults: %+v", c)
	}
	if load(t, "--appendonly", "no").Fsync() != aof.EverySec {
		t.Error("appendonly no must relax the policy")
	}
}

func TestEveryDirectiveReadsWhatItPrints(t *testing.T) {
	seen := map[string]bool{}
	for _, d := range Default().table() {
		printed := d.value.String()
		if err := d.value.Set(printed); err != nil || d.value.String() != printed {
			t.Errorf("%s %q: %v, then %q", d.name, printed, err, d.value)
		}
		for _, name := range d.names() {
			if seen[name] {
				t.Errorf("%s is in the table twice", name)
			}
			seen[name] = true
		}
	}
}

const sample = `# A comment with an "open quote
port 7000
bind 10.0.0.1 -::1
maxmemory 2gb
maxmemory-policy allkeys-lfu
requirepass "two words\x21"
save 900 1
save 300 10
hash-max-ziplist-entries 64
client-output-buffer-limit pubsub 1k 1kb 5
history-retention 7d
hz 50
user app on >pw ~app:*
rename-command FLUSHALL ""
`

func TestFileAsPeopleSaveIt(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"clean":  sample,
		"crlf":   strings.ReplaceAll(sample, "\n", "\r\n"),
		"cr":     strings.ReplaceAll(sample, "\n", "\r"),
		"bom":    "\ufeff" + sample,
		"utf-16": utf16,
		"spaces": strings.ReplaceAll(sample, "\n", " \t\n\n\t "),
		"case":   strings.NewReplacer("maxmemory", "MaxMemory", "gb", "GB", "lfu", "LFU", "user", "USER").Replace(sample),
	} {
		t.Run(name, func(t *testing.T) {
			c := load(t, file(t, content))
			expect(t, c, "port", "7000", "bind", "10.0.0.1 -::1", "maxmemory", "2147483648", "maxmemory-policy", "allkeys-lfu",
				"requirepass", "two words!", "save", "900 1 300 10", "hash-max-listpack-entries", "64", "history-retention", "604800", "hz", "50",
				"client-output-buffer-limit", "normal 0 0 0 slave 268435456 67108864 60 pubsub 1000 1024 5")
			got := []any{c.Users, c.Renames, c.Ignored()}
			if want := []any{[][]string{{"app", "on", ">pw", "~app:*"}}, []Rename{{"FLUSHALL", ""}}, []string{"hz"}}; !reflect.DeepEqual(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestCommandLineOverridesFile(t *testing.T) {
	name := file(t, sample)
	c := load(t, name, "--port=1", "--bind", "a", "b", "--save", "60 1", "--save", "5", "2", "--requirepass", "--odd", "--hz 3")
	expect(t, c, "port", "1", "bind", "a b", "save", "60 1 5 2", "requirepass", "--odd", "hz", "3", "maxmemory", "2147483648")
	expect(t, load(t, name, "--save", "--port", "2"), "save", "", "port", "2")
}

func TestAnArgumentWithASpaceIsALine(t *testing.T) {
	for want, args := range map[string][]string{
		"x":      {`--requirepass "x"`},
		"a b!":   {"--requirepass\t\"a b\\x21\"\n"},
		"#1":     {"--requirepass #1"},
		"":       {`--requirepass ''`},
		`"kept"`: {"--requirepass", `"kept"`},
		`"c d"`:  {`--requirepass="c d"`},
		"--e f":  {"--requirepass ", "--e f"},
		"-":      {"--requirepass", "-"},
	} {
		expect(t, load(t, args...), "requirepass", want)
	}
	expect(t, load(t, `--save ""`, "--replicaof host", "1", "--maxmemory", ""), "save", "", "replicaof", "host 1", "maxmemory", "0")
	expect(t, load(t, file(t, "save")), "save", "")
	expect(t, load(t, "--save", "''"), "save", "")
	expect(t, load(t, file(t, "save 1 2\nsave")), "save", "1 2")
}

func TestABadArgumentIsNamed(t *testing.T) {
	for want, args := range map[string][]string{
		"requirepass: unbalanced quotes":                                           {`--requirepass "hunter`},
		"requirepass: wrong number of arguments":                                   {"--requirepass hunter 2"},
		`unknown directive "requirepass\u00a0..."`:                                 {"--requirepass\u00a0hunter2"},
		`unknown option "-p": a directive starts with two dashes`:                  {"-p", "1"},
		`unexpected "b.conf": give one configuration file, then --directive value`: {"a.conf", "b.conf"},
	} {
		if _, err := Load(args); err == nil || err.Error() != "command line: "+want {
			t.Errorf("%q: %v", args, err)
		}
	}
}

func TestEachSourceOverridesThoseBeforeIt(t *testing.T) {
	name := file(t, "timeout 2\nhz 2\nport 2\nsave 2 2")
	for _, args := range [][]string{{name, "--port", "4", "-"}, {name, "-", "--port", "4"}} {
		start := Start{Defaults: "--databases 1 --timeout '1' --save 1 1", Args: args, Input: strings.NewReader("\ufeffhz 3\r\nport 3")}
		c, err := start.Load()
		if err != nil {
			t.Fatal(err)
		}
		expect(t, c, "databases", "1", "timeout", "2", "hz", "3", "port", "4", "save", "2 2")
	}
	for want, start := range map[string]Start{
		`standard input line 2: unknown directive "prot"`: {Args: []string{"-"}, Input: strings.NewReader("\nprot 1")},
		"CAIRN_DEFAULTS: give only --directive value":     {Defaults: "port 1"},
	} {
		if _, err := start.Load(); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestIncludeAndRelativePaths(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/1.inc", "port 1\ntimeout 1")
	write(t, dir+"/2.inc", "port 2")
	c := load(t, file(t, "logfile log\ndir "+dir+"\ninclude *.inc\ninclude none*\npidfile /pid"))
	expect(t, c, "port", "2", "timeout", "1", "logfile", dir+"/log", "pidfile", "/pid")
	expect(t, load(t, "--logfile", "log"), "logfile", "log")

	if _, err := Load([]string{write(t, dir+"/loop", "include "+dir+"/loop")}); err == nil || !strings.Contains(err.Error(), "include each other") {
		t.Errorf("a file that includes itself: %v", err)
	}
}

func TestBadLinesStopTheStart(t *testing.T) {
	for line, want := range map[string]string{
		"maxmemroy 1gb":                 `unknown directive "maxmemroy"`,
		"port\u00a06379":                `unknown directive "port\u00a06379"`,
		"port 70000":                    "port: argument must be between 0 and 65535 inclusive",
		"maxmemory 1,5gb":               "maxmemory: argument must be a memory value",
		"maxmemory 9999999999999gb":     "maxmemory: argument must be a memory value",
		"requirepass hunter2 # mine":    "requirepass: wrong number of arguments",
		`requirepass "hunter2`:          "unbalanced quotes",
		"hz fast":                       "hz: argument couldn't be parsed into an integer",
		"tls-protocols 'TLSv1 TLSv1.3'": "tls-protocols: the versions must be consecutive",
		"loadmodule /lib/search.so":     "loadmodule: Cairn cannot load modules",
		"cluster-enabled YES":           "cluster-enabled: Cairn has no cluster mode",
		"slaveof primary.example.com x": "slaveof: Invalid master port",
		"slave-read-only no":            "slave-read-only: a Cairn replica changes only as its primary does",
	} {
		name := file(t, "# first\r\n\r\n"+line)
		if _, err := Load([]string{name}); err == nil || err.Error() != name+" line 3: "+want {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestWithChangesAllOrNothing(t *testing.T) {
	c := load(t, "--hz", "20")
	changed, err := c.With(Setting{"HZ", "30"}, Setting{"http-port", "0"}, Setting{"notify-keyspace-events", "KEA"})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, changed, "hz", "30", "notify-keyspace-events", "AKE")
	if changed.KeyspaceEvents&EventExpired == 0 || changed.KeyspaceEvents&EventKeyMiss != 0 {
		t.Errorf("A stands for %b", changed.KeyspaceEvents)
	}
	for _, bad := range []Setting{{"dir", "/tmp"}, {"http-port", "1"}, {"databases", "16"}, {"hz", "1"}, {"maxmemory", "x"}, {"include", "x"}} {
		if _, err := c.With(Setting{"hz", "40"}, bad); err == nil {
			t.Errorf("%v was accepted", bad)
		}
	}
	expect(t, c, "hz", "20", "notify-keyspace-events", "")
}

func TestSecrets(t *testing.T) {
	if !IsSecret("RequirePass") || !IsSecret("primaryauth") || IsSecret("port") {
		t.Error("wrong directives are secret")
	}
}

func TestRewriteEditsOnlyWhatDiffers(t *testing.T) {
	included := file(t, "timeout 9\nsave 5 5")
	name := file(t, "# mine\ntimeout 1\ninclude "+included+"\nmaxmemory 1gb\nhash-max-ziplist-value 1\nuser old on\n# end")
	c, err := load(t, name, "--port", "7000").With(
		Setting{"timeout", "0"}, Setting{"save", "1 2"}, Setting{"hash-max-listpack-value", "2"}, Setting{"requirepass", "a \"b\"\n"})
	if err != nil {
		t.Fatal(err)
	}
	want := "# mine\ninclude " + included + "\nmaxmemory 1gb\nhash-max-listpack-value 2\nuser new off\n# end\n" +
		"port 7000\nsave \"\"\nsave 1 2\nrequirepass \"a \\\"b\\\"\\n\"\ntimeout 0\n"
	for range 2 {
		if err := c.Rewrite([]string{"user new off"}); err != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile(name); string(got) != want {
			t.Fatalf("got\n%s\nwant\n%s", got, want)
		}
	}
	if info, err := os.Stat(name); err != nil || info.Mode().Perm() != 0o640 {
		t.Errorf("mode: %v, %v", info, err)
	}
}

func TestRewriteSavesWhatDiffersFromTheGivenDefaults(t *testing.T) {
	name := file(t, "# mine")
	c, err := Start{Defaults: "--dir /data --bind *", Args: []string{name, "--bind 127.0.0.1 -::1"}}.Load()
	if err == nil {
		err = c.Rewrite(nil)
	}
	if got, _ := os.ReadFile(name); err != nil || string(got) != "# mine\nbind 127.0.0.1 -::1\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

// Whatever a file says, saving its settings to an empty file and loading that gives the same.
func FuzzLoad(f *testing.F) {
	f.Add(sample)
	f.Add("dir /x\nlogfile 'a b'\nunixsocketperm 770\ntls-protocols TLSv1.3\nnotify-keyspace-events An\nbind \"\"")
	name := file(f, "")
	f.Fuzz(func(t *testing.T, content string) {
		if strings.Contains(strings.ToLower(content), "include") {
			t.Skip("it would read other files")
		}
		c, err := Load([]string{write(t, name, content)})
		if err != nil {
			return
		}
		write(t, name, "")
		if err := c.Rewrite(nil); err != nil {
			t.Fatal(err)
		}
		if got, want := load(t, name).Get("*"), c.Get("*"); !slices.Equal(got, want) {
			t.Errorf("got %q\nwant %q", got, want)
		}
	})
}
