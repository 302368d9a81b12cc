package resp

import (
	"bufio"
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// parseAll feeds input in pieces of step bytes and describes each request, then any error.
func parseAll(p Parser, input []byte, step int) (seen []string) {
	for start, end := 0, 0; end < len(input); {
		end = min(end+step, len(input))
		for {
			args, size, err := p.Next(input[start:end], nil)
			if err != nil {
				return append(seen, err.Error())
			}
			if size == 0 {
				break
			}
			start += size
			if len(args) > 0 {
				seen = append(seen, fmt.Sprintf("%q", args))
			}
		}
	}
	return seen
}

func TestParser(t *testing.T) {
	long := strings.Repeat("x", 123)
	for input, want := range map[string]string{
		"*2\r\n$3\r\nGET\r\n$0\r\n\r\nPING\r\n": `["GET" ""] ["PING"]`,
		"*1\r\n$123\r\n" + long + "\r\n":        `["` + long + `"]`,
		"*0\r\n*-5\r\n\r\n  \nPING\n":           `["PING"]`,
		`SET a"b c" "\x41\n\q" 'it\'s'` + "\n":  `["SET" "ab c" "A\nq" "it's"]`,
		"*1\r\n$500\r\nshort":                   "",
		"SET \"a\"b\r\n":                        "ERR Protocol error: unbalanced quotes in request",
		"SET 'a\r\n":                            "ERR Protocol error: unbalanced quotes in request",
		"*1\r\n$9223372036854775807\r\n":        "ERR Protocol error: invalid bulk length",
		"*1\r\n$-2\r\n":                         "ERR Protocol error: invalid bulk length",
		"*1\r\n$01\r\n":                         "ERR Protocol error: invalid bulk length",
		"*2147483648\r\n":                       "ERR Protocol error: invalid multibulk length",
		"PING\r\n*1\r\n:1\r\n":                  `["PING"] ERR Protocol error: expected '$', got ':'`,
		strings.Repeat("x", maxLine+1):          "ERR Protocol error: too big inline request",
		"*" + strings.Repeat("1", maxLine):      "ERR Protocol error: too big mbulk count string",
	} {
		for _, step := range []int{1, 3, len(input)} {
			if got := strings.Join(parseAll(Parser{MaxBulk: 1000}, []byte(input), step), " "); got != want {
				t.Errorf("%.60q in steps of %d: got %s, want %s", input, step, got, want)
			}
		}
	}
}

func FuzzParser(f *testing.F) {
	f.Add([]byte("*2\r\n$3\r\nGET\r\n$1\r\nk\r\nSET \"a\\x00\" 'b'\r\n"), uint8(2))
	f.Fuzz(func(t *testing.T, input []byte, step uint8) {
		input = input[:min(len(input), maxLine)]
		p := Parser{MaxBulk: 1 << 20}
		whole := parseAll(p, input, len(input))
		pieces := parseAll(p, input, int(step)+1)
		if !slices.Equal(whole, pieces) {
			t.Fatalf("whole: %q\nin pieces: %q", whole, pieces)
		}
		if words, ok := SplitLine(AppendQuoted(nil, input)); !ok || len(words) != 1 || !bytes.Equal(words[0], input) {
			t.Fatalf("quoting %q gave back %q", input, words)
		}
	})
}

func FuzzReadReply(f *testing.F) {
	f.Add([]byte("%1\r\n$1\r\na\r\n*2\r\n:1\r\n_\r\n"))
	f.Fuzz(func(t *testing.T, input []byte) {
		if reply, err := ReadReply(bufio.NewReader(bytes.NewReader(input))); err == nil && len(reply.Text) > len(input) {
			t.Fatalf("%q gave %d bytes", input, len(reply.Text))
		}
	})
}

func TestWriterSpeaksBothProtocols(t *testing.T) {
	for resp3, want := range map[bool]string{
		false: "*4\r\n$1\r\na\r\n$3\r\n1.5\r\n$2\r\n12\r\n$-1\r\n:1\r\n-ERR a b\r\n",
		true:  "%2\r\n$1\r\na\r\n,1.5\r\n$2\r\n12\r\n_\r\n#t\r\n-ERR a b\r\n",
	} {
		w := Writer{RESP3: resp3}
		start := w.Mark()
		w.BulkString("a")
		w.Double(1.5)
		w.BulkInt(12)
		w.Null()
		w.InsertMap(start, 2)
		w.Bool(true)
		w.Error("ERR a\nb")
		if string(w.Buf) != want {
			t.Errorf("got %q, want %q", w.Buf, want)
		}
		reply, err := ReadReply(bufio.NewReader(bytes.NewReader(w.Buf)))
		if err != nil || reply.String() != "[a 1.5 12 (nil)]" {
			t.Errorf("read back %v, %v", reply, err)
		}
	}
}
