package script

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/resp"
)

// listHost answers every command with ten short strings.
type listHost struct{ roomyHost }

var tenStrings = fmt.Appendf(nil, "*10\r\n%s", strings.Repeat("$12\r\nmember:12345\r\n", 10))

func (*listHost) Call([][]byte, bool) ([]byte, error) { return tenStrings, nil }

func BenchmarkLanguage(b *testing.B) {
	const document = `{"user":1234567,"token":"abcdefghijklmnopqrstuvwxyz","role":"member","tags":["a","bc","def"],"seen":1712345678}`
	for _, each := range []struct{ name, source string }{
		{"arithmetic", "local x = 0 for i = 1, 1000 do x = x + i * 2 end return x"},
		{"calls", "local function f(n) if n < 2 then return n end return f(n-1) + f(n-2) end return f(12)"},
		{"tables", "local t = {} for i = 1, 200 do t[#t+1] = i end local x = 0 for i, v in ipairs(t) do x = x + t[i] end return x"},
		{"reply", "return #redis.call('LRANGE', 'k', 0, 9)"},
		{"json", "return cjson.decode(ARGV[1]).role"},
		{"words", "local n = 0 for word in ARGV[1]:gmatch('%w+') do n = n + #word:sub(2) end return n"},
		{"records", "local x = 0 for i = 1, 200 do local r = {id = i, name = 'a', score = 1.5} r.id = r.id + 1 r.seen = true x = x + r.id end return x"},
		{"dictionary", "local t, x = {}, 0 for i = 1, 1000 do t['user:' .. i] = i end for k in pairs(t) do x = x + t[k] end return x"},
		{"encode", "return cjson.encode({id = 1, class = 'Mailer', args = {1, 2, 3}, retry = true, jid = ARGV[1]})"},
		{"sort", "local t = {} for i = 1, 500 do t[i] = i * 7919 % 1009 end table.sort(t)"},
		{"order", "local t = {} for i = 1, 500 do t[i] = i * 7919 % 1009 end table.sort(t, function(a, b) return a > b end)"},
		{"math", "local x = 0 for i = 1, 200 do x = x + math.exp(-i / 50) * math.log(i) + 1.5 ^ (i / 10) end return x"},
		{"queue", "local q, head = {}, 1 for i = 1, 5000 do q[i] = i if i % 4 > 0 and next(q) then q[head] = nil head = head + 1 end end return head"},
		{"reverse", "local t, x = {}, 0 for i = 5000, 1, -1 do t[i] = i end for i = 1, #t do x = x + t[i] end return x"},
		{"keeping", "local t = {} for i = 1, 2e5 do t[i] = {i, 'v' .. i} end return #t"},
	} {
		b.Run(each.name, func(b *testing.B) {
			program, err := NewCache("8.8.0").Load([]byte(each.source), true, roomy)
			if err != nil {
				b.Fatal(err)
			}
			host := &listHost{roomyHost{fakeHost{unlimited}}}
			words := [][]byte{[]byte(document)}
			out := new(resp.Writer)
			b.ReportAllocs()
			for b.Loop() {
				out.Rewind(0)
				if failure := program.Run(host, words, 0, out); failure != nil {
					b.Fatal(failure)
				}
			}
		})
	}
}
