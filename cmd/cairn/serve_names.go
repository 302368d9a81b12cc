package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// entryPoint is the first argument that the image gives. What follows it is the container's command.
const entryPoint = "entrypoint"

// ownArgs turns the ways of starting Redis into a subcommand and its arguments.
// It changes only how the arguments begin, so that concealArgs finds the rest at the end of os.Args.
func ownArgs(program string, args []string) ([]string, error) {
	switch {
	case isServerName(program):
		return asServe(args), nil
	case len(args) == 0:
		return []string{"--help"}, nil
	case args[0] == "--version" || args[0] == "-v":
		return []string{"version"}, nil
	case args[0] == entryPoint:
		return containerArgs(args[1:])
	}
	return args, nil
}

// containerArgs takes the commands that the official images of Redis and Valkey take, and Cairn's subcommands.
func containerArgs(command []string) ([]string, error) {
	if len(command) == 0 || strings.HasPrefix(command[0], "-") || strings.HasSuffix(command[0], ".conf") {
		return asServe(command), nil
	}
	switch program := filepath.Base(command[0]); {
	case program == "cairn" || isServerName(program):
		return ownArgs(program, command[1:])
	case slices.Contains([]string{"sh", "bash", "ash"}, program):
		return nil, fmt.Errorf("the image has no %s: give the server's arguments themselves", program)
	}
	return command, nil
}

func isServerName(program string) bool {
	name := filepath.Base(program)
	return name == "redis-server" || name == "valkey-server"
}

func asServe(args []string) []string { return append([]string{"serve"}, args...) }
