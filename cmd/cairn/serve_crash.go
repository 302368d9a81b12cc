package main

import (
	"os"
	"runtime/debug"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/engine/config"
)

// crashLog sends the report of a panic or a fatal error to the log file.
//
// The runtime writes its report to descriptor 2, and a copy to the file of debug.SetCrashOutput. The copy lacks
// the first line of a fatal error, which says what went wrong. So the log file becomes descriptor 2, and the
// original standard error gets the copy. Nothing can run during a crash, so the file must be open beforehand.
//
// A failure here leaves the report where it went before, and the next call tries again.
type crashLog struct {
	mu sync.Mutex
	// original is the standard error that the process had, while descriptor 2 is something else.
	original *os.File
	stopped  bool
}

// follow points descriptor 2 at the file that has the log's name now.
func (l *crashLog) follow(c *config.Config) {
	if c.LogFile == "" {
		return
	}
	var file *os.File
	if c.CrashLog {
		if isStandardError(c.LogFile) {
			return
		}
		// The disk may be frozen, so this comes before the lock, which stop needs.
		file, _ = logFile(c.LogFile).open()
		if file == nil {
			return
		}
		defer file.Close()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if file == nil || l.stopped {
		l.restore()
	} else {
		l.redirect(file)
	}
}

func isStandardError(path string) bool {
	named, namedErr := os.Stat(path)
	current, currentErr := os.Stderr.Stat()
	return namedErr == nil && currentErr == nil && os.SameFile(named, current)
}

func (l *crashLog) redirect(file *os.File) {
	if l.original == nil {
		fd, err := unix.FcntlInt(uintptr(unix.Stderr), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return
		}
		l.original = os.NewFile(uintptr(fd), "standard error")
		_ = debug.SetCrashOutput(l.original, debug.CrashOptions{})
	}
	_ = unix.Dup2(int(file.Fd()), unix.Stderr)
}

func (l *crashLog) restore() {
	if l.original == nil {
		return
	}
	_ = unix.Dup2(int(l.original.Fd()), unix.Stderr)
	_ = debug.SetCrashOutput(nil, debug.CrashOptions{})
	_ = l.original.Close()
	l.original = nil
}

// stop gives the process its standard error back, for its last words.
func (l *crashLog) stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopped = true
	l.restore()
}
