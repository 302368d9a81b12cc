package reference

import (
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/test/replies"
)

func TestClusterCommandsAnswerAsInAStandaloneRedis(t *testing.T) {
	redis := harness.StartRedis(t).Client()
	cairn := harness.StartCairn(t).Client()
	names := []string{"readonly", "readwrite", "asking", "cluster|unheard-of"}
	for name := range redis.Commands() {
		if strings.HasPrefix(name, "cluster") {
			names = append(names, name)
		}
	}
	for _, name := range names {
		for arguments := range 5 {
			args := append(strings.Split(name, "|"), slices.Repeat([]string{"1"}, arguments)...)
			for _, call := range [][]string{args, append([]string{"EVAL", "return redis.pcall(unpack(ARGV))", "0"}, args...)} {
				cairn.Expect(replies.Format(redis.Do(call...)), call...)
			}
		}
	}
}
