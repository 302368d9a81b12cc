package admin

import (
	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
)

// sampleReply gives the values that Redis does, as client libraries' tests expect them.
func sampleReply(c *engine.ServerCall, args [][]byte) error {
	w := c.Out
	switch kind := spec.Word(args[0]); kind {
	case "STRING":
		w.BulkString("Hello World")
	case "INTEGER":
		w.Int(12345)
	case "DOUBLE":
		w.Double(3.141)
	case "BIGNUM":
		w.Numeral('(', []byte("1234567999999999999999999999999999999"))
	case "NULL":
		w.Null()
	case "TRUE", "FALSE":
		w.Bool(kind == "TRUE")
	case "VERBATIM":
		w.Verbatim("txt", []byte("This is a verbatim\nstring"))
	case "ARRAY", "SET", "MAP":
		map[string]func(int){"ARRAY": w.Array, "SET": w.Set, "MAP": w.Map}[kind](3)
		for i := range 3 {
			w.Count(i)
			if kind == "MAP" {
				w.Bool(i == 1)
			}
		}
	case "ATTRIB":
		if w.RESP3 {
			w.Buf = append(w.Buf, "|1\r\n"...)
			w.BulkString("key-popularity")
			w.Array(2)
			w.IntField("key:123", 90)
		}
		w.BulkString("Some real reply following the attribute")
	case "PUSH":
		if !w.RESP3 {
			return spec.Error("ERR RESP2 is not supported by this command")
		}
		w.BulkString("Some real reply following the push reply")
		push := c.Client().Outbox()
		push.Push(2)
		push.IntField("server-cpu-usage", 42)
	default:
		return spec.Error("ERR Wrong protocol type name. Please use one of the following: " +
			"string|integer|double|bignum|null|array|set|map|attrib|push|verbatim|true|false")
	}
	return nil
}
