package jsonl

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
	"testing"
	"unicode"

	utf16 "golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/cairn/cairn/rdb"
)

func TestAnyBytesRoundTripAsPrintableJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.OneOf(rapid.SliceOf(rapid.Byte()), rapid.Map(rapid.String(), func(s string) []byte { return []byte(s) })).Draw(t, "bytes")
		text := AppendText(nil, want)
		var got Text
		if err := json.Unmarshal(text, &got); err != nil || !bytes.Equal(got, want) || bytes.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Fatalf("%q came back as %q: %v", text, got, err)
		}
	})
}

// rewrite reads lines, and writes them again.
func rewrite(lines string) (string, error) {
	var out strings.Builder
	var facts rdb.Facts
	var d rdb.Decoder
	w := NewWriter(&out)
	err := Read(strings.NewReader(lines), &facts, func(k *rdb.Key, payload []byte) error {
		if err := d.OpenPayload(payload); err != nil {
			return err
		}
		return cmp.Or(w.Key(k, "e", &d), d.ClosePayload())
	})
	for _, library := range facts.Libraries {
		err = cmp.Or(err, w.Library(library))
	}
	err = cmp.Or(err, w.Flush())
	return out.String(), err
}

const sample = `{"db":0,"key":"","type":"string","encoding":"e","idle":5,"value":"é\n\"","elements":4,"size":5}
{"db":2,"key":{"base64":"/w=="},"type":"list","encoding":"e","deadline":4102444800000,"frequency":0,"value":["a","1"],"elements":2,"size":5}
{"db":0,"key":"z","type":"zset","encoding":"e","value":[["a","-inf"],["b",-0.0],["c",0.1]],"elements":3,"size":31}
{"db":0,"key":"h","type":"hash","encoding":"e","value":[["a","1",4102444800000],["b","2"]],"elements":2,"size":19}
{"db":0,"key":"s","type":"stream","encoding":"e","value":[["1-1","f","v"]],"stream":{"last_id":"2-0","first_id":"1-1","max_deleted_id":"2-0","entries_added":2,` +
	`"groups":[{"name":"g","last_id":"2-0","entries_read":2,"consumers":[{"name":"c","seen":7,"active":-1}],` +
	`"pending":[{"id":"1-1","consumer":"c","delivered":7,"deliveries":1},{"id":"2-0","consumer":null,"delivered":0,"deliveries":3}],"released":["2-0"]}],` +
	`"idempotence":{"duration":9,"max_size":8,"producers":[{"name":"p","messages":[{"name":"m","id":"1-1"}]}],"added":1,"duplicates":0}},"elements":1,"size":178}
{"type":"function","value":"#!lua"}
`

func TestLinesRoundTripHoweverTheyWereSaved(t *testing.T) {
	wide, err := utf16.UTF16(utf16.LittleEndian, utf16.UseBOM).NewEncoder().String(sample)
	if err != nil {
		t.Fatal(err)
	}
	for _, saved := range []string{sample, "\ufeff" + sample, wide, strings.TrimSpace(sample), "\n" + strings.ReplaceAll(sample, "\n", " \r\n\r\n")} {
		if got, err := rewrite(saved); err != nil || got != sample || !Is([]byte(saved)[:21]) {
			t.Errorf("%.20q: %v\n%s", saved, err, got)
		}
	}
}

func TestBadLinesAreNamed(t *testing.T) {
	for line, want := range map[string]string{
		`{`:                             "one whole JSON object",
		`{"key":"k","type":"string"}`:   `"value" is missing`,
		`{"type":"string","value":"v"}`: `"key" is missing`,
		`{"key":"k","type":"string","value":"v"} {}`:                                                       "a line of its own",
		`{"key":"k","type":"string","value":"v","ttl":5}`:                                                  `unknown field "ttl"`,
		`{"key":"k","type":"string","value":"v","deadline":1800000000}`:                                    "milliseconds",
		`{"key":"k","type":"string","value":5}`:                                                            "neither a string",
		`{"key":"k","type":"string","value":null}`:                                                         "neither a string",
		`{"key":"k","type":"string","value":{"base64":"*"}}`:                                               "base64",
		"{\"key\":\"\xe9\",\"type\":\"string\",\"value\":\"v\"}":                                           "not UTF-8",
		`{"key":"k","db":-1,"type":"string","value":"v"}`:                                                  "-1",
		`{"key":"k","type":"tree","value":"v"}`:                                                            `"tree"`,
		`{"key":"k","type":"list","value":[]}`:                                                             "empty list",
		`{"key":"k","type":"list","value":[null]}`:                                                         "neither a string",
		`{"key":"k","type":"hash","value":{"f":"v"}}`:                                                      "not an array",
		`{"key":"k","type":"hash","value":[["f"]]}`:                                                        "[field, value]",
		`{"key":"k","type":"hash","value":[["f","v",1800000000]]}`:                                         "milliseconds",
		`{"key":"k","type":"zset","value":[["m","nan"]]}`:                                                  "not a number",
		`{"key":"k","type":"stream","value":[["2-0","f","v"],["1-0","f","v"]],"stream":{"last_id":"2-0"}}`: "out of order",
	} {
		if _, err := rewrite("\n" + line); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "line 2: ") {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for line := range strings.Lines(sample) {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, lines string) {
		once, err := rewrite(lines)
		if err != nil {
			return
		}
		if _, err := rewrite(once); err != nil {
			t.Fatalf("%s cannot be read: %v", once, err)
		}
	})
}
