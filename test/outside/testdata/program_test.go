package program

import (
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cairn/cairn/recovery/node"
	"github.com/cairn/cairn/test/cairntest"
)

func TestNode(t *testing.T) {
	cache, err := node.Open("dir", t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer cache.Close()
	client := redis.NewClient(&redis.Options{Dialer: cache.Dial})
	defer client.Close()
	client.Set(t.Context(), "k", "v", 0)
	if reply, err := cache.Do(t.Context(), "GET", "k"); reply.Text() != "v" {
		t.Errorf("got %v, %v", reply, err)
	}
}

func TestCairntest(t *testing.T) {
	server := cairntest.Start(t)
	client := redis.NewClient(&redis.Options{Addr: server.Addr()})
	defer client.Close()
	client.Set(t.Context(), "lasting", "v", 0)
	client.Set(t.Context(), "brief", "v", time.Hour)
	server.Crash()
	server.Advance(time.Hour)
	if keys, err := client.DBSize(t.Context()).Result(); keys != 1 {
		t.Errorf("got %v, %v", keys, err)
	}
}
