package script

import (
	"fmt"
	"strings"
	"testing"
)

// A long source is parsed in pieces. Each case puts its first line where the first cut is sought.
func TestALongSourceMeansTheSame(t *testing.T) {
	filler := strings.Repeat("x = x + 1\n", 1600)
	long := "--" + strings.Repeat("-", 1000) + "\n"
	for _, each := range []struct{ tail, want string }{
		{long + "local function f() return x end\nx = x + 1\nreturn f()", ":1601\r\n"},
		{"x = nil " + long + "or 5\nreturn x", ":5\r\n"},
		{"return " + long + "x", ":1600\r\n"},
		{"x = " + long + "x + 1\nreturn x", ":1601\r\n"},
		{"if x == 0 then " + long + "x = 1\nend\nreturn x", ":1600\r\n"},
		{"--[[" + long + "x = 1\n]]\nreturn x", ":1600\r\n"},
		{"local s = [[" + long + "x = 1\n]]\nreturn x", ":1600\r\n"},
		{"return 1 " + long + "x = 1", "user_script:1603: unexpected symbol near 'x'"},
		{long + "x = 1\n" + filler + "error('here')", "user_script:3204: here"},
		{long + "x = 1\r\n" + filler + "x = = 1", "user_script:3204: unexpected symbol near '='"},
		{"x = 1\r" + long + "x = 1\n" + filler + "error('here')", "user_script:3205: here"},
		{long + "x = 1\n" + filler + "if x then", "user_script:3204: unexpected symbol near '<eof>'"},
		{long + "x = 1\n" + filler + "break", "user_script:3204: no loop to break"},
	} {
		got := eval(NewCache("8.8.0"), unlimited, "local x = 0\n"+filler+each.tail)
		if !strings.Contains(got, each.want) {
			t.Errorf("%.30q ... %q: got %q, want %q", each.tail, each.tail[len(each.tail)-12:], got, each.want)
		}
	}
}

func BenchmarkCompile(b *testing.B) {
	source := longSource(0, "if ARGV[1] == 'a$' then redis.call('SET', KEYS[1], x .. ':$') end\n")
	b.SetBytes(int64(len(source)))
	for n := 0; b.Loop(); n++ {
		if _, err := NewCache("8.8.0").Load(fmt.Appendf(source, "return %d", n), true, roomy); err != nil {
			b.Fatal(err)
		}
	}
}
