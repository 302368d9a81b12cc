package harness

import (
	"fmt"
	"os"
	"strings"
)

// MemoryField reads a size, in bytes, from a file such as /proc/PID/status. It needs Linux.
func MemoryField(pid int, file, field string) (float64, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(text), "\n"+field+":")
	var kibibytes float64
	if _, err := fmt.Sscan(rest, &kibibytes); err != nil {
		return 0, fmt.Errorf("%s of process %d: %w", field, pid, err)
	}
	return kibibytes * 1024, nil
}
