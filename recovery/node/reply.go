package node

import (
	"strconv"
	"strings"

	"github.com/cairn/cairn/engine/resp"
)

// Error is an error reply, such as "WRONGTYPE Operation against a key holding the wrong kind of value".
type Error string

// Error is the whole reply.
func (e Error) Error() string { return string(e) }

// Code is the reply's first word, such as "WRONGTYPE".
func (e Error) Code() string {
	code, _, _ := strings.Cut(string(e), " ")
	return code
}

// Reply is the answer to a command: a string, a number, nil, or an array of replies.
type Reply struct{ parsed resp.Reply }

// IsNil reports whether the reply is nil, as that to GET of a missing key is.
func (r Reply) IsNil() bool { return r.parsed.Null }

// Text is a string as it is, or a number in digits. It is empty for nil and for an array.
func (r Reply) Text() string { return string(r.parsed.Text) }

// Bytes is Text without a copy. The caller may keep it.
func (r Reply) Bytes() []byte { return r.parsed.Text }

// Int is an integer, or a string that spells one.
func (r Reply) Int() (int64, error) { return strconv.ParseInt(r.String(), 10, 64) }

// Float is a number, or a string that spells one, as a score does.
func (r Reply) Float() (float64, error) { return strconv.ParseFloat(r.String(), 64) }

// Items are the elements of an array, and nil for any other reply. A map's keys and values come in turn.
func (r Reply) Items() []Reply { return eachItem(r, func(item Reply) Reply { return item }) }

// Strings is the Text of each of the Items.
func (r Reply) Strings() []string { return eachItem(r, Reply.Text) }

func eachItem[T Reply | string](r Reply, convert func(Reply) T) []T {
	if r.parsed.Items == nil {
		return nil
	}
	items := make([]T, len(r.parsed.Items))
	for i, item := range r.parsed.Items {
		items[i] = convert(Reply{item})
	}
	return items
}

// Err returns an [Error] if the reply is one, which an item of EXEC's reply can be.
func (r Reply) Err() error {
	if r.parsed.IsError() {
		return Error(r.parsed.Text)
	}
	return nil
}

// String shows the reply to a person: nil as "(nil)", and an array in brackets.
func (r Reply) String() string { return r.parsed.String() }
