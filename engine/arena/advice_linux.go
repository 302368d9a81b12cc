package arena

import "golang.org/x/sys/unix"

const releaseAdvice = unix.MADV_DONTNEED

// allowHugePages spares most TLB misses on random keys. A kernel without huge
// pages refuses the advice, which is harmless.
func allowHugePages(memory []byte, allow bool) {
	advice := unix.MADV_NOHUGEPAGE
	if allow {
		advice = unix.MADV_HUGEPAGE
	}
	_ = unix.Madvise(memory, advice)
}

// populate makes memory resident without touching its content. Kernels before 5.14 refuse, which is harmless.
func populate(memory []byte) { _ = unix.Madvise(memory, unix.MADV_POPULATE_WRITE) }
