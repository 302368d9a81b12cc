package server

import (
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
)

const mebibyte = 1 << 20

var evicting = []string{"--maxmemory", "10mb", "--maxmemory-policy", "allkeys-lru"}

// number reads the first field of that name from INFO or CLIENT LIST.
func (p *peer) number(line, name string) int {
	p.t.Helper()
	match := regexp.MustCompile(`\b` + name + `[:=](\d+)`).FindStringSubmatch(p.ask(line))
	if match == nil {
		p.t.Fatalf("%s has no %s", line, name)
	}
	n, err := strconv.Atoi(match[1])
	must(p.t, err)
	return n
}

func (p *peer) awaitAtLeast(line, name string, least int) {
	p.t.Helper()
	p.until(line+" reaches its "+name, func() bool { return p.number(line, name) >= least })
}

func (p *peer) until(what string, holds func() bool) {
	p.t.Helper()
	for end := time.Now().Add(patience); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(end) {
			p.t.Fatal("waited in vain until", what)
		}
	}
}

func (p *peer) expectAtMost(line, name string, most int) {
	p.t.Helper()
	if got := p.number(line, name); got > most {
		p.t.Errorf("%s is %d, above %d", name, got, most)
	}
}

// fillCache sets key:0 and others to 10 kB, up to 8 MB.
func (r *rig) fillCache() (value string) {
	value = strings.Repeat("x", 10_000)
	for i := range 800 {
		r.Do("SET", fmt.Sprint("key:", i), value)
	}
	return value
}

func (p *peer) expectCacheIntact() {
	p.t.Helper()
	p.expect("SET small v", "OK")
	p.expectAtMost("INFO stats", "evicted_keys", 0)
}

func TestRequestsWaitWhileRepliesPileUp(t *testing.T) {
	t.Parallel()
	const count = 10_000
	onEveryDriver(t, evicting, func(t *testing.T, r *rig) {
		value := r.fillCache()
		slow, other := r.dial(), r.dial()
		list := "CLIENT LIST ID " + slow.ask("CLIENT ID")
		slow.send(strings.Repeat("GET key:0\n", count) + "SET done yes")
		must(t, slow.CloseWrite())
		other.awaitAtLeast(list, "omem", mebibyte/2)
		other.expectAtMost(list, "omem", 2*mebibyte)
		other.expect("GET done", "nil")
		other.expectCacheIntact()
		for range count {
			if slow.receive() != value {
				t.Fatal("a reply is wrong")
			}
		}
		if got := slow.receive(); got != "OK" {
			t.Errorf("the last reply is %.20q", got)
		}
		slow.expectEnd()
	})
}

func TestAPipelineThatIsWrittenWholeCompletes(t *testing.T) {
	t.Parallel()
	const count = 3000
	padding := strings.Repeat("y", 1000)
	for name, settings := range map[string][]string{"default": nil, "short input limit": {"--client-query-buffer-limit", "1mb"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			onEveryDriver(t, settings, func(t *testing.T, r *rig) {
				value := r.fillCache()
				long := strings.Repeat("z", 300_000)
				r.Do("SET", "long", long)
				var requests []byte
				for i := range count {
					requests = resp.AppendRequest(requests, "GET", "key:0")
					requests = resp.AppendRequest(requests, "ECHO", strconv.Itoa(i)+padding)
					if i%100 == 0 {
						requests = resp.AppendRequest(requests, "GET", "long")
					}
				}
				p := r.dial()
				_, err := p.Write(requests)
				must(t, err)
				for i := range count {
					if p.receive() != value || p.receive() != strconv.Itoa(i)+padding || i%100 == 0 && p.receive() != long {
						t.Fatalf("the replies of step %d are wrong", i)
					}
				}
			})
		})
	}
}

func TestWritesWithShortRepliesNeverWait(t *testing.T) {
	t.Parallel()
	const count = 400_000
	onEveryDriver(t, nil, func(t *testing.T, r *rig) {
		_, err := io.WriteString(r.dial(), strings.Repeat("INCR counter\n", count))
		must(t, err)
		r.dial().await("GET counter", strconv.Itoa(count))
	})
}

func TestManyClientsThatDoNotReadShareLittleMemory(t *testing.T) {
	t.Parallel()
	const clients = 100
	onEveryDriver(t, evicting, func(_ *testing.T, r *rig) {
		r.fillCache()
		other := r.dial()
		for range clients {
			p := r.dial()
			list := "CLIENT LIST ID " + p.ask("CLIENT ID")
			p.send(strings.Repeat("GET key:0\n", 500))
			other.awaitAtLeast(list, "omem", 1)
		}
		other.expectAtMost("INFO memory", "mem_clients_normal", 16*mebibyte)
		other.expectCacheIntact()
	})
}

func TestALimitClosesAClientInPlaceOfWaiting(t *testing.T) {
	t.Parallel()
	for counter, limit := range map[string][]string{
		"evicted_clients": {"--maxmemory-clients", "8mb"},
		"client_output_buffer_limit_disconnections": {"--client-output-buffer-limit", "normal 4mb 0 0"},
	} {
		onEveryDriver(t, append(limit, evicting...), func(_ *testing.T, r *rig) {
			r.fillCache()
			_, _ = io.WriteString(r.dial(), strings.Repeat("GET key:0\n", 4000)) // it may be closed before all is written
			other := r.dial()
			other.awaitAtLeast("INFO stats", counter, 1)
			other.expectCacheIntact()
		})
	}
}

func TestUnreadRepliesKeepFewOldValuesAndAreChargedForThem(t *testing.T) {
	t.Parallel()
	const size, count = 4 * mebibyte, 20
	onEveryDriver(t, nil, func(t *testing.T, r *rig) {
		slow, other := r.dial(), r.dial()
		list := "CLIENT LIST ID " + slow.ask("CLIENT ID")
		for i := range count {
			r.Do("SET", "key", strings.Repeat(string(rune('a'+i)), size))
			slow.send("GET key")
			other.awaitAtLeast(list, "tot-net-in", len("CLIENT ID\n")+(i+1)*len("GET key\n"))
		}
		other.awaitAtLeast(list, "omem", size)
		other.awaitAtLeast("INFO memory", "mem_clients_normal", size)
		// Eight replies may pin their values, and a quarter as much may be produced ahead. Their buffers come on top.
		other.expectAtMost("INFO memory", "mem_clients_normal", 12*size)
		for i := range count {
			if got := slow.receive(); len(got) != size || i == 0 && got[0] != 'a' {
				t.Fatalf("reply %d is %.10q, of %d bytes", i, got, len(got))
			}
		}
		other.until("the values are let go", func() bool { return other.number("INFO memory", "mem_clients_normal") <= mebibyte })
	})
}

func TestRequestsThatWaitStillRunWhenTheirClientGoes(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]func(*rig, *peer){
		"close":   func(_ *rig, p *peer) { p.Close() },
		"timeout": func(r *rig, _ *peer) { r.Do("CONFIG", "SET", "timeout", "1000") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			onEveryDriver(t, nil, func(_ *testing.T, r *rig) {
				r.Do("SET", "long", strings.Repeat("x", 100_000))
				gone, other := r.dial(), r.dial()
				other.ask("CLIENT NO-EVICT on")
				list := "CLIENT LIST ID " + gone.ask("CLIENT ID")
				requests := strings.Repeat("GET long\n", 400) + "SET done yes"
				gone.send(requests)
				// A timeout spares only the requests that have been read.
				other.awaitAtLeast(list, "tot-net-in", len("CLIENT ID\n"+requests+"\n"))
				other.awaitAtLeast(list, "omem", mebibyte/2)
				other.expect("GET done", "nil")
				leave(r, gone)
				other.until("the last request has run", func() bool {
					r.NowMs.Add(5000)
					return other.ask("GET done") == "yes" && other.ask(list) == ""
				})
			})
		})
	}
}

func TestAShortReplyLetsGoOfALargeValueBeforeItsClientIsCharged(t *testing.T) {
	t.Parallel()
	onEveryDriver(t, []string{"--client-output-buffer-limit", "normal 16mb 0 0"}, func(t *testing.T, r *rig) {
		const gets = 100
		r.Do("SET", "long", strings.Repeat("x", 100_000))
		r.Do("EVAL", "for i = 1, 30000 do redis.call('RPUSH', 'list', i < 5000 and i or ARGV[1]) end", "0", strings.Repeat("y", 1000))
		slow, other := r.dial(), r.dial()
		list := "CLIENT LIST ID " + slow.ask("CLIENT ID")
		slow.send(strings.Repeat("GET long\n", gets) + "LRANGE list 0 5100")
		other.awaitAtLeast(list, "tot-cmds", gets+2)
		other.expect("UNLINK list", "1")
		time.Sleep(6 * engine.TickInterval)
		for range gets {
			slow.receive()
		}
		if got := slow.receive(); !strings.Contains(got, "4999") {
			t.Errorf("the last reply is %.20q", got)
		}
	})
}

func TestWhatWaitingCannotStopCostsTheClientAndNotTheKeys(t *testing.T) {
	t.Parallel()
	for name, requests := range map[string]string{
		"monitor":     "MONITOR",
		"subscriber":  "SUBSCRIBE news",
		"transaction": "MULTI\n" + strings.Repeat("GET key:0\n", 3000) + "EXEC",
		"script":      `EVAL "local all = {} for i = 1, 3000 do all[i] = redis.call('GET', 'key:0') end return all" 0`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			onEveryDriver(t, evicting, func(_ *testing.T, r *rig) {
				value := r.fillCache()
				deaf, other := r.dial(), r.dial()
				list := "CLIENT LIST ID " + deaf.ask("CLIENT ID")
				deaf.send(requests)
				other.awaitAtLeast(list, "tot-cmds", 2)
				for range 2500 {
					r.Do("PUBLISH", "news", value)
				}
				other.until("the client is closed", func() bool {
					r.NowMs.Add(1)
					return other.number("INFO stats", "evicted_clients") > 0
				})
				other.expectCacheIntact()
			})
		})
	}
}

func TestLongArgumentsSurviveAnyCuts(t *testing.T) {
	t.Parallel()
	onEveryDriver(t, nil, func(t *testing.T, r *rig) {
		sizes := []int{70_000, 5, 1_000_000, 4095, 131_072, 6_000_000, 65_500, 300_000}
		var requests []byte
		for i, size := range sizes {
			requests = resp.AppendRequest(requests, "SET", "k", strings.Repeat(strconv.Itoa(i), size), "GET", "KEEPTTL")
		}
		p := r.dial()
		for step := 1; len(requests) > 0; step = step * 7 % 200_003 {
			n, err := p.Write(requests[:min(step, len(requests))])
			must(t, err)
			requests = requests[n:]
		}
		p.send("GET k")
		p.receive()
		for i, size := range sizes {
			if p.receive() != strings.Repeat(strconv.Itoa(i), size) {
				t.Errorf("value %d is wrong", i)
			}
		}
	})
}

func TestLongRepliesArriveWholeWhileTheirKeyIsOverwritten(t *testing.T) {
	t.Parallel()
	onEveryDriver(t, nil, func(t *testing.T, r *rig) {
		random := rand.NewChaCha8([32]byte{})
		var requests []byte
		var want []string
		for _, size := range []int{300_000, 300_000, 3 * mebibyte, 3 * mebibyte, 1_000_001, mebibyte} {
			value := make([]byte, size)
			_, _ = random.Read(value)
			requests = resp.AppendRequest(requests, "SET", "k", string(value))
			requests = append(requests, "GET k\nGETRANGE k 1001 -8\nPING\n"...)
			want = append(want, "OK", string(value), string(value[1001:size-7]), "PONG")
		}
		p := r.dial()
		_, err := p.Write(requests)
		must(t, err)
		for i := range want {
			if p.receive() != want[i] {
				t.Fatalf("reply %d is wrong", i)
			}
		}
	})
}

func TestALongPipelineThatIsWrittenWholeEvictsNothing(t *testing.T) {
	t.Parallel()
	const count = 3000
	padding := strings.Repeat("y", 10_000)
	for name, hasDisk := range map[string]bool{"in a file": true, "in memory": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			onEveryDriver(t, evicting, func(t *testing.T, r *rig) {
				r.HasDisk.Store(hasDisk)
				value := r.fillCache()
				slow, other := r.dial(), r.dial()
				// The echoes are as long as their replies, and the GETs leave the rest waiting.
				for _, withGets := range []bool{false, true} {
					for i := range count {
						request := resp.AppendRequest(nil, "ECHO", strconv.Itoa(i)+padding)
						if withGets {
							request = resp.AppendRequest(request, "GET", "key:0")
						}
						_, err := slow.Write(request)
						must(t, err)
					}
					r.NowMs.Add(200)
					r.Engine.Tick()
					other.expectCacheIntact()
					if hasDisk {
						other.expectAtMost("INFO memory", "mem_clients_normal", 12*mebibyte)
					} else {
						other.awaitAtLeast("INFO memory", "mem_clients_normal", 20*mebibyte)
					}
					for i := range count {
						if slow.receive() != strconv.Itoa(i)+padding || withGets && slow.receive() != value {
							t.Fatalf("the replies of step %d are wrong", i)
						}
					}
				}
			})
		})
	}
}

func TestStalledUploadsDoNotKeepOthersFromBeingRead(t *testing.T) {
	t.Parallel()
	const clients = 12
	value := strings.Repeat("u", mebibyte)
	request := resp.AppendRequest(nil, "ECHO", value)
	onEveryDriver(t, []string{"--maxmemory", "30mb"}, func(t *testing.T, r *rig) {
		var stalled []*peer
		for range clients {
			p := r.dial()
			_, err := p.Write(request[:len(request)-10])
			must(t, err)
			stalled = append(stalled, p)
		}
		for _, p := range stalled {
			_, err := p.Write(request[len(request)-10:])
			must(t, err)
			if p.receive() != value {
				t.Fatal("a reply is wrong")
			}
		}
	})
}

func TestAnUnreadReplyIsChargedForAStringThatIsOverwrittenInPlace(t *testing.T) {
	t.Parallel()
	const size = 48 * mebibyte
	text := strings.Repeat("x", size)
	for _, overwrite := range [][]string{{"SET", "k", text}, {"BITOP", "NOT", "k", "source"}} {
		t.Run(overwrite[0], func(t *testing.T) {
			onEveryDriver(t, nil, func(t *testing.T, r *rig) {
				r.Do("MSET", "k", text, "source", text)
				slow, other := r.dial(), r.dial()
				list := "CLIENT LIST ID " + slow.ask("CLIENT ID")
				_, err := io.WriteString(slow, "GET k\n")
				must(t, err)
				other.awaitAtLeast(list, "omem", 1)
				r.Do(overwrite...)
				other.awaitAtLeast(list, "tot-mem", size/2)
			})
		})
	}
}
