//go:build !linux

package main

import "errors"

func confineToCPUs(cpus []int) error {
	if len(cpus) == 0 {
		return nil
	}
	return errors.New("only Linux can confine a process to certain processors")
}
