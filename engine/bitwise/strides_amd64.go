package bitwise

import "golang.org/x/sys/cpu"

// stride is how many bytes the assembly takes at a time. It needs one stride or more, and whole ones.
const stride = 256

var (
	hasAVX2   = cpu.X86.HasAVX2
	hasAVX512 = cpu.X86.HasAVX512F && cpu.X86.HasAVX512VPOPCNTDQ
)

//go:noescape
func andAVX2(dst, a, b *byte, size int)

//go:noescape
func orAVX2(dst, a, b *byte, size int)

//go:noescape
func xorAVX2(dst, a, b *byte, size int)

//go:noescape
func countAVX2(b *byte, size int) int

//go:noescape
func countAVX512(b *byte, size int) int

func andStrides(dst, a, b []byte) (done int) { return combineStrides(andAVX2, dst, a, b) }
func orStrides(dst, a, b []byte) (done int)  { return combineStrides(orAVX2, dst, a, b) }
func xorStrides(dst, a, b []byte) (done int) { return combineStrides(xorAVX2, dst, a, b) }

func combineStrides(op func(dst, a, b *byte, size int), dst, a, b []byte) (done int) {
	if !hasAVX2 || len(dst) < stride {
		return 0
	}
	done = len(dst) / stride * stride
	op(&dst[0], &a[0], &b[0], done)
	return done
}

func countStrides(b []byte) (count, done int) {
	done = len(b) / stride * stride
	switch {
	case done > 0 && hasAVX512:
		return countAVX512(&b[0], done), done
	case done > 0 && hasAVX2:
		return countAVX2(&b[0], done), done
	}
	return 0, 0
}
