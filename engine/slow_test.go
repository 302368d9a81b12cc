package engine_test

import (
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/command/commandtest"
)

// Each command here takes several times the threshold on any machine. A slower machine only makes it slower.
func TestSlowlogHasEachSlowRunOfACommandThatIsUsuallyBrief(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("x", 40<<20)
	for name, test := range map[string]struct {
		cheap string
		slow  [][]string
	}{
		"a large value":    {"ZPOPMIN none", [][]string{{"ZPOPMIN", "z", "60000"}}},
		"in a transaction": {"ZPOPMIN none", [][]string{{"MULTI"}, {"ZPOPMIN", "z", "60000"}, {"EXEC"}}},
		"in a script":      {"ZPOPMIN none", [][]string{{"EVAL", "redis.call('ZPOPMIN', 'z', 60000)", "0"}}},
		"a large argument": {"SET k v", [][]string{{"SET", "k", large, "EX", "100"}}},
		"a long reply":     {"ZRANGE none 0 -1", [][]string{{"ZRANGE", "z", "0", "-1", "WITHSCORES"}}},
		"a large element":  {"HGET none f", [][]string{{"HSET", "h", "f", large}, {"EVAL", "redis.call('HGET', 'h', 'f')", "0"}}},
		"a large count":    {"SRANDMEMBER none", [][]string{{"SRANDMEMBER", "small", "-400000"}}},
		"a draft":          {"ZUNIONSTORE to 1 none", [][]string{{"ZUNIONSTORE", "to", "2", "z", "small"}}},
	} {
		t.Run(name, func(t *testing.T) {
			n := commandtest.Start(t, "--slowlog-log-slower-than", "1000", "--latency-monitor-threshold", "1")
			n.Run("SADD small a b")
			n.Do("EVAL", "for i = 1, 130000 do redis.call('ZADD', 'z', i + 0.37, i) end", "0")
			for range 4200 {
				n.Run(test.cheap)
			}
			n.Run("SLOWLOG RESET")
			n.Run("LATENCY RESET")
			for range 2 {
				for _, args := range test.slow {
					n.Do(args...)
				}
			}
			command := strings.Fields(test.cheap)[0]
			logged := 0
			for _, entry := range n.Run("SLOWLOG GET").Items {
				if string(entry.Items[3].Items[0].Text) == command {
					logged++
				}
			}
			if spikes := commandtest.Text(n.Run("LATENCY LATEST")); logged != 2 || !strings.Contains(spikes, "command") {
				t.Errorf("SLOWLOG has %d of 2, and LATENCY has %s", logged, spikes)
			}
		})
	}
}
