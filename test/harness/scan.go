package harness

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/test/replies"
)

// ScanAll follows the cursor of a SCAN, HSCAN, SSCAN or ZSCAN to its end. It returns
// the last reply, holding all that was found, sorted and without repeats, or the first error.
func (c *Client) ScanAll(args ...string) resp.Reply {
	c.t.Helper()
	args = slices.Clone(args)
	cursorAt, width := 2, 1
	switch name := strings.ToUpper(args[0]); {
	case name == "SCAN":
		cursorAt = 1
	case name != "SSCAN" && !slices.ContainsFunc(args[min(3, len(args)):], isNoValues):
		width = 2
	}
	found := map[string][]resp.Reply{}
	for {
		reply := c.Do(args...)
		if len(reply.Items) != 2 {
			return reply
		}
		for element := range slices.Chunk(reply.Items[1].Items, width) {
			found[string(element[0].Text)] = element
		}
		args[cursorAt] = string(reply.Items[0].Text)
		if args[cursorAt] == "0" {
			all := resp.Reply{Type: reply.Items[1].Type}
			for _, element := range found {
				all.Items = append(all.Items, element...)
			}
			reply.Items[1] = replies.Sorted(all, width)
			return reply
		}
	}
}

func isNoValues(arg string) bool { return strings.EqualFold(arg, "NOVALUES") }
