package glob

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, s string
		want       bool
	}{
		{"", "", true}, {"", "a", false}, {"*", "", true}, {"?", "", false},
		{"h?llo", "hello", true}, {"h*llo", "hllo", true}, {"h*llo", "hellol", false},
		{"h[ae]llo", "hallo", true}, {"h[^e]llo", "hello", false}, {"h[a-c]llo", "hbllo", true},
		{"[z-a]", "m", true}, {"[]", "a", false}, {"[^]", "a", true}, {"[ab", "b", true}, {"[", "[", false},
		{`\*`, "*", true}, {`\*`, "a", false}, {`a\`, `a\`, true}, {`[\]]`, "]", true},
		{"[a-]", "^", true}, {"[a-]", "-", false}, {"A", "a", false}, {"a**", "a", true},
		// A matcher that retried every star would not finish this one.
		{strings.Repeat("a*", 200) + "b", strings.Repeat("a", 1000), false},
	} {
		if got := Match([]byte(c.pattern), []byte(c.s)); got != c.want {
			t.Errorf("Match(%q, %q) = %v", c.pattern, c.s, got)
		}
	}
}

func TestMatchFold(t *testing.T) {
	if !MatchFold([]byte("MAX[L-N]*y"), []byte("maxmemorY")) || MatchFold([]byte("@"), []byte("`")) {
		t.Error("case must be ignored for letters, and only for them")
	}
}

func TestAgreesWithRegexp(t *testing.T) {
	translate := strings.NewReplacer("*", ".*", "?", ".")
	terms := rapid.SliceOf(rapid.SampledFrom([]string{"a", "b", "c", "*", "?", "[ab]", "[^a]", "[b-c]"}))
	rapid.Check(t, func(t *rapid.T) {
		pattern := strings.Join(terms.Draw(t, "terms"), "")
		s := rapid.StringMatching("[abc]{0,8}").Draw(t, "s")
		want := regexp.MustCompile("^" + translate.Replace(pattern) + "$").MatchString(s)
		if got := Match([]byte(pattern), []byte(s)); got != want {
			t.Fatalf("Match(%q, %q) = %v", pattern, s, got)
		}
	})
}
