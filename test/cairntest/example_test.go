package cairntest_test

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cairn/cairn/test/cairntest"
)

func ExampleServer_Advance() {
	t := new(standIn) // In a test, this is its *testing.T.
	defer t.end()

	ctx := context.Background()
	server := cairntest.Start(t)
	client := redis.NewClient(&redis.Options{Addr: server.Addr()})
	defer client.Close()

	client.Set(ctx, "session", "ann", time.Hour)
	server.Advance(30 * time.Minute)
	fmt.Println(client.Get(ctx, "session"))
	server.Advance(30 * time.Minute)
	fmt.Println(client.Get(ctx, "session"))
	// Output:
	// get session: ann
	// get session: redis: nil
}

func ExampleServer_Crash() {
	t := new(standIn) // In a test, this is its *testing.T.
	defer t.end()

	ctx := context.Background()
	server := cairntest.Start(t, "appendfsync always")
	client := redis.NewClient(&redis.Options{Addr: server.Addr()})
	defer client.Close()

	client.RPush(ctx, "jobs", "send the invoice")
	server.Crash()
	fmt.Println(client.LPop(ctx, "jobs"))
	// Output: lpop jobs: send the invoice
}
