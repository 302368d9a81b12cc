package cairntest_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cairn/cairn/test/cairntest"
)

// patience only turns a hang into a failure.
const patience = time.Minute

// story is a server with a go-redis client.
type story struct {
	*cairntest.Server
	t      *testing.T
	client *redis.Client
}

func begin(t *testing.T, directives ...string) *story {
	t.Helper()
	t.Parallel()
	server := cairntest.Start(t, directives...)
	client := redis.NewClient(&redis.Options{Addr: server.Addr(), ReadTimeout: patience})
	t.Cleanup(func() { must(t, client.Close()) })
	return &story{server, t, client}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ask returns the reply or the error as text.
func (s *story) ask(line string) string {
	var args []any
	for word := range strings.FieldsSeq(line) {
		args = append(args, word)
	}
	reply, err := s.client.Do(context.Background(), args...).Result()
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(reply)
}

func (s *story) expect(line, want string) {
	s.t.Helper()
	if got := s.ask(line); got != want {
		s.t.Fatalf("%s gives %q, not %q", line, got, want)
	}
}

func (s *story) expectPart(line, part string) {
	s.t.Helper()
	if got := s.ask(line); !strings.Contains(got, part) {
		s.t.Fatalf("%s gives %q, without %q", line, got, part)
	}
}

func (s *story) await(line, part string) {
	s.t.Helper()
	for began := time.Now(); !strings.Contains(s.ask(line), part); time.Sleep(time.Millisecond) {
		if time.Since(began) > patience {
			s.t.Fatalf("%s never gives %q", line, part)
		}
	}
}

// block returns once the server has blocked the command, which must be the only one.
func (s *story) block(line string) <-chan string {
	s.t.Helper()
	reply := make(chan string, 1)
	go func() { reply <- s.ask(line) }()
	s.await("INFO clients", "blocked_clients:1\r")
	return reply
}

func (s *story) expectReply(reply <-chan string, want string) {
	s.t.Helper()
	if got := <-reply; got != want {
		s.t.Fatalf("the reply is %q, not %q", got, want)
	}
}
