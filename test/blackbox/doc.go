// Package blackbox tests the built binary from outside: through sockets, signals and its directory.
package blackbox
