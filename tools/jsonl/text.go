// Package jsonl is the JSON Lines form of keys, which loses nothing of them.
//
//	{"db":0,"key":"k","type":"hash","encoding":"listpack","deadline":1700000000000,"value":[["f","v"]],"elements":1,"size":5}
//
// Bytes that are not UTF-8 stand as {"base64":"..."} in place of a string.
package jsonl

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/cairn/cairn/engine/number"
)

const (
	openBase64  = `{"base64":"`
	closeBase64 = `"}`
)

// Text is any bytes, as JSON.
type Text []byte

// plain marks the bytes that stand for themselves in a JSON string.
var plain = func() (table [256]bool) {
	for c := ' '; c <= '~'; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

// AppendText appends b as JSON that holds no control code and no invisible character.
func AppendText(dst, b []byte) []byte {
	start := len(dst)
	dst = append(dst, '"')
	for rest := b; ; {
		n := 0
		for n < len(rest) && plain[rest[n]] {
			n++
		}
		dst = append(dst, rest[:n]...)
		if n == len(rest) {
			return append(dst, '"')
		}
		r, size := utf8.DecodeRune(rest[n:])
		if r == utf8.RuneError && size == 1 {
			dst = base64.StdEncoding.AppendEncode(append(dst[:start], openBase64...), b)
			return append(dst, closeBase64...)
		}
		dst = appendRune(dst, r)
		rest = rest[n+size:]
	}
}

func appendRune(dst []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	switch {
	case r == '"' || r == '\\':
		return append(dst, '\\', byte(r))
	case r == '\n':
		return append(dst, '\\', 'n')
	case unicode.IsPrint(r):
		return utf8.AppendRune(dst, r)
	}
	for _, unit := range utf16.AppendRune(make([]uint16, 0, 2), r) {
		dst = append(dst, '\\', 'u', hex[unit>>12], hex[unit>>8&15], hex[unit>>4&15], hex[unit&15])
	}
	return dst
}

// MarshalJSON implements json.Marshaler.
func (t Text) MarshalJSON() ([]byte, error) { return AppendText(nil, t), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		var s string
		err := json.Unmarshal(data, &s)
		*t = append(Text{}, s...)
		return err
	case '{':
		var binary struct{ Base64 []byte }
		if err := json.Unmarshal(data, &binary); err != nil || binary.Base64 != nil {
			*t = binary.Base64
			return err
		}
	}
	return fmt.Errorf(`%.40s is neither a string nor {"base64":"..."}`, AppendText(nil, data))
}

// appendScore writes what JSON has no number for as a string.
func appendScore(dst []byte, score float64) []byte {
	if math.IsInf(score, 0) {
		return append(number.AppendFloat(append(dst, '"'), score), '"')
	}
	if score == 0 && math.Signbit(score) {
		return append(dst, "-0.0"...)
	}
	return number.AppendFloat(dst, score)
}

func parseScore(data []byte) (float64, error) {
	if text, err := strconv.Unquote(string(data)); err == nil {
		data = []byte(text)
	}
	if score, ok := number.ParseFloat(data); ok {
		return score, nil
	}
	return 0, errors.New("a score is not a number")
}
