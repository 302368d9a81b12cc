package main

import (
	"fmt"
	"runtime"

	"github.com/cairn/cairn/engine/version"
)

type versionCommand struct{}

func (*versionCommand) Run() error {
	_, err := fmt.Println(build())
	return err
}

// printServerVersion begins as `redis-server --version` does, since scripts choose features by that number.
func printServerVersion() error {
	_, err := fmt.Printf("Redis server v=%s (%s)\n", version.Redis, build())
	return err
}

func build() string {
	return fmt.Sprintf("cairn %s %s %s/%s", version.Cairn(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
