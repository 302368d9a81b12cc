package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func parse(t *testing.T, directives ...string) *Config {
	t.Helper()
	c, err := Parse([]string{"port 0", "save 1 1"}, directives)
	if err != nil {
		t.Fatalf("%q: %v", directives, err)
	}
	return c
}

func TestEverySpellingMeansTheSame(t *testing.T) {
	for _, directives := range [][]string{
		{"timeout 5", `requirepass "a b"`, "save 60 1", "save 5 2"},
		{"\n# a comment\n\ttimeout 5\r\nrequirepass 'a b'\nsave 60 1 5 2\n"},
		{"timeout 5\nrequirepass 'a b'", "", "# a comment", "save=60 1 5 2"},
		{"TIMEOUT", "5", "requirepass", "a b", "save", "60 1 5 2"},
		{"save", "60", "1", "5", "2", "timeout=5", "requirepass=a b"},
		{"--save", "60", "1", "5", "2", "--timeout=5", `--requirepass "a b"`},
		{"--timeout", "9", "--save", "60 1 5 2", "timeout 5", "--requirepass", "a b"},
	} {
		expect(t, parse(t, directives...), "port", "0", "timeout", "5", "requirepass", "a b", "save", "60 1 5 2")
	}
}

func TestAValueIsTakenAsItIs(t *testing.T) {
	for _, value := range []string{"port", "--port", `"`, "a=b", "# c", "x.conf", ""} {
		expect(t, parse(t, "requirepass", value, "port 1"), "requirepass", value, "port", "1")
	}
	expect(t, parse(t, "--save", "--port", "1"), "save", "", "port", "1")
	expect(t, parse(t, "save", "", "port", "1"), "save", "", "port", "1")
	if users := parse(t, "user", "ann", "on", "nopass", "port 1").Users; len(users) != 1 || len(users[0]) != 3 {
		t.Errorf("the users are %q", users)
	}
}

func TestAFirstStringMayNameTheFile(t *testing.T) {
	name := filepath.Join(t.TempDir(), "my redis.conf")
	if err := os.WriteFile(name, []byte("timeout 5\nport 1\nsave 60 1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	expect(t, parse(t, name, "port 2"), "timeout", "5", "port", "2", "save", "60 1")
	expect(t, parse(t, `include "`+name+`"`), "timeout", "5")
}

func TestAMistakeNamesItsDirective(t *testing.T) {
	for want, directives := range map[string][]string{
		`unknown directive "maxmemroy"`:      {"timeout", "5", "maxmemroy", "1gb"},
		"timeout: wrong number of arguments": {"timeout"},
		"dir: wrong number of arguments":     {"dir /a b"},
		"unbalanced quotes":                  {`requirepass "x`},
	} {
		if _, err := Parse(nil, directives); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", directives, err)
		}
	}
}
