package replication_test

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/command/commandtest"
	"github.com/cairn/cairn/engine/memory"
	"github.com/cairn/cairn/engine/replication/feed"
)

func TestWithoutADiskAFullSyncHoldsOnlyWhatWritersReplace(t *testing.T) {
	t.Parallel()
	const total = 48 << 20
	for _, size := range []int{10 << 10, 1 << 20} {
		n := commandtest.Start(t)
		fill := func(letter string, keys int) {
			for i := range keys {
				n.Do("SET", fmt.Sprint(i), strings.Repeat(letter, size))
			}
		}
		fill("\x01", total/size)
		replica := commandtest.Connect(t, n)
		replica.Send("REPLCONF capa eof", "PSYNC ? -1")
		head := takeUntil(replica, func(taken []byte) bool { return bytes.Contains(taken, []byte("\x01\x01\x01\x01")) })
		fill("\x02", total/size/4)
		if held := n.Engine.Memory.Charged(memory.ForReplicas); held > total/2 {
			t.Errorf("%d bytes wait for the replica, though %d were replaced", held, total/4)
		}
		_, head, _ = bytes.Cut(head, []byte("$EOF:"))
		mark := head[:feed.IDLength]
		file := append(head, takeUntil(replica, func(taken []byte) bool { return bytes.HasSuffix(taken, mark) })...)
		if old := bytes.Count(file, bytes.Repeat([]byte{1}, size)); old != total/size {
			t.Errorf("the file has %d of %d old values", old, total/size)
		}
	}
}

func TestWithoutADiskAReplicaThatNeedsTheLengthGetsItsFile(t *testing.T) {
	t.Parallel()
	const size = 8 << 20
	n := commandtest.Start(t)
	n.Do("SET", "k", strings.Repeat("x", size))
	replica := commandtest.Connect(t, n)
	replica.Send("SYNC")
	takeUntil(replica, func(taken []byte) bool {
		header, file, _ := bytes.Cut(taken, []byte("\r\n"))
		length, _ := strconv.Atoi(strings.TrimLeft(string(header), "\n$"))
		return length > size && len(file) == length
	})
	if held := n.Engine.Memory.Charged(memory.ForReplicas); held != 0 {
		t.Errorf("%d bytes are still counted", held)
	}
}
