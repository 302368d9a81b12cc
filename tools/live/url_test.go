package live

import (
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func withoutEnvironment(t testing.TB) {
	t.Setenv("REDISCLI_AUTH", "")
	t.Setenv("VALKEYCLI_AUTH", "")
}

func TestURLsAsPeopleWriteThem(t *testing.T) {
	type parsed struct {
		name, address, user, password string
		db                            int
	}
	withoutEnvironment(t)
	for _, c := range []struct {
		text, environment string
		want              parsed
	}{
		{"redis://host", "", parsed{"redis://host", "host:6379", "", "", AllDatabases}},
		{"REDIS://[::1]:7000/", "env", parsed{"redis://[::1]:7000/", "[::1]:7000", "", "env", AllDatabases}},
		{"valkey://:p%40ss@host/3", "env", parsed{"valkey://host/3", "host:6379", "", "p@ss", 3}},
		{"redis://ann:a@b/c#d?e:%zz@host?db=2", "", parsed{"redis://ann@host?db=2", "host:6379", "ann", "a@b/c#d?e:%zz", 2}},
		{"redis://word@host", "", parsed{"redis://host", "host:6379", "", "word", AllDatabases}},
		{"redis://word@host", "env", parsed{"redis://host", "host:6379", "word", "env", AllDatabases}},
		{"rediss://host?tls-key-file-pass=a@b&tls-cert-file=/c+d@e", "", parsed{"rediss://host?tls-cert-file=/c%2Bd%40e", "host:6379", "", "", AllDatabases}},
	} {
		t.Setenv("REDISCLI_AUTH", c.environment)
		s, err := Parse(c.text)
		if err != nil {
			t.Fatalf("%s: %v", c.text, err)
		}
		if got := (parsed{s.Name, s.address, s.user, s.password, s.DB}); got != c.want {
			t.Errorf("%s gives %+v", c.text, got)
		}
	}
}

func TestABadURLIsNotRepeated(t *testing.T) {
	for text, words := range map[string]string{
		"redis://ann:secret":                  "host[:port]",
		"redis://:secret@":                    "host[:port]",
		"redis://:secret@host/one":            "host[:port]",
		"redis://:secret?a=b@host":            "%3F",
		"redis://host?password=a@secret":      "none of db, tls-ca-cert-dir",
		"redis://:secret@host?tls-verify=ca":  "needs rediss://",
		"rediss://:secret@host?tls-verify=ca": "needs tls-ca-cert-file",
		"rediss://:secret@host?tls-verify=no": "full, ca or none",
		"redis+sentinel://:secret@host":       "starts with redis://",
	} {
		_, err := Parse(text)
		if err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error()+Name(text), "secret") {
			t.Errorf("%s is called %s, and gives %v", text, Name(text), err)
		}
	}
}

func TestAnyPasswordComesThroughEscaped(t *testing.T) {
	withoutEnvironment(t)
	rapid.Check(t, func(t *rapid.T) {
		password := string(rapid.SliceOf(rapid.Byte()).Draw(t, "password"))
		s, err := Parse("redis://" + url.UserPassword("ann", password).String() + "@host/1")
		if err != nil || s.password != password || s.Name != "redis://ann@host/1" {
			t.Fatalf("%+v, %v", s, err)
		}
	})
}

func FuzzANameLeadsToTheSameServer(f *testing.F) {
	withoutEnvironment(f)
	f.Add("rediss://ann:p@ss@[::1]:1/2?tls-verify=none&tls-cert-file=a%20b")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse(text)
		if err != nil {
			return
		}
		again, err := Parse(s.Name)
		if err != nil || again.address != s.address || again.DB != s.DB || again.tls.CertFile != s.tls.CertFile {
			t.Fatalf("%q is called %q, which gives %+v, %v", text, s.Name, again, err)
		}
	})
}
