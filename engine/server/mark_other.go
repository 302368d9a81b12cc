//go:build !linux

package server

import "errors"

func setMark(int, int64) error { return errors.New("only Linux can mark packets") }
