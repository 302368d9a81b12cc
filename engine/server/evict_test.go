package server

import (
	"strings"
	"testing"
)

func TestTheLargestClientGoesAtMaxmemoryClients(t *testing.T) {
	large := strings.Repeat("x", 50_000)
	repeated := func(command string) string {
		var lines strings.Builder
		for i := range 40 {
			lines.WriteString(command + " " + large + strings.Repeat("y", i) + "z\n")
		}
		return lines.String()
	}
	for name, input := range map[string]string{
		"input":         "*1\r\n$9000000\r\n" + strings.Repeat(large, 40),
		"blocked input": "BLPOP never 0\n" + repeated("ECHO"),
		"output":        strings.Repeat("GET large\n", 200),
		"transaction":   "MULTI\n" + repeated("GET"),
		"watches":       repeated("WATCH"),
		"subscriptions": "CLIENT REPLY OFF\n" + repeated("SUBSCRIBE"),
		"prefixes":      repeated("CLIENT TRACKING ON BCAST PREFIX"),
	} {
		t.Run(name, func(t *testing.T) {
			onEveryDriver(t, []string{"--maxmemory", "100mb", "--maxmemory-clients", "1%"}, func(_ *testing.T, r *rig) {
				small, hog := r.dial(), r.dial()
				small.expect("SET large "+large, "OK")
				hog.expect("CLIENT SETNAME hog", "OK")
				_, _ = hog.Write([]byte(input)) // it may be closed halfway
				for strings.Contains(small.ask("CLIENT LIST"), "name=hog") {
					small.expect("PING", "PONG")
				}
				small.expect("STRLEN large", "50000")
			})
		})
	}
}

func TestNoEvictSparesAClient(t *testing.T) {
	onEveryDriver(t, nil, func(_ *testing.T, r *rig) {
		admin := r.dial()
		spared := r.dial()
		other := r.dial()
		spared.expect("CLIENT NO-EVICT ON", "OK")
		for client, keys := range map[*peer]int{spared: 12, other: 10} {
			for i := range keys {
				client.expect("WATCH "+strings.Repeat("x", 50_000+i), "OK")
			}
		}
		admin.expect("CONFIG SET maxmemory-clients 1mb", "OK")
		other.expectEnd()
		spared.expect("PING", "PONG")
		admin.expect("PING", "PONG")
	})
}
