package harness

import (
	"slices"
	"strconv"
	"strings"
)

// FarDeadline is in the year 2100, in Unix milliseconds.
const FarDeadline = "4102444800123"

// numbered returns n times the words, with each # replaced by the number.
func numbered(n int, words ...string) (args []string) {
	for i := range n {
		for _, word := range words {
			args = append(args, strings.ReplaceAll(word, "#", strconv.Itoa(i)))
		}
	}
	return args
}

// FillVariety writes keys of the five types in every encoding, with awkward bytes, using only what the peer has.
func (c *Client) FillVariety(p Peer) {
	c.t.Helper()
	long := strings.Repeat("long ", 20)
	integers := []string{"0", "127", "-4096", "4096", "-32769", "8388608", "-2147483649", "9223372036854775807", "-9223372036854775808"}
	odd := []string{"", "007", "-0", "1.0", "\x00\xff\r\n", "=1+1", "\x1b[2J", "héllo \u202e"}
	commands := [][]string{
		{"SET", "", "empty name"}, {"SET", "empty", ""}, {"SET", "\xac\xed\x00\x05", "\xff\xfe"}, {"SET", "embedded", "text"},
		{"SET", "int", "-12345"}, {"SET", "int:64", "9223372036854775807"}, {"SET", "raw", long}, {"SETRANGE", "huge", "3500000", "\xffend"},
		{"SET", "volatile", "v"}, {"PEXPIREAT", "volatile", FarDeadline},
		slices.Concat([]string{"RPUSH", "list:small"}, integers, odd),
		slices.Concat([]string{"RPUSH", "list:big"}, numbered(3000, "element #", "#"), []string{strings.Repeat("x", 70000)}),
		slices.Concat([]string{"SADD", "set:ints"}, integers),
		slices.Concat([]string{"SADD", "set:small"}, odd, integers),
		slices.Concat([]string{"SADD", "set:big"}, numbered(2000, "member #")),
		slices.Concat([]string{"SADD", "set:big-ints"}, numbered(600, "#")),
		{"ZADD", "zset:small", "-inf", "a", "0.1", "b", "1e100", "c", "7", "10", "7", "9", "inf", "\xff"},
		slices.Concat([]string{"ZADD", "zset:big", "inf", long}, numbered(2000, "#.25", "member #")),
		slices.Concat([]string{"HSET", "hash:small"}, odd, integers[1:]),
		slices.Concat([]string{"HSET", "hash:big"}, numbered(2000, "field #", "#")),
		{"HSET", "hash:long", "f", long}, {"PEXPIREAT", "hash:long", FarDeadline},
	}
	if p != Redis62 && p != Redis72 {
		commands = append(commands,
			[]string{"HSET", "timed:small", "a", "1", "b", "2", "c", "3"},
			[]string{"HPEXPIREAT", "timed:small", FarDeadline, "FIELDS", "1", "b"},
			[]string{"HPEXPIREAT", "timed:small", "4000000000000", "FIELDS", "1", "c"},
			slices.Concat([]string{"HSET", "timed:big"}, numbered(600, "f#", "#")),
			slices.Concat([]string{"HPEXPIREAT", "timed:big", FarDeadline, "FIELDS", "200"}, numbered(200, "f#")))
	}
	for _, command := range append(commands, []string{"SELECT", "5"}, []string{"SET", "elsewhere", "v"}, []string{"SELECT", "0"}) {
		c.Must(command...)
	}
}

// FillStreams writes streams with deletions, groups and pending entries, using only what the peer has.
func (c *Client) FillStreams(p Peer) {
	c.t.Helper()
	for i := range 250 {
		c.Must(slices.Concat([]string{"XADD", "stream", strconv.Itoa(1+i/3) + "-" + strconv.Itoa(i%3)}, numbered(1+i%2, "field #", "\xff#"))...)
	}
	commands := []string{
		"XGROUP CREATE stream busy 0", "XGROUP CREATE stream idle $", "XGROUP CREATECONSUMER stream idle nobody",
		"XREADGROUP GROUP busy ann COUNT 5 STREAMS stream >", "XREADGROUP GROUP busy bob COUNT 5 STREAMS stream >",
		"XACK stream busy 2-0", "XDEL stream 3-0 40-1", "XTRIM stream MINID 1-2",
		"XGROUP CREATE stream:new g $ MKSTREAM", "XADD stream:drained MAXLEN 0 5-5 f v",
	}
	if p == Redis88 {
		commands = append(commands, "XNACK stream busy FAIL IDS 2 3-2 2-1",
			"XADD stream:once IDMP producer message * f v", "XCFGSET stream:once IDMP-DURATION 86400", "XADD stream:once IDMP producer message * f v")
	}
	for _, command := range commands {
		c.Must(strings.Fields(command)...)
	}
}
