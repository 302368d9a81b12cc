//go:build !linux

package cluster

import "errors"

func mount(string) error   { return errors.ErrUnsupported }
func unmount(string) error { return errors.ErrUnsupported }
func shrink(string) error  { return errors.ErrUnsupported }
func expand(string) error  { return errors.ErrUnsupported }
