//go:build !linux

package main

import "log"

func main() { log.Fatal("the benchmark needs Linux, for epoll, /proc and CPU affinity") }
