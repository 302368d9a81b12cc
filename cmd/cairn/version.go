package main

import (
	"fmt"
	"runtime"

	"github.com/cairn/cairn/engine/version"
)

type versionCommand struct{}

func (*versionCommand) Run() error {
	_, err := fmt.Printf("cairn %s %s %s/%s\n", version.Cairn(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
