//go:build !amd64

package bitwise

func andStrides(_, _, _ []byte) (done int)  { return 0 }
func orStrides(_, _, _ []byte) (done int)   { return 0 }
func xorStrides(_, _, _ []byte) (done int)  { return 0 }
func countStrides([]byte) (count, done int) { return 0, 0 }
