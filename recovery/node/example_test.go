package node_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/redis/go-redis/v9"

	"github.com/cairn/cairn/recovery/node"
)

// A write that Do has answered is on the disk, and is there for the next node.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "cairn")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	for range 2 {
		cache, err := node.Open("dir", dir, "maxmemory 256mb")
		if err != nil {
			log.Fatal(err)
		}
		starts, err := cache.Do(ctx, "INCR", "starts")
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(starts)
		if err := cache.Close(); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// 1
	// 2
}

func ExampleError() {
	cache, err := node.Open(`save ""`, "appendonly no") // These two mean memory only.
	if err != nil {
		log.Fatal(err)
	}
	defer cache.Close()

	_, err = cache.Do(context.Background(), "EVALSHA", "e0e1f9fabfc9d4800c877a703b823ac0578ff8db", "0")
	if refusal, ok := errors.AsType[node.Error](err); ok {
		fmt.Println(refusal.Code())
	}
	// Output: NOSCRIPT
}

func ExampleNode_Session() {
	ctx := context.Background()
	cache, err := node.Open(`save ""`, "appendonly no")
	if err != nil {
		log.Fatal(err)
	}
	defer cache.Close()

	session, err := cache.Session(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer session.Close()
	for _, command := range [][]string{{"MULTI"}, {"SET", "stock", "10"}, {"DECR", "stock"}, {"EXEC"}} {
		reply, err := session.Do(ctx, command...)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(reply)
	}
	// Output:
	// OK
	// QUEUED
	// QUEUED
	// [OK 9]
}

func ExampleNode_Dial() {
	cache, err := node.Open(`save ""`, "appendonly no")
	if err != nil {
		log.Fatal(err)
	}
	defer cache.Close()

	client := redis.NewClient(&redis.Options{Dialer: cache.Dial})
	defer client.Close()
	fmt.Println(client.RPush(context.Background(), "jobs", "first", "second").Result())
	// Output: 2 <nil>
}

func ExampleNode_Listen() {
	cache, err := node.Open(`save ""`, "appendonly no")
	if err != nil {
		log.Fatal(err)
	}
	defer cache.Close()

	address, err := cache.Listen("127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	client := redis.NewClient(&redis.Options{Addr: address.String()})
	defer client.Close()
	fmt.Println(client.Ping(context.Background()).Result())
	// Output: PONG <nil>
}
