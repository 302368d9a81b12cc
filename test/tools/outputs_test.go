package tools

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestOutputsHarmNoOtherFile(t *testing.T) {
	t.Parallel()
	lines := write(t, "keys.jsonl", someKeys)
	dir := restore(t, lines)
	for command, flag := range map[string]string{"export": "--out", "analyze": "--html"} {
		temporary := write(t, "out.tmp", "precious")
		refused(t, "out.tmp exists", command, lines, flag, strings.TrimSuffix(temporary, ".tmp"))
		expectAll(t, read(t, temporary), "precious")
		refused(t, "among the files", command, lines, flag, filepath.Join(dir, "snapshots", "out"))
		refused(t, "standard output", command, lines, flag, "-")
	}
}
