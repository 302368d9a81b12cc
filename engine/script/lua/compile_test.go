package lua

import (
	"errors"
	"regexp"
	"testing"
)

var placed = regexp.MustCompile(`^fuzz:[1-9]\d*: `)

// A source compiles, into no more code than is allowed for, or else the error has a line.
func FuzzCompile(f *testing.F) {
	f.Add("local a, b = ... for k, v in pairs{1, x = 2; [3] = f()} do a.b[k], a = -v ^ 2 .. #k, not a end return a:m'x'")
	f.Add("function a.b:c(d, ...) repeat local e until e while d do break end if d then elseif arg then else end end")
	f.Add("--[==[ c ]==] for i = 0x1p4, .5e-3 do x = [=[\r\n]]]=] .. '\\65\\\n\\'' end -- d")
	f.Add("local function f() return (f or nil) and function() return f >= 1, -0 end; end")
	f.Fuzz(func(t *testing.T, source string) {
		compiled, err := Compile(source, "=fuzz")
		if err != nil {
			if _, ok := errors.AsType[SyntaxError](err); !ok || !placed.MatchString(err.Error()) {
				t.Errorf("got %v", err)
			}
		} else if size := Measure(compiled).Bytes; size > int64(CodeBytesPerByte*(len(source)+8)) {
			t.Errorf("%d bytes of code", size)
		}
	})
}
