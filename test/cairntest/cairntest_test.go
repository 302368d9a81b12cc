package cairntest_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cairn/cairn/test/cairntest"
	"github.com/cairn/cairn/test/leaks"
	"github.com/cairn/cairn/tools/process"
)

const library = "#!lua name=counting\nredis.register_function('bump', function(keys) return redis.call('INCR', keys[1]) end)"

func TestFunctionsClientAndConfigWork(t *testing.T) {
	s := begin(t, "maxmemory", "64mb")
	must(t, s.client.FunctionLoad(t.Context(), library).Err())
	s.expect("FCALL bump 1 n", "1")
	s.expectPart("CLIENT LIST", "laddr="+s.Addr())
	s.expect("CONFIG GET maxmemory", "map[maxmemory:67108864]")
	s.expect("CONFIG SET maxmemory-policy allkeys-lfu", "OK")
	_, port, _ := strings.Cut(s.Addr(), ":")
	s.expect("CONFIG GET port", "map[port:"+port+"]")
}

func TestACrashKeepsTheDataAndForgetsTheRest(t *testing.T) {
	s := begin(t)
	must(t, s.client.FunctionLoad(t.Context(), library).Err())
	s.expect("CONFIG SET maxmemory 64mb", "OK")
	s.expect("SET brief v EX 3600", "OK")
	large := strings.Repeat("x", 3<<20)
	s.expect("SET large "+large, "OK")
	for round := range 5 {
		s.expect("FCALL bump 1 n", strconv.Itoa(round+1))
		if round == 2 {
			s.expect("SAVE", "OK")
		}
		s.Crash()
	}
	s.expect("STRLEN large", strconv.Itoa(len(large)))
	s.expect("CONFIG GET maxmemory", "map[maxmemory:0]")
	s.Advance(time.Hour)
	s.expect("DBSIZE", "2")
}

func TestCrashesAmongWritersLoseNothingAndRefuseNobody(t *testing.T) {
	s := begin(t)
	client := redis.NewClient(&redis.Options{Addr: s.Addr(), MaxRetries: -1, ReadTimeout: patience})
	defer client.Close()
	var acknowledged atomic.Int64
	var stop atomic.Bool
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for !stop.Load() {
				err := client.Incr(t.Context(), "n").Err()
				_, isReply := errors.AsType[redis.Error](err)
				if err == nil {
					acknowledged.Add(1)
				} else if isReply || errors.Is(err, syscall.ECONNREFUSED) {
					t.Errorf("a client got more than a broken connection: %v", err)
				}
			}
		})
	}
	for range 20 {
		for before := acknowledged.Load(); acknowledged.Load() < before+10; {
			s.Advance(time.Hour)
		}
		s.Crash()
	}
	stop.Store(true)
	writers.Wait()
	kept, err := s.client.Get(t.Context(), "n").Int64()
	must(t, err)
	if kept < acknowledged.Load() {
		t.Errorf("%d writes were acknowledged, and %d are kept", acknowledged.Load(), kept)
	}
}

func TestACrashLosesWhatWasNotSynced(t *testing.T) {
	s := begin(t, "appendfsync no")
	for round := range 50 {
		key := fmt.Sprint("key", round)
		s.expect("SET "+key+" v", "OK")
		s.Crash()
		if s.ask("EXISTS "+key) == "0" {
			return
		}
	}
	t.Error("every write has survived, so the power was not cut")
}

func TestACrashBringsBackAServerThatWasShutDown(t *testing.T) {
	s := begin(t)
	s.expect("SET k v", "OK")
	conn, err := net.Dial("tcp", s.Addr())
	must(t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, "SHUTDOWN\r\n")
	must(t, err)
	_, err = io.ReadAll(conn)
	must(t, err)
	s.Advance(time.Second)
	s.Crash()
	s.expect("GET k", "v")
}

func TestAGivenPortIsUsedAndGivenBack(t *testing.T) {
	port, err := process.FreePort()
	must(t, err)
	for range 2 {
		t.Run("", func(t *testing.T) {
			server := cairntest.Start(t, "port", strconv.Itoa(port))
			server.Crash()
			if want := fmt.Sprint("127.0.0.1:", port); server.Addr() != want {
				t.Errorf("the address is %s, not %s", server.Addr(), want)
			}
		})
	}
}

// standIn takes the place of a test, in examples and where its cleanups or its failure are to be watched.
type standIn struct {
	testing.TB
	cleanups []func()
	failure  string
}

func (*standIn) Helper() {}

func (s *standIn) Cleanup(cleanup func()) { s.cleanups = append(s.cleanups, cleanup) }

func (s *standIn) Fatalf(format string, args ...any) { s.failure = fmt.Sprintf(format, args...) }

func (s *standIn) end() {
	for _, cleanup := range s.cleanups {
		cleanup()
	}
}

func TestABadDirectiveFailsTheTest(t *testing.T) {
	test := &standIn{TB: t}
	defer test.end()
	cairntest.Start(test, "maxmemroy 1gb")
	if !strings.Contains(test.failure, `unknown directive "maxmemroy"`) {
		t.Errorf("the failure is %q", test.failure)
	}
}

func TestACrashAfterTheEndSaysSo(t *testing.T) {
	test := &standIn{TB: t}
	server := cairntest.Start(test)
	test.end()
	server.Crash()
	if !strings.Contains(test.failure, "after the end of the test") {
		t.Errorf("the failure is %q", test.failure)
	}
}

func TestSavedSettingsOutliveACrashAndLeaveTheTestsFilesAlone(t *testing.T) {
	conf := filepath.Join(t.TempDir(), "my.conf")
	users := filepath.Join(t.TempDir(), "my.acl")
	files := map[string]string{conf: fmt.Sprintf("maxmemory 100m\naclfile %q\n", users), users: "user ann on\n"}
	for name, content := range files {
		must(t, os.WriteFile(name, []byte(content), 0o600))
	}
	s := begin(t, conf)
	for _, line := range []string{"CONFIG SET maxmemory 200m", "CONFIG REWRITE", "ACL SETUSER bob", "ACL SAVE", "CONFIG SET maxmemory 300m"} {
		s.expect(line, "OK")
	}
	s.Crash()
	s.expectPart("CONFIG GET maxmemory", "200000000")
	s.expect("ACL USERS", "[ann bob default]")
	for name, content := range files {
		if now, err := os.ReadFile(name); string(now) != content {
			t.Errorf("%s has become %q, %v", name, now, err)
		}
	}
}

func TestAServerCleansUpByItself(t *testing.T) {
	leaks.Check(t, 20, func() {
		test := &standIn{TB: t}
		defer test.end()
		server := cairntest.Start(test)
		server.Crash()
		client := redis.NewClient(&redis.Options{Addr: server.Addr()})
		defer client.Close()
		must(t, client.Set(t.Context(), "k", "v", time.Hour).Err())
	})
}

func BenchmarkStart(b *testing.B) {
	for b.Loop() {
		test := &standIn{TB: b}
		cairntest.Start(test)
		b.StopTimer()
		test.end()
		b.StartTimer()
	}
}

func BenchmarkCrash(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		test := &standIn{TB: b}
		server := cairntest.Start(test)
		b.StartTimer()
		server.Crash()
		b.StopTimer()
		test.end()
		b.StartTimer()
	}
}
